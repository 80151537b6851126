"""Correct a population's fractions with a random sample of its deaths whose causes are known."""

import numpy as np

from narrative.runtime.arrays import Floats, Ints, normalise

RAKING_ROUNDS = 30


def calibrate(
    probabilities: Floats, root_variances: Floats, sample: Floats, labels: Ints
) -> tuple[Floats, Floats]:
    """Each death's probabilities and the model's root variances, after seeing the sample.

    The sample's true fractions minus its mean probabilities measure the model's local bias. That
    measure is trusted, cause by cause, as far as it is more precise than the model.
    """
    size, causes = sample.shape
    model, counts = probabilities.mean(axis=0), np.bincount(labels, minlength=causes)
    bias = counts / size - sample.mean(axis=0)
    middle = (model + counts / size) / 2 + 1e-9
    explained = (sample.var(axis=0) / (middle * (1 - middle) + 1e-9)).clip(0, 0.8)
    of_sample = (1 - explained) * (1 - middle) / (4 * size)
    # Where the sample contradicts the model by more than both can explain, the model is the worse.
    surprise = bias**2 / (4 * middle) - of_sample
    root_variances = np.maximum(root_variances, (2 * root_variances + surprise) / 3)
    trust = root_variances / (root_variances + of_sample)
    target = normalise((model + trust * bias).clip((1 - trust) * model))
    for _ in range(RAKING_ROUNDS):
        probabilities = normalise(probabilities * target / (probabilities.mean(axis=0) + 1e-300))
    return probabilities, trust * of_sample
