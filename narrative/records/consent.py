"""Consent fails closed: only a known yes, or a blank, lets a death be coded or written out."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from narrative.records import values
from narrative.records.names import key, words_of
from narrative.records.plan import Column, Plan
from narrative.records.records import TABLES, Records
from narrative.records.rejection import REJECTED
from narrative.records.table import UnsafeCellError

NO_CONSENT = "no_consent"
_GIVEN = re.compile(
    r"(consent )?(given|granted|obtained)|consent(s|ed)?|agreed?|accept(ed|é)|signed"
    r"|(yes\W+)?(verbal|oral|written)( consent)?"
)
_REFUSED = re.compile(
    r"(consent\W+)?((no|not|non|none|never|nein|did not|didn't|does not)(\b|_)"
    r"|ref|declin|denied|withdr|withheld|revoked|reject|disagree|rechaz|recus).*"
)
_UNKNOWN_CODES = frozenset({"?", "8", "9", "88", "99"})

_QUESTION = re.compile(r"(^|_)(id10013|gen_3_1|g3_01)$")  # of the WHO and PHMRC forms
_CONSENT = re.compile(r"(informed|has)?consent\w*|ridhaa|idhini")
_ABOUT_THE_INTERVIEW = re.compile(
    r"informed|verbal|oral|written|given?|gave|obtained|provided|received|signed|granted|status"
    r"|respondent|informant|family|participant|participate|interview|va|study|did|does|do|was|has"
    r"|is|the|you|to|for|of|y|n|yn|[a-z]?\d+|éclairé|informado|obtenu|donné"
)
_NEGATION = re.compile(r"no|not|refused|refusal|declined|denied|withdrawn|withdrew|revoked")
_ABOUT_SOMETHING_ELSE = re.compile(
    r"date|time|name|by|signature|version|language|id|audio|record(ing)?|photo|gps|(re)?contact"
    r"|follow(up)?|autopsy|mits|samples?|complete"
)


def status(cell: str) -> str:
    """The status that an answer to "was consent given?" leaves a death with."""
    code = values.fold(cell)
    if code in _UNKNOWN_CODES or _is_refusal(code):
        return NO_CONSENT
    # T is "true" in one table and "tidak" (no) in another.
    if code in values.BLANK or (code in values.YES and code != "t") or _GIVEN.fullmatch(code):
        return ""
    if code in values.MISSING:
        return NO_CONSENT
    raise UnsafeCellError("a known answer on consent. Write yes or no")


def _is_refusal(code: str) -> bool:
    return code in values.NO or bool(_REFUSED.fullmatch(code))


def _status_if_refused(cell: str) -> str:
    """The same for the opposite question, "was consent refused?"."""
    code = values.fold(cell)
    if code in values.BLANK or code in values.NO:
        return ""
    if code in values.YES or code in values.MISSING:
        return NO_CONSENT
    raise UnsafeCellError("a known answer on whether consent was refused. Write yes or no")


def _stop_at_refusal(cell: str) -> str:
    if _is_refusal(values.fold(cell)):
        raise ValueError(
            "a yes, and its heading leaves open what was refused. If it is consent to the "
            "interview, call the column 'consent'"
        )
    return ""


def _parser_for(heading: str) -> Callable[[str], str] | None:
    """How to read a column, if its heading is about consent to the interview or may be."""
    if _QUESTION.search(key(heading)) or "(id10013)" in heading.casefold():
        return status
    words = words_of(heading)
    others = [word for word in words if not _CONSENT.fullmatch(word)]
    if others == words:
        return None
    others = [word for word in others if not _ABOUT_THE_INTERVIEW.fullmatch(word)]
    if others in ([], ["yes", "no"]):
        return status
    if len(others) == 1 and _NEGATION.fullmatch(others[0]):
        return _status_if_refused
    # "consented" is also the name of the group that holds most questions of WHO's forms.
    if "consented" in words or any(map(_ABOUT_SOMETHING_ELSE.fullmatch, others)):
        return None
    return _stop_at_refusal


def plan_consent(plan: Plan) -> None:
    """Read every column on consent, whatever the layout. A refusal in any of them holds.

    The `ignore` option lifts no refusal, unless the heading leaves open what was refused.
    """
    columns = {column.place: Column(column.place, status) for column in plan.roles["consent"]}
    taken = plan.role_places()
    for place, (name, heading) in enumerate(zip(plan.names, plan.table.header, strict=True)):
        parse = None if place in taken else _parser_for(name or heading)
        if parse and (name or parse is not _stop_at_refusal):
            columns[place] = Column(place, parse)
    plan.roles["consent"] = list(columns.values())
    for kind in (plan.answers, plan.quantities, plan.choices):
        for item in [item for item, column in kind.items() if column.place in columns]:
            del kind[item]


def withhold(records: Records) -> Records:
    """Keep nothing of a death without consent, or a rejected one, but its ID, status and note.

    Who held the interview, and when, stays too.
    """
    refused = (records.statuses == NO_CONSENT) | (records.statuses == REJECTED)
    if not refused.any():
        return records
    emptied: dict[str, Any] = {
        name: np.where(refused, "", getattr(records, name))
        for name in ("narratives", "causes", "modules", "sites", "sexes")
    }
    for name, missing in TABLES.items():
        table = getattr(records, name)
        if len(table.columns):
            cells = table.to_numpy(object if missing == "" else missing.dtype, copy=True)
            cells[refused] = missing
            emptied[name] = pd.DataFrame(cells, columns=table.columns, dtype=cells.dtype)
    if len(records.interview.columns):
        emptied["interview"] = records.interview.copy()
        emptied["interview"].loc[refused, "date_of_death"] = pd.NaT
        emptied["interview"].loc[refused, ["area", "asked", "dont_know"]] = ["", 0, 0]
        if "place" in records.interview:
            emptied["interview"].loc[refused, "place"] = ""
    emptied["band_starts"] = np.where(refused, np.nan, records.band_starts)
    ages = np.where(refused, np.nan, records.ages)
    return replace(records, ages=ages, infants=records.infants & ~refused, **emptied)
