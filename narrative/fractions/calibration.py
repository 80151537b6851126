"""Correct a population's fractions with a random sample of its deaths whose causes are known."""

import numpy as np

from narrative.fractions.prior_shift import mean_of
from narrative.fractions.uncertainty import ModelError
from narrative.runtime.arrays import Floats, Ints, normalise

MOST_EXPLAINED = 0.8  # of the labels' variance, by the model's probabilities
_TRACE = 1e-9


def calibrate(
    fractions: Floats, error: ModelError, sample: Floats, labels: Ints, weights: Floats
) -> tuple[Floats, ModelError]:
    """The fractions and their error after seeing the sample, whose probabilities are `sample`.

    The sample measures the model's local bias, by the regression estimator of survey sampling:
    slope is that of its labels on its probabilities. Cause by cause, that measure is trusted as far
    as it is more precise than the model:

        bias = true - slope · (sample's mean probabilities - fractions) - fractions
        trust = model's variance / (model's variance + sample's variance)
        calibrated = fractions + trust · bias

    Variances are compared as those of the fractions' square roots, which hardly depend on size.
    """
    size, predicted = weights.sum(), mean_of(sample, weights)
    true = np.bincount(labels, weights, len(fractions)) / size
    deviations = sample - predicted
    spread = weights @ deviations**2 / size
    covariance = weights @ deviations[np.arange(len(labels)), labels] / size
    slope = np.clip(covariance / (spread.sum() + _TRACE), 0, 1)
    bias = true - slope * (predicted - fractions) - fractions
    middle = (fractions + true) / 2 + _TRACE
    explained = (slope**2 * spread / (middle * (1 - middle) + _TRACE)).clip(0, MOST_EXPLAINED)
    of_sample = (1 - explained) * (1 - middle).clip(_TRACE) / (4 * size)
    of_model = error.variances / (4 * (fractions + error.overlooked + _TRACE))
    # Where the sample contradicts the model by more than both can explain, the model is the worse.
    surprise = bias**2 / (4 * middle) - of_sample
    of_model = np.maximum(of_model, (2 * of_model + surprise) / 3)
    trust = of_model / (of_model + of_sample)
    calibrated = normalise((fractions + trust * bias).clip((1 - trust) * fractions))
    overlooked = error.overlooked * float(1 - trust.mean())
    return calibrated, ModelError(4 * (calibrated + overlooked) * trust * of_sample, overlooked)
