"""The mix of causes that best explains some deaths' probabilities."""

import numpy as np

from narrative.runtime.arrays import Floats, normalise

MOST_ROUNDS = 50
LEAST_PULL = 0.01  # no model is calibrated well enough to go without
_SETTLED = 1e-6


def mean_of(probabilities: Floats, weights: Floats) -> Floats:
    """The deaths' mean probabilities."""
    return normalise((weights.astype(probabilities.dtype) @ probabilities).astype(float))


def mean_squares(probabilities: Floats, weights: Floats) -> Floats:
    return np.einsum("i,ic,ic->c", normalise(weights), probabilities, probabilities)


def distance(mix: Floats, other: Floats) -> float:
    """4 Σ (√a - √b)²: like chi-squared for mixes that are close, but never above 8."""
    return float(4 * ((np.sqrt(mix) - np.sqrt(other)) ** 2).sum())


def sampling_distance(
    probabilities: Floats, weights: Floats, prior: Floats, deaths: float
) -> float:
    """The `distance` from `prior` that chance alone gives the mean of so many deaths."""
    return max(float((mean_squares(probabilities, weights) / prior).sum()) - 1, 0) / deaths


def pull_toward(prior: Floats, observed: Floats, noise: float) -> float:
    """From 0 to 1: how far to stay with `prior`, after James and Stein (1961).

        pull = min(1, noise / distance(observed, prior))³

    A mean of probabilities shows only part of a shift, so the pull falls off faster than theirs.
    """
    apart = distance(observed, prior)
    return 1.0 if apart <= noise else max((noise / apart) ** 3, LEAST_PULL)


def fit_mix(
    probabilities: Floats, weights: Floats, prior: Floats, pull: float, rounds: int = MOST_ROUNDS
) -> Floats:
    """Expectation-maximisation for a new mix (Saerens, Latinne and Decaestecker, 2002).

    `probabilities` hold under `prior`. Each round re-weighs them to the mix π, and then sets

        π = (1 - pull) · their mean + pull · prior
    """
    shares, mix = normalise(weights).astype(probabilities.dtype), prior
    for _ in range(rounds):
        ratios = (mix / prior).astype(probabilities.dtype)
        reweighed = ratios * ((shares / (probabilities @ ratios)) @ probabilities)
        previous, mix = mix, (1 - pull) * normalise(reweighed.astype(float)) + pull * prior
        if np.abs(mix - previous).max() < _SETTLED:
            break
    return mix
