"""Every metric of one test population, from scores that were computed once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from narrative.causes.matching import describe_all
from narrative.runtime.arrays import Flags, Floats, Ints, normalise
from narrative.validation import metrics

_UNRANKED = np.iinfo(np.int32).max


class Measurement(NamedTuple):
    """What was measured on one test population."""

    metrics: dict[str, float]
    by_cause: dict[str, Floats]
    tallies: dict[str, Any]  # counts that are added over draws and splits

    def joined(self, other: "Measurement") -> "Measurement":
        return Measurement(
            self.metrics | other.metrics,
            self.by_cause | other.by_cause,
            self.tallies | other.tallies,
        )


class Ranking(NamedTuple):
    """What the metrics need of each death's probabilities."""

    first: Ints
    confidence: Floats  # the probability of the first cause
    ranks: Ints  # of the true cause, from 0

    @classmethod
    def of(cls, truth: Ints, probabilities: Floats) -> "Ranking":
        """A cause that the model never saw (past the last column) or rules out has no rank."""
        columns = np.minimum(truth, probabilities.shape[1] - 1)
        known = (columns == truth) & (probabilities[np.arange(len(truth)), columns] > 0)
        ranks = metrics.true_ranks(columns, probabilities)
        first = probabilities.argmax(axis=1)
        return cls(first, probabilities.max(axis=1), np.where(known, ranks, _UNRANKED))


@dataclass(frozen=True)
class RankedDeaths:
    """Deaths ranked twice: under the protocol's prior, and under the uniform one for CCC."""

    truth: Ints
    cause_count: int
    ranking: Ranking
    uniform_ranking: Ranking

    @classmethod
    def of(
        cls, truth: Ints, cause_count: int, probabilities: Floats, uniform: Floats
    ) -> "RankedDeaths":
        return cls(truth, cause_count, Ranking.of(truth, probabilities), Ranking.of(truth, uniform))

    def headline(self, rows: Ints, counted: Flags | None = None) -> dict[str, float]:
        """Accuracy, top-3 and mean CCC. A death that is not `counted` is a miss."""
        ranks, right = self.ranking.ranks[rows], self.uniform_ranking.ranks[rows] == 0
        if counted is not None:
            ranks = np.where(counted[rows], ranks, _UNRANKED)
            right &= counted[rows]
        return {
            "accuracy": metrics.top_k(ranks, 1),
            "top3": metrics.top_k(ranks, 3),
            "ccc": metrics.mean_ccc(self.truth[rows], right, self.cause_count),
        }

    def overall(self, rows: Ints, coded: Flags) -> dict[str, float]:
        """The metrics of single deaths that sum up all the causes."""
        values = self.headline(rows)
        for k in (1, 3):
            values[f"pccc{k}"] = metrics.pccc(self.ranking.ranks[rows], k, self.cause_count)
        values["undetermined"] = float(1 - coded[rows].mean())
        return values | suffixed(self.headline(rows, coded), "strict")

    def by_cause(self, rows: Ints) -> dict[str, Floats]:
        truth, first = self.truth[rows], self.uniform_ranking.first[rows]
        counts = metrics.confusion(truth, first, self.cause_count)
        return {
            "ccc": metrics.ccc(truth, first == truth, self.cause_count),
            "sensitivity": metrics.sensitivity(truth, first == truth, self.cause_count),
            "specificity": metrics.specificity(counts),
            "ppv": metrics.ppv(counts),
        }

    def measure(self, rows: Ints, coded: Flags) -> Measurement:
        first, right = self.ranking.first[rows], self.ranking.ranks[rows] == 0
        tallies = {
            "confusion": metrics.confusion(self.truth[rows], first, self.cause_count),
            "assigned": np.bincount(first[coded[rows]], minlength=self.cause_count),
            "calibration": metrics.calibration_bins(self.ranking.confidence[rows], right),
        }
        return Measurement(self.overall(rows, coded), self.by_cause(rows), tallies)


def suffixed(values: dict[str, float], suffix: str) -> dict[str, float]:
    return {f"{name}_{suffix}": value for name, value in values.items()}


def broad_groups(causes: Sequence[str]) -> Ints | None:
    """Each cause's group, numbered as first met; None if grouping would change nothing.

    A cause without a known group is a group of its own.
    """
    numbers: dict[str, int] = {}
    groups = [
        numbers.setdefault(cause.group or cause.name, len(numbers))
        for cause in describe_all(causes)
    ]
    return np.array(groups) if 1 < len(numbers) < len(causes) else None


def pool_columns(probabilities: Floats, groups: Ints, combine: Callable[..., Floats]) -> Floats:
    """Deaths by groups, from deaths by causes. `groups` has each column's group, from 0."""
    pooled = np.zeros((len(probabilities), groups.max() + 1))
    for group in np.unique(groups):
        pooled[:, group] = combine(probabilities[:, groups == group], axis=1)
    return pooled


def rank_groups(
    truth: Ints, groups: Ints, probabilities: Floats, uniform: Floats, calibrated: bool
) -> RankedDeaths:
    """Rank the broad groups. Calibrated probabilities add up; other scores take the best cause."""
    of_columns = groups[: probabilities.shape[1]]
    if calibrated:
        # The mean over a group's causes turns a uniform prior on causes into one on groups.
        probabilities = pool_columns(probabilities, of_columns, np.sum)
        uniform = pool_columns(uniform, of_columns, np.mean)
    else:
        probabilities = pool_columns(probabilities, of_columns, np.max)
        uniform = pool_columns(uniform, of_columns, np.max)
    return RankedDeaths.of(groups[truth], int(groups.max()) + 1, probabilities, uniform)


def determined_fractions(fractions: Floats, cause_count: int) -> Floats:
    """Fractions without the undetermined share, padded with zeros. With none, all are equal."""
    shares = np.zeros(cause_count)
    shares[: len(fractions)] = fractions if fractions.any() else 1
    return normalise(shares)


def measure_fractions(
    truth: Ints, cause_count: int, fractions: Floats, groups: Ints | None
) -> Measurement:
    """Compare estimated fractions with those of the true causes, and in broad groups too."""
    true = metrics.csmf(truth, cause_count)
    estimated = determined_fractions(fractions, cause_count)
    values = {
        "csmf_accuracy": float(metrics.csmf_accuracy(true, estimated)),
        "cccsmf_accuracy": float(metrics.cccsmf_accuracy(true, estimated)),
        "csmf_error": float(metrics.csmf_error(true, estimated)),
    }
    if groups is not None:
        pooled = (np.bincount(groups, shares).astype(float) for shares in (true, estimated))
        values["csmf_accuracy_groups"] = float(metrics.csmf_accuracy(*pooled))
    return Measurement(values, {"true": true, "estimated": estimated}, {})
