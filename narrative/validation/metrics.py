"""The metrics of verbal autopsy validation, as functions over arrays.

Causes are positions from 0. A value whose denominator is zero is NaN. Below, C is the number
of causes, and t and e are the true and the estimated fractions.

CCC, PCCC and CSMF accuracy are those of Murray and others (2011), "Robust metrics for assessing
the performance of different verbal autopsy cause assignment methods in validation studies". The
correction of CSMF accuracy for chance is that of Flaxman and others (2015).
"""

from typing import Any

import numpy as np

from narrative.runtime.arrays import Flags, Floats, Ints

CHANCE_CSMF_ACCURACY = 1 - np.exp(-1)
CALIBRATION_BINS = 10


def ratio(numerator: Any, denominator: Any) -> Floats:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def true_ranks(truth: Ints, probabilities: Floats) -> Ints:
    """How many causes rank above each death's true one. Ties go to the earlier cause."""
    of_truth = np.take_along_axis(probabilities, truth[:, None], axis=1)
    earlier = np.arange(probabilities.shape[1]) < truth[:, None]
    ahead = (probabilities > of_truth) | ((probabilities == of_truth) & earlier)
    return ahead.sum(axis=1)


def confusion(truth: Ints, assigned: Ints, cause_count: int) -> Ints:
    """Deaths by true cause (rows) and assigned cause (columns)."""
    return np.bincount(truth * cause_count + assigned, minlength=cause_count * cause_count).reshape(
        cause_count, cause_count
    )


def sensitivity(truth: Ints, right: Flags, cause_count: int) -> Floats:
    """For each cause, the share of its deaths that were assigned rightly."""
    return ratio(np.bincount(truth, right, cause_count), np.bincount(truth, minlength=cause_count))


def specificity(counts: Ints) -> Floats:
    """For each cause, the share of the other causes' deaths that were not assigned to it."""
    others = counts.sum() - counts.sum(axis=1)
    return 1 - ratio(counts.sum(axis=0) - counts.diagonal(), others)


def ppv(counts: Ints) -> Floats:
    """For each cause, the share of the deaths assigned to it that truly had it."""
    return ratio(counts.diagonal(), counts.sum(axis=0))


def beyond_chance(share: Any, chance: float) -> Floats:
    """Rescale a share so that chance scores 0 and perfection 1."""
    return ratio(share - chance, 1 - chance)


def ccc(truth: Ints, right: Flags, cause_count: int) -> Floats:
    """Each cause's chance-corrected concordance: (sensitivity - 1/C) / (1 - 1/C)."""
    return beyond_chance(sensitivity(truth, right, cause_count), 1 / cause_count)


def mean_ccc(truth: Ints, right: Flags, cause_count: int) -> float:
    """The unweighted mean over the causes that have deaths."""
    return float(
        ccc(truth, right, cause_count)[np.bincount(truth, minlength=cause_count) > 0].mean()
    )


def top_k(ranks: Ints, k: int) -> float:
    """Top-k PPV: the share of deaths whose true cause is among the first k."""
    return float((ranks < k).mean())


def pccc(ranks: Ints, k: int, cause_count: int) -> float:
    """Partial chance-corrected concordance, which pools deaths: (top-k - k/C) / (1 - k/C)."""
    return float(beyond_chance(top_k(ranks, k), k / cause_count))


def csmf(truth: Ints, cause_count: int) -> Floats:
    return np.bincount(truth, minlength=cause_count) / len(truth)


def csmf_error(true: Floats, estimated: Floats) -> Floats:
    return np.abs(estimated - true).sum(axis=-1)


def csmf_accuracy(true: Floats, estimated: Floats) -> Floats:
    """1 - sum |e - t| / (2 (1 - min t)). The denominator is the largest possible error."""
    return 1 - ratio(csmf_error(true, estimated), 2 * (1 - true.min(axis=-1)))


def cccsmf_accuracy(true: Floats, estimated: Floats) -> Floats:
    """(CSMF accuracy - 0.632) / (1 - 0.632), since guessing scores 1 - exp(-1)."""
    return beyond_chance(csmf_accuracy(true, estimated), CHANCE_CSMF_ACCURACY)


def fraction_regression(true: Floats, estimated: Floats) -> dict[str, Floats]:
    """Each cause's least-squares line of estimated on true fraction, over the rows."""
    spread = true - true.mean(axis=0)
    varies = np.ptp(true, axis=0) > 0
    slope = ratio((spread * estimated).sum(axis=0), (spread**2).sum(axis=0) * varies)
    intercept = estimated.mean(axis=0) - slope * true.mean(axis=0)
    squares = ((estimated - intercept - slope * true) ** 2).sum(axis=0)
    return {"slope": slope, "intercept": intercept, "rmse": np.sqrt(ratio(squares, len(true) - 2))}


def calibration_bins(confidence: Floats, right: Flags) -> Floats:
    """Deaths, summed confidence and hits in each tenth of confidence. Add them to pool samples."""
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    sums = [np.bincount(bins, weights, CALIBRATION_BINS) for weights in (None, confidence, right)]
    return np.array(sums, dtype=float)


def calibration_error(bins: Floats) -> float:
    """Top-label calibration error: the mean gap between confidence and accuracy, over deaths."""
    deaths, confidence, hits = bins
    return float(ratio(np.abs(confidence - hits).sum(), deaths.sum()))


def log_losses(truth: Ints, probabilities: Floats) -> Floats:
    """Each death's log loss, capped so that one impossible label cannot decide a mean."""
    return -np.log(np.maximum(probabilities[np.arange(len(truth)), truth], 1e-6))
