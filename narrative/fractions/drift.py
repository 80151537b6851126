"""Tell a new mix of the same causes from deaths that are reported differently, as at a new site.

If only the mix has changed, the population's mean features x are a mixture of the causes' training
means m, within sampling noise. Drift is what the best mixture leaves unexplained:

    drift = min over mixes π of  Σ_j (x_j - Σ_c π_c m_cj)² / var_j  ÷  degrees of freedom

Noise alone gives about one. It is measured on the answers and on the wording, and the larger
counts. Deaths are from a new site if their drift is over min(NOISE_CEILING, deaths ÷
DEATHS_PER_UNIT), so a few dozen always are.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from narrative.fractions.prior_shift import fit_mix
from narrative.model.reference import ANSWERS, WORDS
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints

NOISE_CEILING = 2.5
# At a new site drift grows by about one for each 30 deaths. Few deaths can therefore hide it, and
# they pass only with half of what a new site would show.
DEATHS_PER_UNIT = 60
MOST_DEATHS = 5000  # more would not sharpen the measure, since the training means are noisy too
_LEAST_VARIANCE = 0.005
_HEAVY = 1e4


@dataclass(frozen=True)
class FeatureSample:
    """The features of distinct deaths. Which are kept does not depend on their order."""

    keys: Ints  # see `Evidence.keys`
    values: Floats
    has_source: Flags
    probabilities: Floats

    def take(self, rows: Ints | Flags) -> "FeatureSample":
        return FeatureSample(
            self.keys[rows], self.values[rows], self.has_source[rows], self.probabilities[rows]
        )

    @classmethod
    def merged(cls, samples: Sequence["FeatureSample"]) -> "FeatureSample":
        """One row for each of the smallest keys."""
        every = cls(
            np.concatenate([sample.keys for sample in samples]),
            np.concatenate([sample.values for sample in samples]),
            np.concatenate([sample.has_source for sample in samples]),
            np.concatenate([sample.probabilities for sample in samples]),
        )
        return every.take(np.unique(every.keys, return_index=True)[1][:MOST_DEATHS])


def is_new_site(reference: Arrays, sample: FeatureSample, training_mix: Floats) -> bool:
    """True unless the deaths show that they are reported like the training deaths."""
    deaths = len(sample.keys)
    mix = fit_mix(sample.probabilities, np.ones(deaths), training_mix, pull=0.05)
    drifts = [
        _drift(reference, kind, sample, mix)
        for kind in (ANSWERS, WORDS)
        if (reference["kinds"] == kind).any() and sample.has_source[:, kind].any()
    ]
    return max(drifts, default=np.inf) > min(NOISE_CEILING, deaths / DEATHS_PER_UNIT)


def _drift(reference: Arrays, kind: int, sample: FeatureSample, mix: Floats) -> float:
    columns = reference["kinds"] == kind
    values = sample.values[np.ix_(sample.has_source[:, kind], columns)]
    # Each cause adds noise through its deaths here, and through its mean in training.
    noise = mix / len(values) + mix**2 / (reference["counts"][kind] + 1)
    variances = noise @ (reference["spreads"][:, columns] + _LEAST_VARIANCE)
    gaps = (reference["pooled"][:, columns] - values.mean(axis=0)) / np.sqrt(variances)
    # A last, heavy equation makes the mixture sum to one.
    equations = np.vstack([gaps.T, np.full(len(mix), _HEAVY)])
    mixture, residual = nnls(equations, np.append(np.zeros(columns.sum()), _HEAVY))
    return residual**2 / max(columns.sum() - np.count_nonzero(mixture), 1)
