"""A random forest for every pair of causes (Flaxman and others, 2011).

    score(cause) = Σ over the other causes of the trees in their pair's forest that choose it

Scores are then ranked as in Tariff, in a pool of the training deaths' out-of-bag votes.
"""

from collections.abc import Iterator
from itertools import combinations
from math import ceil
from typing import ClassVar

import numpy as np

from narrative.features.inputs import Inputs
from narrative.learners.classic import trees
from narrative.learners.classic.base import ClassicClassifier, LabelledAnswers, endorsed
from narrative.learners.classic.ranks import rank, rank_table
from narrative.learners.classic.tariff_matrix import telling_items
from narrative.runtime.arrays import Flags, Floats, Ints, batches

_DEATHS_AT_ONCE = 4096
_IN_BAG = 0.632  # the share of distinct deaths in a bootstrap sample


class PairwiseForest(ClassicClassifier):
    title = "Pairwise random forest"
    stored_settings: ClassVar = {"trees": "classic.forest.trees"}

    def votes(self, inputs: Inputs) -> Floats:
        """Deaths by causes: how many trees chose the cause, over all its pairs."""
        yes = endorsed(inputs)
        pieces = batches(yes, _DEATHS_AT_ONCE)
        return np.concatenate([self._count_votes(batch) for batch in pieces])

    def _weigh(self, inputs: Inputs) -> Floats:
        votes = self.votes(inputs)
        return 1 / rank(self.state, votes) if "ranks" in self.state else votes

    def _pairs(self) -> Iterator[tuple[int, int]]:
        return combinations(range(len(self.state["causes"])), 2)

    def _count_votes(self, yes: Flags) -> Floats:
        count, answers = self.settings.forest.trees, trees.pack(yes)
        totals = np.zeros((len(self.state["causes"]), len(yes)))
        forests = np.split(self.state["nodes"], self.state["ends"][:-1])
        for (first, second), forest in zip(self._pairs(), forests, strict=True):
            votes = trees.choose_first(forest, count, answers, len(yes)).sum(0, dtype=np.uint16)
            totals[first] += votes
            totals[second] += count - votes
        return totals.T

    def _learn(
        self, training: LabelledAnswers, inputs: Inputs, random: np.random.Generator
    ) -> None:
        settings, members = self.settings.forest, training.members
        item_count = training.yes.shape[1]
        top = telling_items(training, self.settings.tariff, settings.top_items or item_count)
        answers = [trees.pack(training.yes[rows]) for rows in members]
        all_answers = trees.pack(training.yes)
        pool = np.zeros((len(members), len(training.labels)))
        forests = []
        for pair in self._pairs():
            first, second = pair
            items = np.union1d(top[first], top[second])
            bags = _even_bags(training.sizes[[first, second]], settings.trees, random)
            grown = trees.grow(
                [answers[cause][:, items] for cause in pair], [*map(trees.pack, bags)], random
            )
            forest = np.where(grown >= 0, items[grown.clip(0)], grown)
            forests.append(forest.astype(np.min_scalar_type(-max(item_count, 2))))
            if settings.ranks:
                chosen = trees.choose_first(forest, settings.trees, all_answers, pool.shape[1])
                votes = chosen.sum(axis=0, dtype=np.uint16)
                for cause, bag in zip(pair, bags, strict=True):
                    votes[members[cause]] = _out_of_bag(chosen[:, members[cause]].T, bag)
                pool[first] += votes
                pool[second] += settings.trees - votes
        self.state["nodes"] = np.concatenate(forests)
        self.state["ends"] = np.cumsum([len(forest) for forest in forests])
        if settings.ranks:
            self.state |= rank_table(pool.T, training.uniform_weights)


def _even_bags(sizes: Ints, count: int, random: np.random.Generator) -> list[Flags]:
    """For each of two causes, deaths by trees: equally many of both, without replacement."""
    drawn = ceil(_IN_BAG * sizes.min())
    return [
        random.permuted(np.tile(np.arange(size)[:, None] < drawn, count), axis=0) for size in sizes
    ]


def _out_of_bag(chosen: Ints, bag: Flags) -> Floats:
    """The votes that a training death would get from a whole forest that had not seen it."""
    votes, unseen_by = np.where(bag, 0, chosen).sum(axis=1), (~bag).sum(axis=1)
    share = (votes + 0.5) / (unseen_by + 1)
    return (share * bag.shape[1]).round()
