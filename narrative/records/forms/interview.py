"""How each interview went: facts for checks of quality, which are never features."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from narrative.records import values
from narrative.records.plan import Plan
from narrative.records.records import DONT_KNOW
from narrative.records.table import Block
from narrative.records.writing import unescape
from narrative.runtime.arrays import Ints, Strings

_MONTH_NAME = r"(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_ISO = r"^(\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?).*"
_CLOCK = r"^\d\d?:\d\d"
_TIME_ZONE = r"(\.\d+)?(Z|[+-]\d\d:\d\d)$| [A-Z]{3,5}([+-]\d\d:\d\d)?( \d{4})$"
_NOT_ASKED, _ANSWERED, _NOT_KNOWN = range(3)


class Interviews:
    """Builds `Records.interview`. Interviewers and areas are numbered in order of appearance.

    Their names are left behind here, so that no output or model can hold them. Only a report gets
    the places as they were typed, and it names those that many deaths share.
    """

    def __init__(self) -> None:
        self._numbers: dict[str, dict[str, int]] = {"Interviewer": {}, "Area": {}}
        self._rows = 0

    def read(
        self, plan: Plan, block: Block, tables: Mapping[str, pd.DataFrame], sites: Strings
    ) -> pd.DataFrame:
        facts = {fact: _first_filled(plan, block, fact) for fact in plan.interview}
        if plan.questionnaire:
            asked, dont_know = _counts(plan, tables, len(block))
        else:
            asked, dont_know = _counts_without_form(plan, block)
        first, self._rows = self._rows + 1, self._rows + len(block)
        if plan.interview.get("named_area"):
            areas = _labels(facts["named_area"])
        elif plan.roles["site"] or plan.for_report:
            areas = sites
        else:
            areas = self._numbered("Area", facts["area"])
        interviews = pd.DataFrame(
            {
                "date_of_death": _dates_of_death(facts),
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
        if plan.for_report:
            interviews["row"] = np.arange(first, self._rows + 1)
            interviews["place"] = pd.Series(_labels(facts["area"]), dtype=object)
        return interviews

    def _numbered(self, title: str, cells: pa.Array) -> Strings:
        numbers, encoded = self._numbers[title], cells.dictionary_encode()
        names = [values.label(cell).casefold() for cell in encoded.dictionary.to_pylist()]
        labels = [
            f"{title} {numbers.setdefault(name, len(numbers) + 1)}" if name else ""
            for name in names
        ]
        return np.array(labels, dtype=object)[encoded.indices.to_numpy()]


def _labels(cells: pa.Array) -> Strings:
    encoded = cells.dictionary_encode()
    labels = [values.label(unescape(cell)) for cell in encoded.dictionary.to_pylist()]
    return np.array(labels, dtype=object)[encoded.indices.to_numpy()]


def _first_filled(plan: Plan, block: Block, fact: str) -> pa.Array:
    found = pa.repeat("", len(block))
    for column in plan.interview[fact]:
        found = pc.if_else(pc.equal(found, ""), block.column(column.place), found)
    return pc.utf8_trim_whitespace(found)


def _on_day(times: pa.Array, days: pa.Array) -> pa.Array:
    """Version 1.4.1 records the time of day apart from the date of the interview."""
    clock = pc.match_substring_regex(times, _CLOCK)
    if not pc.any(clock).as_py():
        return times
    dates = pa.array(pd.Series(_moments(days)).dt.strftime("%b %d, %Y").fillna(""), pa.string())
    return pc.if_else(clock, pc.binary_join_element_wise(dates, times, " "), times)


def _moments(cells: pa.Array) -> NDArray[np.datetime64]:
    """Times by the local clock. A date such as 01/02/2024 can be read two ways, and is left out."""
    encoded = cells.dictionary_encode()
    texts = encoded.dictionary
    moments = np.full(len(texts), "NaT", dtype="datetime64[s]")
    iso = pc.match_substring_regex(texts, _ISO)
    spelled = pc.and_not(pc.match_substring_regex(texts, _MONTH_NAME), iso)
    for rows, pattern, kept, layout in (
        (iso, _ISO, r"\1", "ISO8601"),
        (spelled, _TIME_ZONE, r"\4", "mixed"),
    ):
        if pc.any(rows).as_py():
            local = pc.replace_substring_regex(texts.filter(rows), pattern, kept).to_pylist()
            parsed = pd.to_datetime(local, format=layout, errors="coerce", utc=True, cache=False)
            moments[np.asarray(rows)] = parsed.tz_localize(None).to_numpy("datetime64[s]")
    return moments[encoded.indices.to_numpy()]


def _dates_of_death(facts: Mapping[str, pa.Array]) -> NDArray[np.datetime64]:
    """PHMRC's forms can give the year, month and day apart, with nines for those not known."""
    dates = facts["date_of_death"]
    if "year_of_death" in facts:
        month, day = (pc.utf8_lpad(facts[f"{part}_of_death"], 2, "0") for part in ("month", "day"))
        joined = pc.binary_join_element_wise(facts["year_of_death"], month, day, "-")
        known = pc.match_substring_regex(joined, "^(19|20)")
        dates = pc.if_else(pc.and_(pc.equal(dates, ""), known), joined, dates)
    return _moments(dates).astype("datetime64[D]")


def _counts(plan: Plan, tables: Mapping[str, pd.DataFrame], size: int) -> tuple[Ints, Ints]:
    """How many closed questions each death was asked, and how many got "don't know"."""
    asked, dont_know = np.zeros(size, int), np.zeros(size, int)
    if plan.questionnaire is None or "unknown" not in tables:
        return asked, dont_know
    unknown = dict(
        zip(tables["unknown"].columns.tolist(), tables["unknown"].to_numpy().T, strict=True)
    )
    counted = {question.name for question in plan.questionnaire.asked(unknown)}
    for kind in {"answers", "quantities", "choices"} & tables.keys():
        for name, cells in zip(
            tables[kind].columns.tolist(), tables[kind].to_numpy().T, strict=True
        ):
            if name in counted:
                answered = cells != "" if kind == "choices" else ~np.isnan(cells)
                asked += answered | (unknown[name] != 0)
                dont_know += unknown[name] == DONT_KNOW
    return asked, dont_know


def _counts_without_form(plan: Plan, block: Block) -> tuple[Ints, Ints]:
    """The same from the yes/no columns of any table, where a blank was not asked."""
    places = [column.place for column in plan.answers.values()]
    replies = plan.table.decode(block, places, _reply, np.int8)
    return (replies != _NOT_ASKED).sum(axis=1), (replies == _NOT_KNOWN).sum(axis=1)


def _reply(cell: str) -> int:
    code = values.fold(cell)
    if code in values.BLANK or code in values.NOT_ASKED:
        return _NOT_ASKED
    if code in values.MISSING and code not in values.REFUSALS:
        return _NOT_KNOWN
    return _NOT_KNOWN if code in ("9", "99") else _ANSWERED
