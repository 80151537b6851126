"""The default estimate of a population's cause fractions.

Correcting for a new mix of causes is right when the deaths are told like the training deaths, and
fails badly when they are not. So it is applied only as far as the data show a new mix and no drift.
Under drift, probabilities are averaged, mostly those of a classifier that distrusts site effects.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from narrative.features.inputs import Inputs
from narrative.fractions import prior_shift
from narrative.fractions.shift import drift
from narrative.learners.contracts import CODED, Estimate, Scores
from narrative.model.reference import portable_proba
from narrative.model.stacked import StackedSubModel
from narrative.runtime.arrays import Floats, normalise


@dataclass(frozen=True)
class Shift:
    """How a population differs from the training deaths."""

    mix: Floats  # the fractions that explain it best if nothing else has changed
    repeats: float
    drift: float
    support: float  # from 0 to 1: how clearly the deaths show a new mix
    # These three were chosen on the PHMRC sites; see docs/accuracy.md.
    half_drift: float = 0.005  # at this drift, half of the correction is given up
    portable_share: float = 0.8
    site_error: float = 0.095  # the usual error in the square root of a fraction, at a new site

    @property
    def foreign(self) -> float:
        """From 0 to 1: how far the population is treated as a new site."""
        return self.drift**2 / (self.drift**2 + self.half_drift**2)

    @property
    def correction(self) -> float:
        return (1 - self.foreign) * self.support

    @classmethod
    def measure(cls, part: StackedSubModel, inputs: Inputs, scores: Scores) -> "Shift":
        """`scores` are under the training prior."""
        likelihoods = scores.probabilities / part.training_mix
        repeats = prior_shift.repetition(scores.probabilities[scores.statuses == CODED])
        mix = prior_shift.best_mix(likelihoods, repeats)
        found = drift(part.reference, inputs, inputs.informative, mix, repeats)
        return cls(mix, repeats, found, prior_shift.support(likelihoods, mix, part.training_mix))

    def adjust(self, part: StackedSubModel, inputs: Inputs, scores: Scores) -> Floats:
        """Each death's probabilities in the light of its population. Their mean is the estimate."""
        plain, portable = scores.probabilities, self.portable_share * self.foreign
        corrected = normalise(plain * (self.mix / part.training_mix))
        result = (1 - self.correction - portable) * plain + self.correction * corrected
        if portable:
            result += portable * portable_proba(part.reference, inputs, part.possible(inputs))
        return result

    def root_variances(self, part: StackedSubModel, scores: Scores, fractions: Floats) -> Floats:
        """The model's own uncertainty, as the variance of each fraction's square root.

        On that scale an error's size hardly depends on the size of the fraction.
        """
        mix, likelihoods = self.mix, scores.probabilities / part.training_mix
        # The calibration rests on few deaths of a rare cause, which blurs it as copies would.
        blur = self.repeats + len(likelihoods) * (mix**2 / (part.counts + 1)).sum()
        of_mix = prior_shift.mix_variances(likelihoods, mix, blur) / (4 * mix)
        of_bias = (np.sqrt(prior_shift.free_mix(likelihoods)) - np.sqrt(mix)) ** 2
        of_site = self.site_error**2 * (len(mix) * fractions + 2) / 3
        return (1 - self.foreign) * (of_mix + of_bias) + self.foreign * of_site


def estimate(part: Any, inputs: Inputs, scores: Any) -> Estimate:
    """The point estimate of any method. A published one has its own."""
    if part.estimator:
        return part.estimator.fractions(inputs, scores)
    return Estimate(Shift.measure(part, inputs, scores).adjust(part, inputs, scores).mean(axis=0))
