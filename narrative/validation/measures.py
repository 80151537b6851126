"""Every metric of one test population, from scores that were computed once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from narrative.causes.matching import describe_all
from narrative.runtime.arrays import Flags, Floats, Ints, normalise
from narrative.validation import metrics

_UNRANKED = np.iinfo(np.int32).max


class Ranking(NamedTuple):
    """What the metrics need of each death's probabilities."""

    first: Ints
    confidence: Floats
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
class Judged:
    """Deaths ranked twice: under the protocol's prior, and under the uniform one for CCC."""

    truth: Ints
    size: int
    shown: Ranking
    even: Ranking

    @classmethod
    def of(cls, truth: Ints, size: int, shown: Floats, even: Floats) -> "Judged":
        return cls(truth, size, Ranking.of(truth, shown), Ranking.of(truth, even))

    def headline(self, rows: Ints, counted: Flags | None = None) -> dict[str, float]:
        """Accuracy, top-3 and mean CCC. A death that is not `counted` is a miss."""
        ranks, right = self.shown.ranks[rows], self.even.ranks[rows] == 0
        if counted is not None:
            ranks, right = np.where(counted[rows], ranks, _UNRANKED), right & counted[rows]
        return {
            "accuracy": metrics.top_k(ranks, 1),
            "top3": metrics.top_k(ranks, 3),
            "ccc": metrics.mean_ccc(self.truth[rows], right, self.size),
        }

    def partial_concordance(self, rows: Ints) -> dict[str, float]:
        return {f"pccc{k}": metrics.pccc(self.shown.ranks[rows], k, self.size) for k in (1, 3)}

    def by_cause(self, rows: Ints) -> dict[str, Floats]:
        truth, first = self.truth[rows], self.even.first[rows]
        counts = metrics.confusion(truth, first, self.size)
        return {
            "ccc": metrics.ccc(truth, first == truth, self.size),
            "sensitivity": metrics.sensitivity(truth, first == truth, self.size),
            "specificity": metrics.specificity(counts),
            "ppv": metrics.ppv(counts),
        }

    def tallies(self, rows: Ints, coded: Flags) -> dict[str, Any]:
        """Counts that are added over draws and splits."""
        first = self.shown.first[rows]
        right = self.shown.ranks[rows] == 0
        return {
            "confusion": metrics.confusion(self.truth[rows], first, self.size),
            "assigned": np.bincount(first[coded[rows]], minlength=self.size),
            "calibration": metrics.calibration_bins(self.shown.confidence[rows], right),
        }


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


def judge_groups(
    truth: Ints, groups: Ints, shown: Floats, even: Floats, calibrated: bool
) -> Judged:
    """Judge the broad groups. Calibrated probabilities add up; other scores take the best cause."""
    own = groups[: shown.shape[1]]
    members = [own == group for group in range(own.max() + 1)]

    def pooled(probabilities: Floats, how: Any) -> Floats:
        how = how if calibrated else np.max
        return np.column_stack([how(probabilities[:, member], axis=1) for member in members])

    # The mean over a group's causes turns a uniform prior on causes into one on groups.
    size = int(groups.max()) + 1
    return Judged.of(groups[truth], size, pooled(shown, np.sum), pooled(even, np.mean))


def determined_fractions(fractions: Floats, size: int) -> Floats:
    """Fractions without the undetermined share, padded to `size` causes. With none, all equal."""
    shares = np.zeros(size)
    shares[: len(fractions)] = fractions if fractions.any() else 1
    return normalise(shares)


def fraction_metrics(true: Floats, estimated: Floats) -> dict[str, float]:
    return {
        "csmf_accuracy": float(metrics.csmf_accuracy(true, estimated)),
        "cccsmf_accuracy": float(metrics.cccsmf_accuracy(true, estimated)),
        "csmf_error": float(metrics.csmf_error(true, estimated)),
    }
