"""What one method scored on one split, as plain arrays that can be stored and read back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from narrative.runtime.arrays import Arrays
from narrative.validation.measures import Measurement

_ARRAY_FIELDS = ("metrics", "by_cause", "tallies", "resampled")


@dataclass(frozen=True)
class Result:
    method: str
    module: str
    split: str
    deaths: int  # in the test fold
    causes: list[str]  # the model's, then any that only the test fold has
    metrics: Arrays  # a value for each draw
    by_cause: Arrays  # draws by causes; always has "true" and "estimated" fractions
    tallies: Arrays  # summed over the draws; empty for a method that gives fractions only
    # Where the deaths were measured only as they are: metrics of resamples of them, for intervals.
    resampled: Arrays = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        method: str,
        module: str,
        split: str,
        deaths: int,
        causes: list[str],
        draws: Sequence[Measurement],
    ) -> "Result":
        metrics = stacked([draw.metrics for draw in draws])
        by_cause = stacked([draw.by_cause for draw in draws])
        tallies = stacked([draw.tallies for draw in draws])
        totals = {name: counts.sum(axis=0) for name, counts in tallies.items()}
        return cls(method, module, split, deaths, causes, metrics, by_cause, totals)


def stacked(draws: Sequence[dict[str, Any]]) -> Arrays:
    """One array for each name, with a row for each draw; NaN where a draw lacks the name."""
    names = dict.fromkeys(name for draw in draws for name in draw)
    return {name: np.array([draw.get(name, np.nan) for draw in draws]) for name in names}


def to_json(results: Sequence[Result]) -> str:
    return json.dumps([vars(result) for result in results], default=np.ndarray.tolist)


def from_json(text: str) -> list[Result]:
    def arrays(lists: dict[str, Any]) -> Arrays:
        return {name: np.array(values) for name, values in lists.items()}

    return [
        Result(**fields | {name: arrays(fields[name]) for name in _ARRAY_FIELDS})
        for fields in json.loads(text)
    ]
