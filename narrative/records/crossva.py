"""WHO 2016 exports to InterVA-5 indicators, by pyCrossVA's mapping tables."""

import csv
import operator
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from narrative.runtime.arrays import Floats
from narrative.runtime.downloads import MAPPING_141, MAPPING_151, fetch
from narrative.runtime.errors import InputError, listing

_UNANSWERED = ("", "dk", "ref")
_COMPARISONS: dict[str, Callable[..., Floats]] = {
    name: getattr(operator, name) for name in ("eq", "gt", "ge", "lt", "le")
}
_NEW_IN_151 = {"ageinyears2", "ageindaysneonate"}
# A questionnaire that lacks more of the mapping's questions than this is another instrument.
MOST_ABSENT = 0.25


@cache
def _read_mapping(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return list(csv.DictReader(file))


def who_indicators(form: pd.DataFrame, nearby: Path | None = None) -> pd.DataFrame:
    """Indicators (1, 0, NaN) from the text of a WHO 2016 form's fields, under their bare names."""
    form = form.rename(columns=str.lower)
    table = MAPPING_151 if _NEW_IN_151 & set(form) else MAPPING_141
    mapping = _read_mapping(fetch(table, nearby=nearby))
    sources = list(dict.fromkeys(row["Source Column ID"] for row in mapping))
    absent = [source for source in sources if source.lower() not in form]
    if len(absent) > MOST_ABSENT * len(sources):
        raise InputError(
            f"This export lacks {len(absent)} of the {len(sources)} WHO 2016 questions that the "
            f"indicators are made from ({listing(absent, 5)}). Export every field of the form."
        )

    indicators: dict[str, Floats] = {}
    unknown = np.full(len(form), np.nan, dtype=np.float32)
    for row in mapping:
        name, source = row["New Column Name"], row["Source Column ID"].lower()
        met = unknown
        if source in form:
            positions, values = pd.factorize(form[source], use_na_sentinel=False)
            texts = [text.strip().lower() if isinstance(text, str) else "" for text in values]
            met = _test(texts, row["Relationship"], row["Condition"])[positions]
        if row["Prerequisite"]:
            before = indicators[row["Prerequisite"]]
            met = np.where((met == 0) | (before == 0), 0, met * before)
        indicators[name] = np.fmax(indicators.get(name, unknown), met)
    return pd.DataFrame(indicators, dtype=np.float32)


def _test(texts: list[str], relationship: str, condition: str) -> Floats:
    """Whether each answer meets one row of the mapping; NaN where it does not say."""
    answers = np.array(texts, dtype=object)
    if relationship == "eq" and not condition.isdigit():
        return np.where(np.isin(answers, _UNANSWERED), np.nan, answers == condition.lower())
    numbers = pd.to_numeric(answers, errors="coerce").astype(float)
    if relationship == "between":
        low, high = map(float, condition.split(" to "))
        met = (numbers >= low) & (numbers <= high)
    else:
        met = _COMPARISONS[relationship](numbers, float(condition))
    return np.where(np.isnan(numbers), np.nan, met)
