"""One duration (or weight) from the unit that was chosen and the amounts that were entered."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrative.records.forms.questionnaire import FieldKind, Question, Questionnaire
from narrative.records.records import UNREADABLE
from narrative.runtime.arrays import Floats, Strings

# In days, with the month and year that WHO's forms calculate with; weights in grams.
SIZES = {
    "minutes": 1 / 1440,
    "hours": 1 / 24,
    "days": 1,
    "weeks": 7,
    "months": 30,
    "years": 365,
    "grams": 1,
    "kilograms": 1000,
}
_UNITS = list(SIZES)
_NO_UNIT = -1
Reasons = NDArray[np.int8]


class Cells(NamedTuple):
    """One column's answers for a block of deaths."""

    values: NDArray[Any]  # numbers, or the codes of choices
    unknown: Reasons  # as in `Records.unknown`


def add_up(form: Questionnaire, name: str, columns: Mapping[str, Cells]) -> tuple[Cells, Strings]:
    """The total `name` in its own unit, and in words as it was given, such as "3 months".

    `columns` holds those of its parts that the export has. The form's own calculation stands,
    unless it went wrong on a "don't know": it takes 99 hours for 4 days. Version 1.4.1 asks for no
    unit, and where it has several amounts the longest is taken.
    """
    total, size = form[name], len(next(iter(columns.values())).values)
    chosen, unknown = np.full(size, _NO_UNIT), np.zeros(size, np.int8)
    parts = [part for part in form.parts[name] if part.name in columns]
    for part in parts:
        if part.kind is FieldKind.UNIT:
            chosen = _chosen_units(part, columns[part.name].values)
            reasons = columns[part.name].unknown
            unknown = np.where(reasons == UNREADABLE, 0, reasons)

    per_unit = np.array([SIZES[unit] / SIZES[total.unit] for unit in _UNITS] + [np.nan])
    values, amounts, units = np.full(size, np.nan), np.full(size, np.nan), np.full(size, _NO_UNIT)
    for part in parts:
        if part.kind is FieldKind.UNIT:
            continue
        amount, reasons = columns[part.name]
        if np.isnan(amount).all() and not reasons.any():
            continue
        unit = np.full(size, _UNITS.index(part.unit)) if part.unit else chosen
        applies = (chosen == _NO_UNIT) | (chosen == unit)
        value = amount * per_unit[unit]
        longer = (chosen == _NO_UNIT) & (value > values)
        taken = applies & ~np.isnan(value) & (np.isnan(values) | longer)
        values[taken], amounts[taken], units[taken] = value[taken], amount[taken], unit[taken]
        unknown = np.where(applies & (unknown == 0), reasons, unknown)

    unknown[values > 0] = 0
    if total.kind is FieldKind.TOTAL and name in columns:
        calculated, reasons = columns[name]
        alone = np.isnan(values)
        amounts[alone], units[alone] = calculated[alone], _UNITS.index(total.unit)
        unknown = np.where(alone & (unknown == 0), reasons, unknown)
        values = np.where(np.isnan(calculated), values, calculated)
    values[unknown != 0] = amounts[unknown != 0] = np.nan
    return Cells(values, unknown), _in_words(amounts, units)


def _chosen_units(question: Question, codes: Strings) -> NDArray[np.int_]:
    units = {code: _UNITS.index(words.lower()) for code, words in question.codes}
    positions, distinct = pd.factorize(codes)
    return np.array([units.get(code, _NO_UNIT) for code in distinct], dtype=int)[positions]


def in_words(amount: float, unit: str) -> str:
    return f"{amount:g} {unit.removesuffix('s') if amount == 1 else unit}".strip()


def _in_words(amounts: Floats, units: NDArray[np.int_]) -> Strings:
    words = np.empty(len(amounts), dtype=object)
    words.fill("")
    given = ~np.isnan(amounts)
    for unit in np.unique(units[given]):
        rows = given & (units == unit)
        distinct, positions = np.unique(amounts[rows], return_inverse=True)
        texts = [in_words(amount, _UNITS[unit]) for amount in distinct]
        words[rows] = np.array(texts, dtype=object)[positions]
    return words
