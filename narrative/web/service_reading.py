"""A request's records to `Records`, each read as it would be in an export of its own form."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from narrative.records import who
from narrative.records.forms.headings import WHO_NUMBER, who_fields
from narrative.records.forms.questionnaire import WHO_VERSIONS, questionnaire, who_names
from narrative.records.reader import from_rows
from narrative.records.records import Records
from narrative.runtime.errors import InputError, listing, option

Row = Mapping[str, Any]

MOST_KINDS = 8  # of records in one request; each is read in a pass of its own
MOST_DEPTH = 10  # of groups within groups
# The 2022 form uses these numbers of the 2016 form for other questions, or with other answers.
REASSIGNED = ("Id10199", "Id10260", "Id10304", "Id10317", "Id10376", "Id10377", "Id10414")
_KOBO_FORM_ID = "formhub/uuid"  # the same in every submission, beside its own `_uuid`
_PLAIN_FIELDS = frozenset(("id", "narrative", "sex", "age"))


class _TableKey(NamedTuple):
    """What records share if they can be one table. There, a form's field hides a plain one."""

    version: str  # of WHO's form, or "" for any other record
    plain_fields: frozenset[str] = frozenset()


def flattened(record: dict[str, Any]) -> dict[str, Any]:
    """A WHO submission as a row, if ODK Central or Kobo wrote it. Other records stay as they are.

    Central nests the form's groups. Both add lists and objects of their own, such as attachments
    and coordinates, of which only a supervisor's verdict is read.
    """
    row = record
    if any(isinstance(value, dict | list) for value in record.values()):
        row = dict(_fields(record, "", MOST_DEPTH))
    if _KOBO_FORM_ID in row:
        row = {name: value for name, value in row.items() if name != _KOBO_FORM_ID}
    return row if row is record or any(map(WHO_NUMBER.search, row)) else record


def _fields(group: dict[str, Any], path: str, depth: int) -> Iterator[tuple[str, Any]]:
    for name, value in group.items():
        if name == "_validation_status" and isinstance(value, dict):
            yield name, value.get("uid")
        elif isinstance(value, dict) and depth:
            if value.get("type") != "Point":
                # Only the innermost group is named, so that long names cannot multiply.
                yield from _fields(value, f"{name[-40:]}/", depth - 1)
        elif not isinstance(value, list):
            yield path + name, value
        elif WHO_NUMBER.search(name):  # the options that were ticked
            yield path + name, " ".join(map(str, value))


def read_rows(rows: Sequence[Row], form: str | None, **reading: Any) -> Records:
    """One death for each row, in order.

    Args:
        form: WHO's form of the rows that have its fields, if the client stated it.
        reading: Further options of `read`.
    """
    kinds = _kinds(rows, form)
    if len(kinds) > MOST_KINDS:
        raise InputError(
            f"These records mix over {MOST_KINDS} forms and ways to give the ID, narrative, sex "
            "and age. Give them alike, or send them in separate requests."
        )
    parts = []
    for kind, places in kinds.items():
        # The others stay as blanks, so that each keeps its number in IDs and messages.
        table: list[Row] = [{}] * len(rows)
        for place in places:
            table[place] = rows[place]
        records = from_rows(table, form=kind.version or None, **reading)
        parts.append(records if len(kinds) == 1 else records.take(places))
    if len(parts) == 1:
        return parts[0]
    return Records.concat(parts).take(np.argsort(np.concatenate(list(kinds.values()))))


def _kinds(rows: Sequence[Row], form: str | None) -> dict[_TableKey, list[int]]:
    """The places of each kind's rows. Rows of one form share the version that fits them all."""
    by_fields: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for place, row in enumerate(rows):
        by_fields[tuple(row)].append(place)
    names = _form_names(frozenset(name for fields in by_fields for name in fields))
    groups: dict[_TableKey, list[int]] = defaultdict(list)
    for fields, places in by_fields.items():
        if not any(map(WHO_NUMBER.search, fields)):
            groups[_TableKey("")] += places
            continue
        its_form = form or _form_of({name: names[name] for name in fields}, rows, places)
        groups[_TableKey(its_form, _PLAIN_FIELDS.intersection(fields))] += places
    kinds = {}
    for kind, places in groups.items():
        header = sorted({name for place in places for name in rows[place]})
        version = who.version_of(header, kind.version).layout if kind.version else ""
        kinds[kind._replace(version=version)] = sorted(places)
    return kinds


@lru_cache(maxsize=8)
def _form_names(fields: frozenset[str]) -> dict[str, str]:
    """The form's own lower-case name for each field."""
    header = sorted(fields)
    names = (name.partition("/")[0].lower() for name in who_fields(header))
    return dict(zip(header, names, strict=True))


def _form_of(names: Mapping[str, str], rows: Sequence[Row], places: list[int]) -> str:
    """2022 or 2016, by which has more of these fields. Where they tie it is 2016, as in a file."""
    present = who_names().keys() & names.values()
    only_2016, only_2022 = _only_in_each_year()
    lead_of_2022 = len(present & only_2022) - len(present & only_2016)
    if lead_of_2022:
        return "who2022" if lead_of_2022 > 0 else "who2016"
    reassigned = [field for field, name in names.items() if who_names().get(name) in REASSIGNED]
    for place in places:
        if answered := [field for field in reassigned if rows[place][field] not in (None, "")]:
            raise InputError(
                f"Record {place + 1} could be of WHO's 2016 or 2022 form, which differ in "
                f"{listing(answered)}. Give {option('form')}: who2016 or who2022."
            )
    return "who2016"


@cache
def _only_in_each_year() -> tuple[set[str], set[str]]:
    """The fields that only 2016's versions have, and those that only 2022 has."""
    in_2022 = set(questionnaire("who2022").questions)
    in_2016 = {
        name
        for version in WHO_VERSIONS
        if version != "who2022"
        for name in questionnaire(version).questions
    }
    return in_2016 - in_2022, in_2022 - in_2016
