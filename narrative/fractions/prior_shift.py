"""The mix of causes that best explains a population's probabilities (Saerens and others, 2002)."""

import numpy as np

from narrative.runtime.arrays import Floats, normalise

PSEUDO_DEATHS = 1.5  # of each cause, against the noise in the deaths
TRAINING_NOISE = 0.04  # and this share of the deaths, against the noise in the model
ROUNDS = 50


def repetition(probabilities: Floats) -> float:
    """How many times the average death is there. Copies of a record are no new evidence."""
    keys = probabilities @ np.sqrt(np.arange(2, probabilities.shape[1] + 2))
    copies = np.unique(keys.round(9), return_counts=True)[1]
    return float(copies @ copies / copies.sum()) if len(copies) else 1.0


def _maximise(likelihoods: Floats, pseudo_deaths: float, rounds: int) -> Floats:
    """Expectation-maximisation under a symmetric Dirichlet prior."""
    mix = normalise(np.ones(likelihoods.shape[1]))
    for _ in range(rounds):
        mix = normalise(mix * ((1 / (likelihoods @ mix)) @ likelihoods) + pseudo_deaths)
    return mix


def best_mix(likelihoods: Floats, repeats: float) -> Floats:
    """The mix, drawn toward an even one so that noise cannot run away with it."""
    deaths, causes = likelihoods.shape
    return _maximise(
        likelihoods, PSEUDO_DEATHS * repeats + TRAINING_NOISE * deaths / causes, ROUNDS
    )


def free_mix(likelihoods: Floats) -> Floats:
    """The mix with almost no such restraint. Its distance from `best_mix` shows the bias."""
    return _maximise(likelihoods, 0.5, 4 * ROUNDS)


def support(likelihoods: Floats, mix: Floats, prior: Floats) -> float:
    """From 0 to 1: how clearly the deaths favour this mix over the training mix.

    With no change of mix, twice the log-likelihood ratio is about the number of causes.
    """
    gain = max(2 * np.log((likelihoods @ mix) / (likelihoods @ prior)).sum(), 0)
    return float(gain**4 / (gain**4 + (2 * len(mix)) ** 4))


def mix_variances(likelihoods: Floats, mix: Floats, repeats: float) -> Floats:
    """The variance of each fraction, from the curvature of the likelihood at its peak."""
    slopes = likelihoods / (likelihoods @ mix)[:, None]
    inverse = np.linalg.inv(slopes.T @ slopes / repeats + np.diag(1 / mix**2))
    sums = inverse.sum(axis=1)  # the fractions are bound to sum to one
    return np.diag(inverse) - sums**2 / sums.sum()
