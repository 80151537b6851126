"""Methods that are used as their authors defined them, with their own cause fractions.

Any other learner is calibrated on out-of-fold predictions, follows the user's prior, and gets its
fractions from `narrative.fractions`.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from narrative.features.inputs import Inputs
from narrative.learners.base import Classifier, Learner
from narrative.learners.contracts import (
    CODED,
    DeathScorer,
    Estimate,
    FractionEstimator,
    GroupEstimates,
    Scores,
)
from narrative.runtime.arrays import Ints, group_rows, normalise

BOOTSTRAPS = 100


class PublishedMethod(Learner, FractionEstimator):
    reads_answers = True

    @property
    def uses_training_mix(self) -> bool:
        """Whether its probabilities are posteriors under the training deaths' mix of causes."""
        return False


class TallyingMethod(PublishedMethod, Classifier):
    """A published method whose fractions are a tally of its verdicts on single deaths."""

    def tally(self, inputs: Inputs, scores: Scores) -> Estimate:
        """By default, first causes are counted."""
        coded = scores.statuses == CODED
        first = scores.probabilities[coded].argmax(axis=1)
        counts = np.bincount(first, minlength=len(self.task.causes))
        shares = normalise(np.append(counts, (~coded).sum()).astype(float))
        return Estimate(shares[:-1], float(shares[-1]))

    def fractions(self, inputs: Inputs, scores: Scores | None = None) -> Estimate:
        return self.tally(inputs, scores or self.score(inputs))

    def fractions_by(
        self, inputs: Inputs, groups: Ints, scorer: DeathScorer, random: np.random.Generator
    ) -> GroupEstimates:
        scores = scorer.score(inputs)

        def tally(rows: Ints) -> Estimate:
            return self.tally(inputs.take(rows), scores.take(rows))

        return GroupEstimates(bootstrapped(tally, groups, random), scores.statuses)


def bootstrapped(
    estimate: Callable[[Ints], Estimate], groups: Ints, random: np.random.Generator
) -> list[Estimate]:
    """Each group's estimate, with draws from resampling its deaths (Efron, 1979)."""
    estimates = []
    for rows in group_rows(groups):
        draws = [estimate(random.choice(rows, len(rows))).fractions for _ in range(BOOTSTRAPS)]
        estimates.append(replace(estimate(rows), draws=np.array(draws)))
    return estimates
