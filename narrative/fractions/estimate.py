"""The default estimate of a population's cause fractions."""

from narrative.ensemble.part import Part
from narrative.learners.base import Estimate, Scores
from narrative.learners.inputs import Inputs


def estimate(part: Part, inputs: Inputs, scores: Scores) -> Estimate:
    if not part.stacked:
        return next(iter(part.learners.values())).fractions(inputs, scores)
    return Estimate(scores.probabilities.mean(axis=0))
