"""Numbers with their units: "3 weeks", "twenty five days", "1.1 kg", "siku tatu", "for years"."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from narrative.runtime.arrays import Flags, Floats, Ints
from narrative.text.kinds import Kind
from narrative.text.layout import Layout

DAYS_IN_YEAR = 365
_BETWEEN = ("more", "whole", "full", "a", "an", "of")  # "two more days", "half an hour"


@dataclass(frozen=True)
class Amounts:
    """One row for each unit that has a number."""

    starts: Ints  # of the number and the unit together
    ends: Ints
    units: Ints  # the position of the unit
    counts: Floats  # the number
    days: Floats  # NaN unless it is a time
    kilograms: Floats  # NaN unless it is a weight

    def where(self, kept: Flags) -> "Amounts":
        return Amounts(*(column[kept] for column in vars(self).values()))


def find_amounts(layout: Layout, units: dict[str, Any]) -> Amounts:
    at = layout.places(Kind.UNIT).at
    if not len(at):
        return Amounts(at, at, at, *np.zeros((3, 0)))
    before = at - 1
    for word in _BETWEEN:
        before[layout.is_word(before, word) & layout.is_a(before - 1, Kind.NUMBER)] -= 1
    leads = layout.is_a(before, Kind.NUMBER)
    # The number follows in "day ten" and in Swahili, unless it has a unit of its own.
    follows = ~leads & layout.is_a(at + 1, Kind.NUMBER)
    follows &= ~layout.is_a(at + 2, Kind.UNIT) | layout.is_a(at + 3, Kind.NUMBER)
    some = ~leads & ~follows & layout.is_a(at + 1, Kind.AGO) & layout.is_word(at, "years")
    implied = ~leads & ~follows & (_is_one(layout, at) | some)

    first, last = np.where(leads, before, at + 1), np.where(leads, before, at + 1)
    first[leads] = _compound(layout, first[leads], -1)
    last[follows] = _compound(layout, last[follows], 1)
    counts = values(layout, last) + np.where(first < last, values(layout, first), 0)
    counts[implied] = 1
    counts[some] = 3  # "years ago"
    starts = np.where(leads, first, at)
    ends = np.where(follows, last, at) + 1

    days = counts * _sizes(layout, at, "days", units)
    kilograms = counts * _sizes(layout, at, "kilograms", units)
    # A thousands mark and a decimal mark look alike: "1.200 g" and "1,200 kg" are both 1.2 kg.
    kilograms[kilograms < 0.01] *= 1000
    kilograms[kilograms > 400] /= 1000
    amounts = Amounts(starts, ends, at, counts, days, kilograms)
    return amounts.where((leads | follows | implied) & (counts > 0))


def _sizes(layout: Layout, at: Ints, measure: str, units: dict[str, Any]) -> Floats:
    """How many days or kilograms each unit is; NaN for one of the other measure."""
    sizes = units.get(measure, {})
    return np.array([*sizes.values(), np.nan])[layout.look_up(at, measure, lambda: list(sizes))]


def values(layout: Layout, positions: Ints) -> Floats:
    return layout.symbols.values[layout.stream.ids.take(positions, mode="clip")]


def _is_one(layout: Layout, units: Ints) -> Flags:
    """Whether the number is one, as in "for a week" and "for years" but not "twice a day"."""
    article = layout.is_word(units - 1, "a") | layout.is_word(units - 1, "an")
    rate = layout.is_a(units - 3, Kind.NUMBER) & ~layout.is_a(units - 2, Kind.END)
    rate |= layout.is_a(units - 2, Kind.NUMBER)
    rate |= layout.is_word(units - 2, "twice") | layout.is_word(units - 2, "once")
    return (article & ~rate) | layout.is_word(units - 1, "for")


def _compound(layout: Layout, numbers: Ints, direction: int) -> Ints:
    """The far word of "twenty five", "ten and two" or "two and a half"; else the number itself."""
    other = numbers + direction
    for word in ("a", "and")[::-direction]:
        other[layout.is_word(other, word)] += direction
    larger, smaller = (
        values(layout, np.minimum(numbers, other)),
        values(layout, np.maximum(numbers, other)),
    )
    tens = (larger % 10 == 0) & (larger < 100) & (smaller < 10)
    return np.where(tens | ((smaller == 0.5) & (larger >= 1)), other, numbers)
