"""What one method scored on one split, as plain arrays that can be stored and read back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from narrative.runtime.arrays import Arrays

_GROUPS = ("metrics", "by_cause", "tallies")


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
        Result(**fields | {group: arrays(fields[group]) for group in _GROUPS})
        for fields in json.loads(text)
    ]
