"""The default estimate of a population's cause fractions.

Correcting for a new mix of causes is right when the deaths are told like the training deaths, and
fails badly when they are not. So it is applied only as far as the data show a new mix and no drift.
Under drift, probabilities are averaged, mostly those of a classifier that distrusts site effects.
"""

from dataclasses import dataclass

from narrative.ensemble.part import Part
from narrative.ensemble.reference import portable_proba
from narrative.fractions import prior_shift
from narrative.fractions.shift import drift
from narrative.learners.base import CODED, Estimate, Scores
from narrative.learners.inputs import Inputs
from narrative.runtime.arrays import Floats, normalise

HALF_DRIFT = 0.01  # at this drift, half of the correction is given up
PORTABLE_SHARE = 0.8
SITE_ERROR = 0.095  # the usual error in the square root of a fraction, at a new site
MODEL_ERROR = 0.25


@dataclass(frozen=True)
class Shift:
    """How a population differs from the training deaths."""

    mix: Floats  # the fractions that explain it best if nothing else has changed
    repeats: float
    drift: float
    foreign: float  # from 0 to 1: how far it is treated as a new site
    correction: float  # from 0 to 1: how far the new mix is believed

    @classmethod
    def measure(cls, part: Part, inputs: Inputs, scores: Scores) -> "Shift":
        """`scores` are under the training prior."""
        likelihoods = scores.probabilities / part.prior
        repeats = prior_shift.repetition(scores.probabilities[scores.statuses == CODED])
        mix = prior_shift.best_mix(likelihoods, repeats)
        found = drift(part.reference, inputs, part.encoder.told(inputs), mix, repeats)
        foreign = found**2 / (found**2 + HALF_DRIFT**2)
        correction = (1 - foreign) * prior_shift.support(likelihoods, mix, part.prior)
        return cls(mix, repeats, found, foreign, correction)

    def adjust(self, part: Part, inputs: Inputs, scores: Scores) -> Floats:
        """Each death's probabilities in the light of its population. Their mean is the estimate."""
        plain, portable = scores.probabilities, PORTABLE_SHARE * self.foreign
        corrected = normalise(plain * (self.mix / part.prior))
        result = (1 - self.correction - portable) * plain + self.correction * corrected
        if portable:
            told, possible = part.encoder.told(inputs), part.possible(inputs)
            result += portable * portable_proba(part.reference, inputs, told, possible)
        return result

    def root_variances(self, part: Part, scores: Scores, fractions: Floats) -> Floats:
        """The model's own uncertainty, as the variance of each fraction's square root.

        On that scale an error's size hardly depends on the size of the fraction.
        """
        mix, likelihoods = self.mix, scores.probabilities / part.prior
        of_mix = prior_shift.mix_variances(likelihoods, mix, self.repeats) / (4 * mix)
        of_training = MODEL_ERROR * mix / (part.counts + 1)
        of_site = SITE_ERROR**2 * (len(mix) * fractions + 2) / 3
        return (1 - self.foreign) * (of_mix + of_training) + self.foreign * of_site


def estimate(part: Part, inputs: Inputs, scores: Scores) -> Estimate:
    """The point estimate of any method. A published one has its own."""
    if not part.stacked:
        return next(iter(part.learners.values())).fractions(inputs, scores)
    return Estimate(Shift.measure(part, inputs, scores).adjust(part, inputs, scores).mean(axis=0))
