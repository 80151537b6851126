"""Find the header among the first rows of a text file or a sheet."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from narrative.records import limits
from narrative.records.names import INSTRUMENT_ITEM, ROLE_NAMES, ROLES, key
from narrative.records.values import tidy
from narrative.runtime.errors import InputError

Named = Mapping[str, str]  # the keys of the columns that the user named, with their roles
_VALUE = re.compile(r"[-+]?\d[\d.,/: -]*|uuid:.*|yes|male|female|true|false", re.IGNORECASE)


class Header(NamedTuple):
    known: int  # how many of its names are known ones
    filled: int  # how many cells
    place: int  # among the rows
    cells: list[str]


def find_header(rows: list[list[str]], named: Named) -> Header:
    """The row that holds the most known names.

    Where no row has two, it is the first row that is about as full as the fullest.
    """
    known = [
        sum(
            name in ROLE_NAMES or name in named or bool(INSTRUMENT_ITEM.search(name))
            for name in {key(cell) for cell in row[: limits.COLUMNS] if len(cell) < 1000}
        )
        for row in rows
    ]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        return Header(0, 0, 0, [])
    place = known.index(max(known))
    full = next(row for row, count in enumerate(filled) if count > max(filled) / 2)
    if known[place] == 0 or (known[place] == 1 and place > full and filled[place] <= filled[full]):
        place = full
    return Header(known[place], filled[place], place, rows[place])


def headings(row: list[str]) -> list[str]:
    header = [tidy(cell) for cell in row]
    while header and not header[-1]:
        header.pop()
    return header


def check_is_header(name: str, header: Header) -> None:
    """Refuse a table that starts with a death: it would be lost, and shown as headings."""
    if header.known < 2:
        values = sum(bool(_VALUE.fullmatch(cell.strip())) for cell in header.cells)
        if values and (not header.known or _VALUE.fullmatch(header.cells[0].strip())):
            raise InputError(
                f"{name} seems to have no header: its first row holds values. Add a row of "
                "headings, such as id, sex, age and narrative."
            )


def is_narrative(heading: str, named: Named) -> bool:
    return key(heading) in ROLES["text"] or named.get(key(heading)) == "text"


def tells_of_deaths(header: list[str], named: Named) -> bool:
    """Whether a heading is that of a narrative or of a known form's question."""
    names = map(key, header)
    return any(is_narrative(name, named) or INSTRUMENT_ITEM.search(name) for name in names)


def is_side_table(header: list[str]) -> bool:
    """Whether it lies beside deaths: ODK's audit log, a repeat group, or our own predictions."""
    names = set(map(key, header))
    if {"event", "node", "start"} <= names:
        return True
    repeat_group = bool(names & {"parent_key", "parent_index"})
    predictions = {"cause", "icd10", "status", "note"} <= names
    return (repeat_group or predictions) and not tells_of_deaths(header, {})
