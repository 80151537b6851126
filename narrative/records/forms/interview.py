"""How each interview went: facts for checks of quality, which are never features."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from narrative.records import values
from narrative.records.plan import Plan
from narrative.records.records import DONT_KNOW
from narrative.records.table import Block
from narrative.runtime.arrays import Ints, Strings

_MONTH_NAME = r"(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_ISO = r"^(\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?).*"
_CLOCK = r"^\d\d?:\d\d"
_TIME_ZONE = r"(\.\d+)?(Z|[+-]\d\d:\d\d)$| [A-Z]{3,5}([+-]\d\d:\d\d)?( \d{4})$"


class Interviews:
    """Builds `Records.interview`. Interviewers and areas are numbered in order of appearance.

    Their names are left behind here, so that no output or model can hold them.
    """

    def __init__(self) -> None:
        self._numbers: dict[str, dict[str, int]] = {"Interviewer": {}, "Area": {}}

    def read(
        self, plan: Plan, block: Block, tables: Mapping[str, pd.DataFrame], sites: Strings
    ) -> pd.DataFrame:
        facts = {fact: _first_filled(plan, block, fact) for fact in plan.interview}
        asked, dont_know = _counts(plan, tables, len(block))
        areas = sites if plan.roles["site"] else self._numbered("Area", facts["area"])
        return pd.DataFrame(
            {
                "date_of_death": _moments(facts["date_of_death"]).dt.normalize(),
                "area": pd.Series(areas, dtype=object),
                "interviewer": pd.Series(
                    self._numbered("Interviewer", facts["interviewer"]), dtype=object
                ),
                "started": _moments(_on_day(facts["started"], facts["day"])),
                "ended": _moments(_on_day(facts["ended"], facts["day"])),
                "asked": asked,
                "dont_know": dont_know,
            }
        )

    def _numbered(self, title: str, cells: pa.Array) -> Strings:
        numbers, encoded = self._numbers[title], cells.dictionary_encode()
        names = [values.label(cell).casefold() for cell in encoded.dictionary.to_pylist()]
        labels = [
            f"{title} {numbers.setdefault(name, len(numbers) + 1)}" if name else ""
            for name in names
        ]
        return np.array(labels, dtype=object)[encoded.indices.to_numpy()]


def _first_filled(plan: Plan, block: Block, fact: str) -> pa.Array:
    found = pa.repeat("", len(block))
    for column in plan.interview[fact]:
        found = pc.if_else(pc.equal(found, ""), block.column(column.place).cast("string"), found)
    return pc.utf8_trim_whitespace(found)


def _on_day(times: pa.Array, days: pa.Array) -> pa.Array:
    """Version 1.4.1 records the time of day apart from the date of the interview."""
    clock = pc.match_substring_regex(times, _CLOCK)
    if not pc.any(clock).as_py():
        return times
    dates = pa.array(_moments(days).dt.strftime("%b %d, %Y").fillna(""), pa.string())
    return pc.if_else(clock, pc.binary_join_element_wise(dates, times, " "), times)


def _moments(cells: pa.Array) -> pd.Series:
    """Times by the local clock. A date such as 01/02/2024 can be read two ways, and is left out."""
    moments = pd.Series(pd.NaT, index=range(len(cells)), dtype="datetime64[s]")
    iso = pc.match_substring_regex(cells, _ISO)
    spelled = pc.and_not(pc.match_substring_regex(cells, _MONTH_NAME), iso)
    for rows, pattern, kept, layout in (
        (iso, _ISO, r"\1", "ISO8601"),
        (spelled, _TIME_ZONE, r"\4", "mixed"),
    ):
        if pc.any(rows).as_py():
            texts = pc.replace_substring_regex(cells.filter(rows), pattern, kept).to_pandas()
            parsed = pd.to_datetime(texts, format=layout, errors="coerce", utc=True)
            moments[np.asarray(rows)] = parsed.dt.tz_localize(None).to_numpy("datetime64[s]")
    return moments


def _counts(plan: Plan, tables: Mapping[str, pd.DataFrame], size: int) -> tuple[Ints, Ints]:
    """How many closed questions each death was asked, and how many got "don't know"."""
    asked, dont_know = np.zeros(size, int), np.zeros(size, int)
    if plan.questionnaire is None or "unknown" not in tables:
        return asked, dont_know
    unknown = tables["unknown"]
    counted = [question.name for question in plan.questionnaire.asked(set(unknown))]
    for name in ("answers", "quantities", "choices"):
        if name in tables:
            kept = tables[name].columns.isin(counted)
            cells = tables[name].to_numpy()[:, kept]
            reasons = unknown.to_numpy()[:, unknown.columns.get_indexer(tables[name].columns[kept])]
            answered = cells != "" if name == "choices" else ~np.isnan(cells)
            asked += (answered | (reasons != 0)).sum(axis=1)
            dont_know += (reasons == DONT_KNOW).sum(axis=1)
    return asked, dont_know
