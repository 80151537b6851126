"""Bands of age, each known by the age at which it starts."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from narrative.records.records import ADULT_FROM_YEARS, Records
from narrative.runtime.arrays import Floats
from narrative.runtime.errors import InputError, option

UNKNOWN = "unknown"
INFANTS = "under 1"  # of unknown age, where the bands divide the first year
MOST_BANDS = 40
_A_YEAR = {"days": 365.25, "months": 12, "years": 1}
_ROUNDING = 1e-5  # years: an age of exactly 28 days must not fall short of that start
_TYPED = re.compile(r"(\d{1,3})\s*(?:[-\u2013]\s*\d+|\+)?\s*(d|days?|m|months?|y|years?)?\s*\+?")


class Start(NamedTuple):
    number: int
    unit: str = "years"

    @property
    def years(self) -> float:
        return self.number / _A_YEAR[self.unit]

    def __str__(self) -> str:
        return f"{self.number} {self.unit.removesuffix('s') if self.number == 1 else self.unit}"


Bands = tuple[Start, ...]
_BIRTH, _NOT_NEWBORN = Start(0), Start(28, "days")
STANDARD: Bands = (_BIRTH, _NOT_NEWBORN, *map(Start, (1, 5, 15, 50, 65)))
BROAD: Bands = (_BIRTH, Start(5), Start(15))
FIVE_YEAR: Bands = (_BIRTH, _NOT_NEWBORN, Start(1), *map(Start, range(5, 85, 5)))
_NAMED = {"standard": STANDARD, "broad": BROAD, "five-year": FIVE_YEAR}


def parse_bands(ages: str | Sequence[int | str]) -> Bands:
    """The bands of a name, or of starts such as "0, 28d, 6m, 1, 5". The first starts at birth."""
    if isinstance(ages, str) and ages.strip().casefold() in _NAMED:
        return _NAMED[ages.strip().casefold()]
    typed = re.split("[,;]", ages.strip(" ,;")) if isinstance(ages, str) else list(map(str, ages))
    starts = [_parse_start(text) for text in typed]
    bands = (_BIRTH, *(start for start in starts if start.number))
    rising = all(first.years < second.years for first, second in pairwise(starts))
    if not rising or not 1 < len(bands) <= MOST_BANDS:
        raise InputError(
            f"Give {option('ages')} the starts of 2 to {MOST_BANDS} bands in rising order, such as "
            "0,28d,1,5,15,60."
        )
    return bands


def _parse_start(text: str) -> Start:
    found = _TYPED.fullmatch(text.strip().casefold())
    if not found:
        raise InputError(
            f"'{text.strip()}' is not an age. Give {option('ages')} one of {', '.join(_NAMED)}, or "
            "the start of each band in years, months or days, such as 0,28d,6m,1,5,15,60."
        )
    unit = next(unit for unit in _A_YEAR if unit.startswith(found[2] or "y"))
    return Start(int(found[1]), unit)


def band_names(bands: Bands) -> list[str]:
    last = bands[-1]
    return [*(_name(start, end) for start, end in pairwise(bands)), f"{last.number}+ {last.unit}"]


def _name(start: Start, end: Start) -> str:
    if start == _BIRTH and end.years == 1:
        return INFANTS
    if start == _NOT_NEWBORN and end.unit != "days":
        start = Start(1, "months")
    if start.unit == "months" and end.unit == "years":
        end = Start(12 * end.number, "months")
    if start != _BIRTH and (start.unit != end.unit or start == end):
        return f"{start} to under {end}"
    if end.number - start.number == 1:
        return str(Start(start.number, end.unit))
    return f"{start.number}-{end.number - 1} {end.unit}"


def age_bands(records: Records, bands: Bands = STANDARD) -> pd.Categorical:
    """Each death's band. One whose age is known only roughly has the band that holds all of it."""
    names, starts = band_names(bands), np.array([start.years for start in bands])
    youngest, oldest = _age_limits(records)
    first = np.searchsorted(starts, youngest + _ROUNDING, side="right") - 1
    last = np.searchsorted(starts, oldest + _ROUNDING, side="right") - 1
    found = np.array(names, dtype=object)[first]
    found[first != last] = np.where(oldest[first != last] < 1, INFANTS, UNKNOWN)
    infancy = np.count_nonzero(starts < 1)
    order = dict.fromkeys([*names[:infancy], INFANTS, *names[infancy:], UNKNOWN])
    return pd.Categorical(found, categories=list(order))


def _age_limits(records: Records) -> tuple[Floats, Floats]:
    """The youngest and the oldest that each death can have been."""
    modules, newborn = records.modules, _NOT_NEWBORN.years
    youngest = np.select([modules == "child", modules == "adult"], [newborn, ADULT_FROM_YEARS], 0)
    limits = [modules == "neonate", records.infants, modules == "child"]
    under = np.select(limits, [newborn, 1, ADULT_FROM_YEARS], np.inf)

    # A table that gives only bands, as openVA's do, has the standard ones.
    banded, ends = ~np.isnan(records.band_starts), [start.years for start in STANDARD[1:]]
    youngest[banded] = records.band_starts[banded]
    following = np.searchsorted(ends, youngest[banded] + _ROUNDING, side="right")
    under[banded] = np.array([*ends, np.inf])[following]

    exact, ages = ~np.isnan(records.ages), records.ages
    return np.where(exact, ages, youngest), np.where(exact, ages, under - 2 * _ROUNDING)
