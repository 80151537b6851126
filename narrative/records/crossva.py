"""Deaths of a WHO 2016 export to InterVA-5's indicators, by pyCrossVA's mapping tables.

The tables are applied to the answers as the reader normalised them. Sex and age come from
`Records`, and `data/forms/interva5-mends.tsv` replaces the rules of the indicators that it names.
docs/interva-insilicova.md lists these departures.
"""

import csv
import operator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from narrative.records.forms.questionnaire import data_rows
from narrative.records.records import Records
from narrative.runtime.arrays import Flags, Floats, Strings
from narrative.runtime.downloads import MAPPING_141, MAPPING_151, fetch
from narrative.runtime.errors import InputError, listing

# A questionnaire that lacks more of the mapping's questions than this is another instrument.
MOST_ABSENT = 0.25
_YEAR = 365.25
_AGE_BANDS = {  # in days: from the first, and under the second
    "i022a": (65 * _YEAR, np.inf),
    "i022b": (50 * _YEAR, 65 * _YEAR),
    "i022c": (15 * _YEAR, 50 * _YEAR),
    "i022d": (5 * _YEAR, 15 * _YEAR),
    "i022e": (_YEAR, 5 * _YEAR),
    "i022f": (28, _YEAR),
    "i022g": (0, 28),
    "i022h": (0, 1),
    "i022i": (1, 2),
    "i022j": (2, 7),
    "i022k": (7, 28),
}
_WOMENS_BANDS = {
    "i022l": (12 * _YEAR, 20 * _YEAR),
    "i022m": (20 * _YEAR, 35 * _YEAR),
    "i022n": (35 * _YEAR, 50 * _YEAR),
}


class IndicatorRule(NamedTuple):
    """One way for an indicator to be yes."""

    indicator: str
    source: str  # a question
    relationship: str  # eq, gt, ge, lt, le, between (with both ends) or from (without the upper)
    condition: str
    prerequisite: str = ""  # an earlier indicator, which must be yes too


@cache
def _rules(path: Path) -> dict[str, list[IndicatorRule]]:
    """Each indicator's rules, in the order of the published table."""
    fields = ("New Column Name", "Source Column ID", "Relationship", "Condition", "Prerequisite")
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        published = [
            IndicatorRule(*(row[field] for field in fields)) for row in csv.DictReader(file)
        ]
    mends = [IndicatorRule(**row) for row in data_rows("forms/interva5-mends")]
    mended = {rule.indicator for rule in mends}
    rules: dict[str, list[IndicatorRule]] = {rule.indicator: [] for rule in published}
    for rule in (*(rule for rule in published if rule.indicator not in mended), *mends):
        rules[rule.indicator].append(rule)
    return rules


def who_indicators(records: Records, nearby: Path | None = None) -> pd.DataFrame:
    """The indicators (1, 0, NaN). The mapping table is looked for in `nearby` before the cache."""
    table = MAPPING_141 if records.layout == "who2016-v141" else MAPPING_151
    rules, indicators = _rules(fetch(table, nearby=nearby)), _sex_and_age(records)
    tables = (records.form, records.choices, records.quantities, records.answers)
    answers = {
        name.lower(): column.to_numpy() for table in tables for name, column in table.items()
    }
    asked = {name: found for name, found in rules.items() if name not in indicators}
    sources = list(dict.fromkeys(rule.source for found in asked.values() for rule in found))
    absent = [source for source in sources if source.lower() not in answers]
    if len(absent) > MOST_ABSENT * len(sources):
        raise InputError(
            f"This export lacks {len(absent)} of the {len(sources)} WHO 2016 questions that the "
            f"indicators are made from ({listing(absent, 5)}). Export every field of the form."
        )

    unknown = np.full(len(records), np.nan)
    for name, found in asked.items():
        indicators[name] = unknown
        for rule in found:
            column = answers.get(rule.source.lower())
            met = unknown if column is None else _test(column, rule)
            if rule.prerequisite:
                met = _both(met, indicators[rule.prerequisite])
            indicators[name] = np.fmax(indicators[name], met)
    return pd.DataFrame({name: indicators[name] for name in rules}, dtype=np.float32)


def _sex_and_age(records: Records) -> dict[str, Floats]:
    days = np.round(records.ages * _YEAR, 4)
    found = {
        "i019a": _unless(records.sexes == "", records.sexes == "male"),
        "i019b": _unless(records.sexes == "", records.sexes == "female"),
    }
    for name, (low, high) in (_AGE_BANDS | _WOMENS_BANDS).items():
        found[name] = _unless(np.isnan(days), (low <= days) & (days < high))
    for name in _WOMENS_BANDS:
        found[name] = _both(found[name], found["i019b"])
    # Without an exact age, the form's age group can still settle the two youngest bands.
    found["i022g"][np.isnan(days) & (records.modules == "neonate")] = 1
    found["i022f"][records.infants & (records.modules == "child")] = 1
    return found


def _unless(unknown: Flags, met: Flags) -> Floats:
    return np.where(unknown, np.nan, met)


def _both(first: Floats, second: Floats) -> Floats:
    """No if either is no; otherwise unknown if either is unknown."""
    return np.where((first == 0) | (second == 0), 0, first * second)


def _test(answers: Floats | Strings, rule: IndicatorRule) -> Floats:
    """Whether each answer meets the rule; NaN where there is no answer."""
    if answers.dtype == object:  # one ticked option among several is enough
        wanted = set(rule.condition.lower().split())
        positions, texts = pd.factorize(answers)
        ticked = np.array([not wanted.isdisjoint(text.split("|")) for text in texts], dtype=bool)
        return _unless(texts == "", ticked)[positions]
    if rule.relationship in ("between", "from"):
        low, high = map(float, rule.condition.split(" to "))
        under = operator.le if rule.relationship == "between" else operator.lt
        return _unless(np.isnan(answers), (answers >= low) & under(answers, high))
    limit = float({"yes": 1, "no": 0}.get(rule.condition.lower(), rule.condition))
    return _unless(np.isnan(answers), getattr(operator, rule.relationship)(answers, limit))
