"""What each WHO cause looks like. The files in data/ hold this, and a saved model holds a copy.

Each WHO code has a table with the fields of `Profile`. Its `share` may be given by module, and a
file's `[all.untaught]` applies to every cause in it. A textbook case has ten points of signs or
more. `conditions.py` has the language of the conditions. After the corpus or the reading of
narratives changes, refit the knowledge's reader with `python -m pipelines.build_reader`.
"""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent / "data"
_CHAPTERS = ("infections", "cancers", "chronic", "maternal", "newborns", "injuries")


@dataclass(frozen=True)
class Profile:
    """One cause in one module. Points are on the scale of log odds."""

    signs: dict[str, float]  # conditions, with the points that each gives
    share: float = 1.0  # its weight within a pooled cause, before any evidence
    explains: str = ""  # findings that give it no points, but are not held against it
    # Evidence that the training deaths lack, so that it counts on top of the trained model.
    untaught: dict[str, float] = field(default_factory=dict)


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / f"{name}.toml").read_text("utf-8"))


@cache
def read_profiles() -> dict[str, dict[str, Any]]:
    """Each WHO code's table, for `profile_in`."""
    profiles = {}
    for chapter in map(_read, _CHAPTERS):
        for_all = chapter.pop("all", {}).get("untaught", {})
        for code, table in chapter.items():
            profiles[code] = table | {"untaught": for_all | table.get("untaught", {})}
    return profiles


def profile_in(module: str, table: dict[str, Any]) -> Profile:
    share = table.get("share", 1.0)
    if isinstance(share, dict):
        share = share.get(module, 1.0)
    return Profile(**(table | {"share": share}))


@cache
def read_symptoms() -> dict[str, float]:
    """The points that a cause loses for each reported finding that it cannot explain."""
    groups = _read("symptoms").values()
    return {finding: group["points"] for group in groups for finding in group["findings"].split()}
