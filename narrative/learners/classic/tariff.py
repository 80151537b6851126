"""Tariff (James, Flaxman and Murray, 2011), with the cut-offs of 2.0 (Serina and others, 2015).

    score(cause) = Σ of the cause's tariffs over the items answered yes

Each score is ranked among those that a pool of training deaths has for the same cause, and the best
rank wins. A death whose every cause fails the cut-offs is undetermined.
"""

from typing import ClassVar

import numpy as np

from narrative.causes.matching import describe
from narrative.features.inputs import Inputs, encode_profile
from narrative.learners.base import Cost
from narrative.learners.classic.base import ClassicClassifier, LabelledAnswers, endorsed
from narrative.learners.classic.ranks import rank, rank_table
from narrative.learners.classic.settings import Cutoffs
from narrative.learners.classic.tariff_matrix import tariff_matrix
from narrative.learners.contracts import CODED, Estimate, Scores
from narrative.records.records import ADULT_FROM_YEARS, NEONATE_BELOW_YEARS
from narrative.runtime.arrays import Flags, Floats, Ints, normalise, softmax, strings
from narrative.runtime.errors import InputError, suggestion

BELOW_CUTOFFS = "below_cutoffs"
_NOTE = "No cause passed Tariff's cut-offs for rank and score."
_SEXES = ("", "male", "female")
_CUTOFFS = {
    "adult": Cutoffs(quantile=0.89, pool_share=0.18, score=0.7),
    "child": Cutoffs(quantile=0.95, pool_share=0.30, score=3.7),
    "neonate": Cutoffs(quantile=0.91, pool_share=0.35, score=0.7),
}


class Tariff(ClassicClassifier):
    title = "Tariff 2.0"
    cost = Cost(quick_to_fit=True)
    stored_settings: ClassVar = {"redistribute": "classic.tariff.redistribute"}

    def summed_tariffs(self, inputs: Inputs) -> Floats:
        """The method's scores. Sums of halves are exact, so equal scores tie."""
        return endorsed(inputs).astype(float) @ self.state["tariffs"].T

    def score(self, inputs: Inputs) -> Scores:
        weights, passed = self._judge(inputs)
        scores = Scores.coded(self._shares(weights))
        scores.statuses[~passed] = BELOW_CUTOFFS
        scores.notes[~passed] = _NOTE
        return scores

    def tally(self, inputs: Inputs, scores: Scores) -> Estimate:
        """First causes are counted, and deaths below the cut-offs are shared out by weight."""
        counted = super().tally(inputs, scores)
        below = scores.statuses == BELOW_CUTOFFS
        if not (self.settings.tariff.redistribute and below.any()):
            return counted
        shared = self._shares(self.state["weights"])[_sex_codes(inputs)[below]].sum(axis=0)
        left = (scores.statuses != CODED).sum() - shared.sum().round()
        return Estimate(counted.fractions + shared / len(below), float(left / len(below)))

    def _learn(
        self, training: LabelledAnswers, inputs: Inputs, random: np.random.Generator
    ) -> None:
        settings = self.settings.tariff
        self.state["tariffs"] = tariff_matrix(training, settings, random)
        if settings.pool is None:
            return
        scores = self.summed_tariffs(inputs)
        weights = training.uniform_weights if settings.pool == "uniform" else np.ones(len(scores))
        self.state |= rank_table(scores, weights)
        if settings.cutoffs is None:
            return
        self._learn_cutoffs(training, scores, _cutoffs(settings.cutoffs, inputs))
        self.state["weights"] = np.where(self.state["possible"], self._weights(training, inputs), 0)

    def _learn_cutoffs(self, training: LabelledAnswers, scores: Floats, cutoffs: Cutoffs) -> None:
        ranks, at_quantile = rank(self.state, scores), []
        for cause, rows in enumerate(training.members):
            place = min(int(cutoffs.quantile * len(rows)), len(rows) - 1)
            at_quantile.append(np.sort(ranks[rows, cause])[place])
        limited_to = [describe(cause).sex for cause in self.causes]
        possible = [[not sex or only in ("", sex) for only in limited_to] for sex in _SEXES]
        self.state |= {
            "worst_ranks": np.minimum(at_quantile, cutoffs.pool_share * len(scores)),
            "least_score": np.array([cutoffs.score]),
            "possible": np.array(possible),
        }

    def _weights(self, training: LabelledAnswers, inputs: Inputs) -> Floats:
        """The user's weights, or else how often each cause's training deaths are undetermined."""
        given = self.settings.tariff.weights
        if given is None:
            _, passed = self._judge(inputs)
            return (np.bincount(training.labels, ~passed) + 0.5) / (training.sizes + 1)
        for cause in given:
            if cause not in self.task.causes:
                raise InputError(
                    f"classic.tariff.weights names '{cause}', which is not a cause in the "
                    f"training data. {suggestion(cause, self.task.causes)}"
                )
        return normalise(np.array([given.get(cause, 0.0) for cause in self.causes]))

    def _weigh(self, inputs: Inputs) -> Floats:
        return self._judge(inputs)[0]

    def _judge(self, inputs: Inputs) -> tuple[Floats, Flags]:
        """Weights that order the causes, and whether each death has a cause left."""
        scores = self.summed_tariffs(inputs)
        everyone = np.ones(len(scores), dtype=bool)
        if "ranks" not in self.state:
            # Scaled, so that no cause underflows to zero and loses its place in the order.
            return softmax(scores / np.abs(self.state["tariffs"]).max(initial=1)), everyone
        ranks = rank(self.state, scores)
        if "worst_ranks" not in self.state:
            return 1 / ranks, everyone
        allowed = (ranks <= self.state["worst_ranks"]) & (scores > self.state["least_score"])
        allowed &= self.state["possible"][_sex_codes(inputs)]
        last = self.state["ranks"].max()
        # A cause that is ruled out keeps its order, behind all that are allowed.
        return 1 / np.where(allowed, ranks, ranks + last), np.any(allowed, axis=1)


def _cutoffs(chosen: Cutoffs | str, inputs: Inputs) -> Cutoffs:
    if isinstance(chosen, Cutoffs):
        return chosen
    return _CUTOFFS[_usual_module(inputs) if chosen == "auto" else chosen]


def _sex_codes(inputs: Inputs) -> Ints:
    """Positions in `_SEXES`."""
    return np.select([inputs.male, inputs.female], [1, 2], 0)


def _usual_module(inputs: Inputs) -> str:
    """The module of the median age; adult when no age is known."""
    limits = encode_profile(strings(2), np.array([NEONATE_BELOW_YEARS, ADULT_FROM_YEARS]))
    by_knot = inputs.profile[:, 2:].sum(axis=0).cumsum()
    if not by_knot[-1]:
        return "adult"
    median = np.searchsorted(by_knot, by_knot[-1] / 2)
    neonate_limit, adult_limit = limits[:, 2:].argmax(axis=1)
    if median < neonate_limit:
        return "neonate"
    return "child" if median < adult_limit else "adult"
