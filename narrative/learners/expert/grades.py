"""The scale of 15 grades on which a probbase states P(indicator | cause)."""

import numpy as np

from narrative.runtime.arrays import Floats, Ints

# A cell's step is its grade's position here, from impossible to inevitable.
GRADES = ("N", "E", "D-", "D", "D+", "C-", "C", "C+", "B-", "B", "B+", "A-", "A", "A+", "I")
VALUES = np.array([0, 1e-5, 1e-4, 5e-4, 1e-3, 2e-3, 5e-3, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 0.8, 1])
IMPOSSIBLE, INEVITABLE = 0, len(GRADES) - 1


def nearest_steps(probabilities: Floats) -> Ints:
    return np.searchsorted((VALUES[1:] + VALUES[:-1]) / 2, probabilities)
