"""The built-in cause lists. Each is a file in data/, read when it is first needed."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from narrative.causes.cause import Cause, pooled
from narrative.runtime.errors import InputError, suggestion

LISTS = ("phmrc", "who", "interva5", "interva4")  # a name in several is read as the first's
_DATA = Path(__file__).parent / "data"


@dataclass(frozen=True)
class CauseList:
    """Causes in a fixed order. `causes[key]` finds one by its name, or else by its WHO code."""

    name: str
    causes: tuple[Cause, ...]

    def __iter__(self) -> Iterator[Cause]:
        return iter(self.causes)

    def __len__(self) -> int:
        return len(self.causes)

    def __getitem__(self, key: str) -> Cause:
        for cause in self.causes:
            if key and key in (cause.name, cause.who_code):
                return cause
        raise KeyError(key)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(cause.name for cause in self.causes)

    def of_module(self, module: str) -> "CauseList":
        """The causes that the list uses for "adult", "child" or "neonate"."""
        return CauseList(self.name, tuple(cause for cause in self if cause.used_in(module)))


@cache
def cause_list(name: str) -> CauseList:
    """The built-in list "who", "phmrc", "interva4" or "interva5"."""
    if name not in LISTS:
        raise InputError(f"There is no cause list '{name}'. {suggestion(name, LISTS)}")
    return CauseList(name, read_causes(name))


def read_causes(name: str) -> tuple[Cause, ...]:
    """The causes of a data file, after any that it takes from the list that it is `based_on`."""
    tables = tomllib.loads((_DATA / f"{name}.toml").read_text("utf-8"))
    causes = []
    if "based_on" in tables:
        left_out = tables.pop("without")
        causes = [c for c in cause_list(tables.pop("based_on")) if c.name not in left_out]
    for title, facts in tables.items():
        if "who_codes" not in facts:
            facts["who_codes"] = [facts["who_code"]]
        for key in facts.keys() & {"strong_cues", "weak_cues"}:
            facts[key] = facts[key].split()
        defaults = {"born": "alive"} if name == "who" else _facts_from_who(facts["who_codes"])
        causes.append(Cause.from_json(defaults | facts | {"name": title}))
    return tuple(causes)


def _facts_from_who(who_codes: list[str]) -> dict[str, Any]:
    return pooled("", [cause_list("who")[code] for code in who_codes]).to_json()
