"""Which method is best, and by how much."""

from collections.abc import Mapping
from typing import Any, NamedTuple

Summaries = Mapping[str, Mapping[str, Any]]  # one module's entries of metrics.json, by method


class Lead(NamedTuple):
    metric: str
    best: str
    score: float
    runner_up: str
    runner_up_score: float


def best_first(summaries: Summaries, accuracy: str = "accuracy") -> list[str]:
    """The methods by falling `accuracy`, a metric's key, and then by falling CSMF accuracy."""

    def scores(method: str) -> list[float]:
        values = (summaries[method].get(metric) for metric in (accuracy, "csmf_accuracy"))
        return [-1 if value is None else value for value in values]

    return sorted(summaries, key=scores, reverse=True)


def leads(summaries: Summaries, accuracy: str = "accuracy") -> list[Lead]:
    """The leader on single deaths, and that on fractions, where two methods have a score."""
    found = []
    for metric in (accuracy, "csmf_accuracy"):
        scores = {
            method: summary[metric]
            for method, summary in summaries.items()
            if summary.get(metric) is not None
        }
        if len(scores) > 1:
            best, runner_up, *_ = sorted(scores, key=scores.__getitem__, reverse=True)
            found.append(Lead(metric, best, scores[best], runner_up, scores[runner_up]))
    return found
