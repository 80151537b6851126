"""The deaths of a sub-model whose published method has fractions of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from narrative.features.inputs import Inputs
from narrative.fractions.parts import Counts, GroupCount, Part
from narrative.fractions.uncertainty import DRAWS
from narrative.learners.contracts import CODED, DeathScorer, Estimate, Scores
from narrative.model.submodel import SubModel
from narrative.runtime.arrays import Floats, Ints, group_rows, normalise


@dataclass(eq=False)
class PublishedPart(Part, DeathScorer):
    rows: Ints
    weights: Floats
    submodel: SubModel
    inputs: Inputs  # only sex and age, where `scores` has all else that the method needs
    scores: Scores | None  # None for a method that gives fractions only

    def __post_init__(self) -> None:
        self.causes = self.submodel.causes

    @classmethod
    def of_chunk(
        cls, rows: Ints, weights: Floats, submodel: SubModel, inputs: Inputs
    ) -> "PublishedPart":
        scores = submodel.score(inputs) if submodel.scores_deaths else None
        if scores:
            scores = replace(scores, details={})
        if not submodel.on_population:
            inputs = Inputs.of(len(inputs), profile=inputs.profile)
        return cls(rows, weights, submodel, inputs, scores)

    @classmethod
    def joined(cls, chunks: Sequence["PublishedPart"]) -> "PublishedPart":
        """Only a method that scores deaths one by one comes in more than one chunk."""
        if len(chunks) == 1:
            return chunks[0]
        rows = np.concatenate([chunk.rows for chunk in chunks])
        inputs = Inputs.of(len(rows), profile=np.vstack([chunk.inputs.profile for chunk in chunks]))
        every = [chunk.score(chunk.inputs) for chunk in chunks]
        scores = Scores(
            np.vstack([scores.probabilities for scores in every]),
            np.concatenate([scores.statuses for scores in every]),
            np.concatenate([scores.notes for scores in every]),
        )
        weights = np.concatenate([chunk.weights for chunk in chunks])
        return cls(rows, weights, chunks[0].submodel, inputs, scores)

    def score(self, inputs: Inputs) -> Scores:
        """The scores that were kept, so that no death is scored again for each grouping."""
        assert self.scores is not None
        return self.scores

    def probabilities(self) -> Floats:
        if self.scores is None:
            return np.zeros((len(self.rows), len(self.causes)))
        return np.where(self.scores.statuses[:, None] == CODED, self.scores.probabilities, 0)

    def count(self, groups: Ints, random: np.random.Generator) -> Counts:
        assert self.submodel.estimator is not None
        whole = self.scores.estimate if self.scores else None
        if whole and whole.draws is not None and not groups.any():  # no need to sample again
            return Counts([_counted(whole, self.weights, random)], whole.diagnostics)
        found = self.submodel.estimator.fractions_by(self.inputs, groups, self, random)
        counts = (
            _counted(estimate, self.weights[rows], random)
            for estimate, rows in zip(found.estimates, group_rows(groups), strict=True)
        )
        return Counts(counts, found.diagnostics)


def _counted(estimate: Estimate, weights: Floats, random: np.random.Generator) -> GroupCount:
    assert estimate.draws is not None
    deaths = (len(weights) - estimate.left_out) * float(weights.mean())
    shares = estimate.draws[np.resize(random.permutation(len(estimate.draws)), DRAWS)]
    rest = (1 - shares.sum(axis=1)).clip(0) if estimate.undetermined else np.zeros(DRAWS)
    draws = deaths * normalise(_with_chance(deaths * np.column_stack([shares, rest]), random))
    return GroupCount(
        deaths=deaths * estimate.fractions,
        draws=draws[:, :-1],
        possible=np.ones(len(estimate.fractions), dtype=bool),
        read=deaths if estimate.fractions.any() else 0,
        undetermined=deaths * estimate.undetermined,
        undetermined_draws=draws[:, -1],
    )


def _with_chance(draws: Floats, random: np.random.Generator) -> Floats:
    """Give a count that is the same in every draw the spread of a Bayesian bootstrap (Rubin, 1981).

    InSilicoVA assigns injuries by rule, so its posterior takes their share to be certain.
    """
    fixed = (np.ptp(draws, axis=0) < 1e-6) & (draws[0] > 0)
    draws[:, fixed] = random.gamma(draws[0, fixed], size=(len(draws), fixed.sum()))
    return draws
