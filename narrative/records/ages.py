"""The age at death, from the cells that give it: in parts, with a unit, or as a band."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from narrative.records import values
from narrative.records.plan import Age, AgeSource, Plan
from narrative.records.records import ADULT_FROM_YEARS, NEONATE_BELOW_YEARS
from narrative.records.table import Block
from narrative.runtime.arrays import Flags, Floats, Ints, Strings, strings

OLDEST = 130
# How many of each unit make a year, from the longest unit to the shortest.
PER_YEAR = {"y": 1, "m": 12, "w": 365.25 / 7, "d": 365.25, "h": 8766, "min": 525_960}
_UNIT_WORDS = {
    "y": "y yr yrs year years an ans année années annee annees año años ano anos mwaka miaka",
    "m": "m mo mos mth mths mon month months mois mes mês meses mwezi miezi",
    "w": "w wk wks week weeks semaine semaines semana semanas wiki",
    "d": "d day days j jour jours día días dia dias siku",
    "h": "h hr hrs hour hours heure heures hora horas saa",
    "min": "min mins minute minutes minuto minutos dakika",
}
UNITS = {word: unit for unit, words in _UNIT_WORDS.items() for word in words.split()}
_UNKNOWN_CODES = (888, 998, 999, 8888, 9999)
_REMEMBERED = 50_000  # ages, from one block of a table to the next
_AN_AGE = "an age (a number, or blank or 999 if unknown)"
_PART = r"([\d.,]+) ?([^\W\d]+)"
_PARTS = re.compile(rf"({_PART}(,| and)? ?)+(old)?")
_UNDER_ONE = re.compile(r"(<|under|less than) ?(1|one) ?(y|yr|year)?|infants?")
_BAND = re.compile(
    r"(?P<under><|under )? ?(?:>=?|≥|over )? ?(?P<low>\d+) ?(?P<low_unit>[^\W\d]+)??"
    r"(?: ?(?:-|\u2013|to) ?(?P<high>\d+))? ?\+? ?(?P<unit>[^\W\d]+)?(?: ?\+| and over)?"
)


class Ages(NamedTuple):
    """The fields of `Age`, for a block of deaths."""

    years: Floats
    infants: Flags
    modules: Strings
    band_starts: Floats


def read_ages(plan: Plan, block: Block) -> Ages:
    """Each death's age, from the first source that gives it exactly."""
    years, infants = np.full(len(block), np.nan), np.zeros(len(block), dtype=bool)
    modules, band_starts = strings(len(block)), np.full(len(block), np.nan)
    for source in plan.ages:
        rows = np.flatnonzero(np.isnan(years))
        if source.places and len(rows):
            found = _read_source(plan, block, source, rows)
            years[rows] = found.years
            infants[rows] |= found.infants
            modules[rows] = np.where(modules[rows] == "", found.modules, modules[rows])
            band_starts[rows] = np.fmin(band_starts[rows], found.band_starts)
    exact = ~np.isnan(years)
    infants[exact], modules[exact], band_starts[exact] = False, "", np.nan
    return Ages(years, infants, modules, band_starts)


def _read_source(plan: Plan, block: Block, source: AgeSource, rows: Ints) -> Ages:
    """Each distinct combination of cells is parsed once."""
    columns = [block.column(place).take(rows) for place in source.places]
    codes = np.zeros(len(rows), dtype=np.int64)
    for column in columns:
        codes = pd.factorize(codes * len(rows) + column.dictionary_encode().indices.to_numpy())[0]
    firsts = np.unique(codes, return_index=True)[1]
    distinct = zip(*(column.take(firsts).to_pylist() for column in columns), strict=True)
    found = []
    for first, cells in zip(firsts.tolist(), distinct, strict=True):
        try:
            found.append(source.parse(*cells))
        except ValueError as expected:
            if not source.lenient:
                line = block.lines[rows[first]]
                raise plan.table.bad_cell(line, source.places, expected) from None
            found.append(Age())
    years, infants, modules, starts = map(np.array, zip(*found, strict=True))
    return Ages(years[codes], infants[codes], modules.astype(object)[codes], starts[codes])


def group(
    plan: Plan, units: Mapping[str, str], unknown: tuple[int, ...] = (), lenient: bool = False
) -> AgeSource:
    """One age, from those of the named columns that the table has.

    `units` gives each column's unit, a key of `PER_YEAR`. `unknown` holds the form's codes for
    "don't know" in columns other than years. If `lenient`, nonsense counts as unknown.
    """
    found = {place: unit for name, unit in units.items() if (place := plan.find(name)) is not None}
    parse = partial(_in_parts, tuple(found.values()), unknown)
    return AgeSource(tuple(found), lru_cache(_REMEMBERED)(parse), lenient)


def _in_parts(units: tuple[str, ...], unknown: tuple[int, ...], *cells: str) -> Age:
    amounts: dict[str, float] = {}
    for unit, cell in zip(units, cells, strict=True):
        amounts |= _amounts(cell, unit)
    for unit, amount in amounts.items():
        if unit != "y" and amount in unknown:
            amounts[unit] = math.nan
    return _combined(_without_nines(amounts))


