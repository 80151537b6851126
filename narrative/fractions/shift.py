"""Tell a new mix of the same causes from deaths that are told differently.

If only the mix has changed, the population's mean features are a mixture of the causes' training
means, within sampling noise. What no mixture explains is drift.
"""

import numpy as np
from scipy.optimize import nnls

from narrative.features.inputs import Inputs
from narrative.model.reference import ANSWERS, WORDS, features
from narrative.runtime.arrays import Arrays, Flags, Floats

NOISE_CEILING = 2.0  # sampling noise alone gives residuals of about one
MOST_DEATHS = 10_000  # more would not sharpen the measure, since the training means are noisy too
_LEAST_VARIANCE = 0.005
_HEAVY = 1e4


def drift(
    reference: Arrays, inputs: Inputs, told: Flags, fractions: Floats, repetition: float
) -> float:
    """The unexplained squared difference per feature, as a share of the variance between deaths.

    It is the larger of that in the answers and that in the wording.
    """
    if len(inputs) > MOST_DEATHS:
        rows = np.random.default_rng(0).permutation(len(inputs))[:MOST_DEATHS]
        inputs, told = inputs.take(rows), told[rows]
    values, found = features(reference, inputs), [0.0]
    for kind, present in ((ANSWERS, inputs.answered), (WORDS, np.full(len(told), told.any()))):
        columns = reference["kinds"] == kind
        if not (columns.any() and present.any()):
            continue
        spreads = reference["spreads"][:, columns] + _LEAST_VARIANCE
        shares = fractions * repetition / present.sum() + fractions**2 / (
            reference["counts"][kind] + 1
        )
        weights = (shares @ spreads) ** -0.5
        mean = present.astype(np.float32) @ values[:, columns] / present.sum()
        gaps = ((reference["pooled"][:, columns] - mean) * weights).T
        # A last, heavy row makes the mixture sum to one.
        mixture, residual = nnls(
            np.vstack([gaps, np.full(len(shares), _HEAVY)]), np.append(0 * mean, _HEAVY)
        )
        size = residual**2 / max(columns.sum() - np.count_nonzero(mixture), 1)
        found.append((size - NOISE_CEILING) * shares.sum())
    return max(found)
