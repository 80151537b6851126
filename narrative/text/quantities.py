"""Quantities as tokens: "cough for 3 weeks or more", "born preterm", "low birth weight"."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from narrative.runtime.arrays import Flags, Floats, Ints
from narrative.text.amounts import DAYS_IN_YEAR, Amounts, values
from narrative.text.background import NEWBORN_YEARS
from narrative.text.kinds import Kind
from narrative.text.layout import CLAUSE, EPISODE, SENTENCE, STATEMENT, Layout
from narrative.text.numbers import is_blood_pressure
from narrative.text.places import Places

MOTHER_YEARS = 12
SYMPTOM_REACH = 9  # words between a symptom and its duration
TEST_REACH = 6  # and between a test and its value
_WEEKS_IN_MONTH = 4.35


class Quantity(NamedTuple):
    """Every place where one token was found."""

    term: str
    starts: Ints
    ends: Ints
    telling: bool = True  # whether it says something about the death, whatever stands beside it


def quantity_terms(rules: dict[str, Any]) -> set[str]:
    """Every token that the rules can give."""
    tables = [*rules.get("bands", {}).values(), *(test["bands"] for test in rules.get("tests", []))]
    terms = {term for bands in tables for band in bands for term in band["terms"]}
    symptoms = rules.get("symptoms", {})
    return {term.format(symptom) for term in terms for symptom in symptoms}


def find_quantities(layout: Layout, amounts: Amounts, rules: dict[str, Any]) -> list[Quantity]:
    bands, found = rules["bands"], list(_test_values(layout, rules["tests"]))
    if not len(amounts.units):
        return found
    times = amounts.where(amounts.days > 0)
    is_gestation = _is_gestation(layout, times)
    gestations, times = times.where(is_gestation), times.where(~is_gestation)
    is_age = layout.is_a(times.ends, Kind.AGE) | layout.near(times.starts, Kind.AGE, 2, 0, CLAUSE)
    return [
        *_pregnancy(layout, gestations, bands),
        *_birth_weights(layout, amounts, bands["birth_weight"]),
        *_onsets(layout, times, is_age, bands),
        *_durations(layout, times.where(~is_age), rules),
        *found,
    ]


def _banded(
    bands: list[dict[str, Any]], sizes: Floats, starts: Ints, ends: Ints, symptom: str = ""
) -> Iterator[Quantity]:
    if not len(sizes):
        return
    for band in bands:
        inside = (sizes >= band["from"]) & (sizes < band["below"])
        if inside.any():
            for term in band["terms"]:
                telling = band.get("telling", True)
                yield Quantity(term.format(symptom), starts[inside], ends[inside], telling)


def _weeks(times: Amounts) -> Floats:
    in_months = times.days >= 28 * times.counts
    return np.where(in_months, times.counts * _WEEKS_IN_MONTH, times.days / 7)


def _is_gestation(layout: Layout, times: Amounts) -> Flags:
    """Weeks or months that stand by a word for pregnancy or birth, and are not "ago" or "old"."""
    in_weeks_or_months = (times.days >= 7 * times.counts) & (times.days <= 31 * times.counts)
    counted_from = layout.is_a(times.ends, Kind.AGO | Kind.SUBORDINATE | Kind.TURN)
    pregnant = layout.near(times.units, Kind.PREGNANCY, 4, 3, CLAUSE)
    born = layout.near(times.units, Kind.BIRTH, 5, 4, EPISODE) & ~layout.is_a(times.ends, Kind.AGE)
    born &= ~layout.is_word(times.starts - 1, "for") & (layout.ages(times.units) < MOTHER_YEARS)
    # No newborn's own illness lasts for months.
    newborn = (layout.ages(times.units) < NEWBORN_YEARS) & (_weeks(times) >= 24)
    newborn &= layout.near(times.units, Kind.BIRTH | Kind.KIN, 12, 12, SENTENCE)
    is_long = _weeks(times) >= 20
    told = ((pregnant | (born & is_long)) & ~counted_from) | newborn
    return in_weeks_or_months & (_weeks(times) <= 46) & told


def _pregnancy(layout: Layout, times: Amounts, bands: dict[str, Any]) -> Iterator[Quantity]:
    is_mother = layout.ages(times.units) >= MOTHER_YEARS
    mothers = times.where(is_mother)
    yield from _banded(bands["pregnancy"], _weeks(mothers), mothers.starts, mothers.ends)
    # "A fever in the seventh month of pregnancy" says nothing of when the child was born.
    born = layout.places(Kind.BIRTH)
    born = born.where(~layout.is_a(born.at, Kind.PREGNANCY))
    at_birth = born.within(*layout.around(times.units, SENTENCE))
    at_birth |= ~layout.near(times.units, Kind.PREGNANCY | Kind.SYMPTOM, 8, 8, SENTENCE)
    births = times.where(~is_mother & at_birth)
    yield from _banded(bands["gestation"], _weeks(births), births.starts, births.ends)


def _birth_weights(
    layout: Layout, amounts: Amounts, bands: list[dict[str, Any]]
) -> Iterator[Quantity]:
    weights = amounts.where(amounts.kilograms > 0)
    ages = layout.ages(weights.units)
    at_birth = layout.near(weights.units, Kind.BIRTH, 12, 6, SENTENCE) & ~(ages >= MOTHER_YEARS)
    weights = weights.where(at_birth | (ages < NEWBORN_YEARS))
    yield from _banded(bands, weights.kilograms, weights.starts, weights.ends)


def _onsets(
    layout: Layout, times: Amounts, is_age: Flags, bands: dict[str, Any]
) -> Iterator[Quantity]:
    """The age at which a symptom began: "on day ten", "three days after birth", "since age 5"."""
    ages = layout.ages(times.units)
    dated = is_age | layout.is_word(times.starts - 1, "on")
    dated |= layout.is_word(times.starts - 2, "on") & ~layout.is_a(times.starts - 1, Kind.END)
    dated |= layout.is_word(times.ends, "after") & layout.near(
        times.ends, Kind.BIRTH, 0, 3, EPISODE
    )
    dated |= layout.is_word(times.starts - 1, "after")
    starts, ends = layout.around(times.units, SENTENCE)
    with_symptom = layout.affirmed(Kind.SYMPTOM | Kind.ILL).within(starts, ends)
    of_death = layout.near(times.units, Kind.DEATH, 5, 4, CLAUSE)
    newborns = times.where(dated & with_symptom & ~of_death & (ages < NEWBORN_YEARS))
    yield from _banded(bands["newborn_onset"], newborns.days, newborns.starts, newborns.ends)
    since = layout.near(times.starts, Kind.SINCE, 5, 0, SENTENCE)
    older = times.where(is_age & since & (ages >= MOTHER_YEARS))
    yield from _banded(bands["onset"], older.days / DAYS_IN_YEAR, older.starts, older.ends)


def _durations(layout: Layout, times: Amounts, rules: dict[str, Any]) -> Iterator[Quantity]:
    """Each duration by itself, and again with each symptom to which it is the nearest."""
    bands, names = rules["bands"], list(rules["symptoms"])
    yield from _banded(bands["duration"], times.days, times.starts, times.ends)
    if not len(times.units):
        return
    at = layout.affirmed(Kind.SYMPTOM | Kind.ILL | Kind.BIRTH).at
    at = at[~layout.is_a(at - 1, Kind.SUBORDINATE)]  # "three days before labour" is not its length
    nearest, tied = _nearest(layout, at, Places(times.units, len(layout)))
    at, nearest = at[tied], nearest[tied]
    symptoms = layout.look_up(at, "symptoms", lambda: list(rules["symptoms"].values()))
    for number in np.unique(symptoms[symptoms >= 0]).tolist():
        rows = np.unique(times.units.searchsorted(nearest[symptoms == number]))
        name = names[number]
        table = bands.get(name, bands["symptom"])
        yield from _banded(table, times.days[rows], times.starts[rows], times.ends[rows], name)


def _nearest(layout: Layout, symptoms: Ints, units: Places) -> tuple[Ints, Flags]:
    """The duration of each symptom: one in its own clause, else the next, else the last."""
    before, after = units.previous(symptoms), units.next(symptoms)
    starts, ends = layout.around(symptoms, EPISODE | Kind.CONTRAST)
    reaches_back = before >= np.maximum(starts, symptoms - SYMPTOM_REACH)
    reaches_on = after < np.minimum(ends, symptoms + SYMPTOM_REACH)
    clause_starts, clause_ends = layout.around(symptoms, CLAUSE)
    # In "fever for 2 days and cough for a month" the cough has its own.
    goes_back = reaches_back & (~reaches_on | ((before >= clause_starts) & (after >= clause_ends)))
    return np.where(goes_back, before, after), reaches_back | reaches_on


def _test_values(layout: Layout, tests: list[dict[str, Any]]) -> Iterator[Quantity]:
    """A number belongs to the last test named before it, unless it has a unit of time."""
    at = layout.places(Kind.NUMBER).at
    if not len(at):
        return
    at = at[(values(layout, at) > 0) & ~layout.is_a(at + 1, Kind.UNIT)]
    at = at[~layout.is_a(at - 1, Kind.UNIT | Kind.AGE)]
    distinct, rows = np.unique(layout.stream.ids[at], return_inverse=True)
    written = [layout.symbols.words[symbol] for symbol in distinct.tolist()]
    is_pressure = np.array([is_blood_pressure(digits) for digits in written], dtype=bool)[rows]
    in_digits = np.array([digits[0].isdigit() for digits in written], dtype=bool)[rows]

    named = layout.places(Kind.MEASURE).previous(at)
    starts, _ = layout.around(at, STATEMENT & ~Kind.COMMA)
    close = (named >= np.maximum(starts, at - TEST_REACH)) & in_digits
    close &= ~layout.places(Kind.NUMBER).within(named + 1, at)
    which = np.full(len(at), -1)
    which[close] = layout.look_up(named[close], "tests", lambda: [test["words"] for test in tests])
    which[is_pressure] = next(
        row for row, test in enumerate(tests) if "bp" in test["words"].split()
    )
    for number in np.unique(which[which >= 0]).tolist():
        found = at[which == number]
        yield from _banded(tests[number]["bands"], values(layout, found), found, found + 1)