def with_unit(cell: str, unit_cell: str) -> Age:
    """An age whose unit stands in a column of its own. Without a unit it is in years."""
    word = values.fold(unit_cell).replace("(s)", "")
    amounts = _amounts(cell, UNITS.get(word, "y"))
    if word in UNITS or word in values.BLANK or not amounts:
        return _combined(amounts)
    if word in values.MISSING:
        return Age()
    raise ValueError("an age with its unit in words (years, months, weeks, days or hours)")


def band(cell: str) -> Age:
    """The module that an age group gives: "child", "15-49", "65+", "0-27 days" or "<1"."""
    code = values.fold(cell)
    if _UNDER_ONE.fullmatch(code):
        return Age(infant=True)
    if code.startswith("stillb"):
        return Age(module="neonate")
    match = _BAND.fullmatch(code)
    if not match:
        return Age(module=values.module(cell))
    unit = UNITS.get(match["unit"] or match["low_unit"] or "y")
    if unit is None or (code.isdigit() and code != "0"):  # a bare number may be the group's code
        raise ValueError("an age group (such as neonate, child, adult, 1-4, 65+ or 0-27 days)")
    low = int(match["low"]) / PER_YEAR[UNITS.get(match["low_unit"], unit)]
    high = int(match["high"]) / PER_YEAR[unit] if match["high"] else low
    if match["under"]:
        low = 0
    if low == 0 and high <= 1 and (unit == "y" or high > 1 / 12):
        return Age(infant=True)
    middle = (low + high) / 2
    if middle < NEONATE_BELOW_YEARS:
        return Age(module="neonate")
    return Age(module="child" if middle < ADULT_FROM_YEARS else "adult")


def _amounts(cell: str, unit: str) -> dict[str, float]:
    """The amount of each unit in a number of `unit`, or in text such as "1 year 6 months"."""
    code = values.fold(cell)
    if _UNDER_ONE.fullmatch(code):
        return {unit if code.endswith("1") else "y": 0}
    parts = {unit: code.removesuffix("+")}
    if len(code) < 40 and _PARTS.fullmatch(code):
        spelled = re.findall(_PART, code)
        if all(word in UNITS for _, word in spelled):
            parts = {UNITS[word]: number for number, word in spelled}
    try:
        amounts = {u: values.number(text, whole=u in ("d", "h")) for u, text in parts.items()}
    except ValueError:
        raise ValueError(_AN_AGE) from None
    return {u: amount for u, amount in amounts.items() if amount >= 0}


def _without_nines(amounts: dict[str, float]) -> dict[str, float]:
    """Alone, 99 days is an age. Beside other parts, 99 is "don't know" unless they bear it out."""
    kept = dict(amounts)
    for unit, amount in amounts.items():
        others = {u: a for u, a in amounts.items() if u != unit and (a > 0 or unit == "m")}
        if amount == 99 and unit != "y" and others:
            gaps = [
                abs(a / PER_YEAR[u] - 99 / PER_YEAR[unit]) * min(PER_YEAR[u], PER_YEAR[unit])
                for u, a in others.items()
            ]
            if not any(gap <= 1 for gap in gaps):
                del kept[unit]
    return kept


def _is_unknown(amount: float, unit: str) -> bool:
    if math.isnan(amount) or amount in (999, 9999):
        return True
    return amount in _UNKNOWN_CODES and amount / PER_YEAR[unit] > OLDEST


def at_least(completed: float, exact: float) -> float:
    """A fifth birthday can come after 1,826 days, which fall just short of five mean years."""
    return completed if 0 < completed - exact < 1 / PER_YEAR["d"] else exact


def _combined(amounts: dict[str, float]) -> Age:
    """One age from its parts.

    A shorter unit either adds to the longer ones (1 year, 6 months) or gives the same age again,
    more exactly (1 year, 18 months).
    """
    units = [unit for unit in PER_YEAR if not _is_unknown(amounts.get(unit, math.nan), unit)]
    if not units:
        return Age()
    years, longer = amounts[units[0]] / PER_YEAR[units[0]], units[0]
    for unit in units[1:]:
        part, step = amounts[unit] / PER_YEAR[unit], 1 / PER_YEAR[longer]
        complete = amounts[longer] % 1 != 0  # 1.5 years leaves nothing to add
        fills_a_step = part >= 0.98 * step  # 30 days are a month, and 365 a year
        if years == 0:
            years = part
        elif part > 0 and abs(part - years) <= step and (fills_a_step or complete):
            years = at_least(years, part)
        elif part > 1.02 * step:
            raise ValueError("one age: the parts neither add up nor agree")
        elif not complete:
            years += part
        longer = unit
    if years > OLDEST:
        raise ValueError(f"a possible age (up to {OLDEST} years, or blank or 999 if unknown)")
    if years == 0 and longer == "y":
        return Age(infant=True)
    if years == 0 and longer in ("m", "w"):
        return Age(infant=True, module="neonate")
    return Age(years)
