"""From an estimate and its uncertainty to draws, and from draws to intervals."""

import numpy as np

from narrative.runtime.arrays import Floats, normalise

DRAWS = 2000


def draw(probabilities: Floats, root_variances: Floats, random: np.random.Generator) -> Floats:
    """Likely fractions among these deaths: the model's error, and the luck of each death."""
    mean = probabilities.mean(axis=0)
    luck = (probabilities * (1 - probabilities)).mean(axis=0) / (
        4 * len(probabilities) * mean + 1e-12
    )
    noise = random.standard_normal((DRAWS, len(mean))) * np.sqrt(root_variances + luck)
    return normalise((np.sqrt(mean) + noise).clip(0) ** 2 * (mean > 0))


def interval(fractions: Floats, draws: Floats) -> tuple[Floats, Floats]:
    """The central 95% of the draws, stretched if need be to hold the estimate."""
    lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
    return np.minimum(lower, fractions), np.maximum(upper, fractions)
