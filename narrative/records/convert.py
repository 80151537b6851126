"""Blocks of cells to `Records`, by a plan."""

import logging
from collections import Counter

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrative.records import limits, values
from narrative.records.ages import read_ages
from narrative.records.answers import decode, read_answers
from narrative.records.forms.interview import Interviews
from narrative.records.layouts import CLEANED
from narrative.records.names import key
from narrative.records.plan import Column, Plan
from narrative.records.questions import wordings
from narrative.records.records import UNREADABLE, Records, modules_of
from narrative.records.table import Block
from narrative.records.writing import unescape
from narrative.runtime.arrays import Strings, strings
from narrative.runtime.errors import listing

log = logging.getLogger(__name__)
_WORDED = ("answers", "quantities", "choices", "for_physician")
_NOTES = {
    "no_consent": "The respondent did not consent to the interview.",
    "rejected": "The submission was rejected on the server.",
    "too_long": f"The narrative is longer than {limits.NARRATIVE_CHARACTERS:,} characters.",
}


class Spellings:
    """One spelling for labels that differ in case or spacing: the commonest at first sight."""

    def __init__(self) -> None:
        self._chosen: dict[str, str] = {}

    @staticmethod
    def _key(name: str) -> str:
        return name.casefold().replace(" /", "/").replace("/ ", "/")

    def merge(self, labels: Strings) -> Strings:
        spelled = {
            name: self._chosen.setdefault(self._key(name), name)
            for name, _ in Counter(labels.tolist()).most_common()
        }
        if all(name == chosen for name, chosen in spelled.items()):
            return labels
        return np.array([spelled[name] for name in labels], dtype=object)


class Converter:
    """Converts the blocks of one reading, numbering rows and spelling labels alike throughout."""

    def __init__(self, keep: list[str]) -> None:
        self._keep = keep
        self._rows = 0
        self.causes = Spellings()
        self._spellings: dict[str, Spellings] = {}
        self._interviews = Interviews()
        self._unreadable: Counter[str] = Counter()

    def report(self) -> None:
        """Name the questions whose answers were not among the official form's choices."""
        if self._unreadable:
            log.warning(
                "Answers that the official form does not offer count as unanswered: %s.",
                listing(f"{count:,} in {name}" for name, count in self._unreadable.most_common()),
            )

    def _merged(self, name: str, labels: Strings) -> Strings:
        return self._spellings.setdefault(name, Spellings()).merge(labels)

    def convert(self, plan: Plan, block: Block) -> Records:
        fields = {role: _first_filled(plan, block, role) for role in (*CLEANED, "label", "consent")}
        fields["site"] = self._merged("site", fields["site"])
        fields["sex"][fields["sex"] == values.UNDETERMINED_SEX] = ""
        fields["module"][fields["module"] == ""] = plan.module
        rejections = _first_filled(plan, block, "rejection")
        statuses = np.where(rejections != "", rejections, fields["consent"])
        narratives = _narratives(plan, block)
        lengths = np.fromiter(map(len, narratives), int, len(block))
        statuses[(lengths > limits.NARRATIVE_CHARACTERS) & (statuses == "")] = "too_long"
        narratives[statuses != ""] = ""
        notes = strings(len(block))
        for status, note in _NOTES.items():
            notes[statuses == status] = note
        tables = self._tables(plan, block, fields["site"])
        ages, infants, by_age, band_starts = read_ages(plan, block)
        fields["module"] = np.where(fields["module"] == "", by_age, fields["module"])
        kept = fields | {"module": modules_of(fields["module"], ages)} if self._keep else fields
        extra = {
            name: self._merged(name, _labels(plan, block, [column])[:, 0])
            for name, column in plan.extra.items()
        } | {name: kept[key(name)] for name in self._keep if key(name) in CLEANED}
        if extra:
            tables["extra"] = pd.DataFrame(extra, dtype=object)
        return Records.of(
            len(block),
            ids=self._ids(plan, block),
            narratives=narratives,
            causes=self.causes.merge(fields["label"]),
            modules=fields["module"],
            sites=fields["site"],
            sexes=fields["sex"],
            ages=ages,
            infants=infants,
            band_starts=band_starts,
            statuses=statuses,
            notes=notes,
            layout=plan.layout,
            layouts=_first_filled(plan, block, "layout"),
            unread=plan.unread,
            questions=wordings(
                plan.layout, (name for kind in _WORDED for name in tables.get(kind, ()))
            ),
            **tables,
        )

    def _tables(self, plan: Plan, block: Block, sites: Strings) -> dict[str, pd.DataFrame]:
        tables = read_answers(plan, block)
        if "unknown" in tables:
            counts = (tables["unknown"].to_numpy() == UNREADABLE).sum(axis=0)
            self._unreadable += Counter(
                dict(zip(tables["unknown"].columns.tolist(), counts, strict=True))
            )
        if plan.interview:
            tables["interview"] = self._interviews.read(plan, block, tables, sites)
        if plan.for_physician:
            texts = {
                name: list(map(values.narrative, _texts(plan, block, column)))
                for name, column in plan.for_physician.items()
            }
            tables["for_physician"] = pd.DataFrame(texts, dtype=object)
        return tables

    def _ids(self, plan: Plan, block: Block) -> Strings:
        """A death without an ID is known by its place among the rows."""
        first, self._rows = self._rows + 1, self._rows + len(block)
        if not plan.roles["id"]:
            return np.array(list(map(str, range(first, self._rows + 1))), dtype=object)
        ids = strings(len(block))
        for column in plan.roles["id"]:
            if (blank := ids == "").any():
                ids[blank] = list(map(str.strip, _texts(plan, block, column)[blank]))
        blank = ids == ""
        ids[blank] = [f"row-{first + row}" for row in np.flatnonzero(blank)]
        return ids


def _texts(plan: Plan, block: Block, column: Column) -> Strings:
    cells = block.texts(column.place)
    if not plan.table.separator:
        return cells
    return np.fromiter((unescape(c) if c[:1] == "'" else c for c in cells), object, len(cells))


def _narratives(plan: Plan, block: Block) -> Strings:
    found = strings(len(block))
    for column in plan.roles["text"]:
        blank = found == ""
        texts = _texts(plan, block, column)[blank]
        found[blank] = np.fromiter(map(values.narrative, texts), object, len(texts))
    return found


def _labels(plan: Plan, block: Block, columns: list[Column]) -> NDArray[np.object_]:
    if plan.table.separator:
        columns = [
            Column(column.place, _unescaped_label) if column.parse is values.label else column
            for column in columns
        ]
    return decode(plan, block, columns, object)


def _unescaped_label(cell: str) -> str:
    return values.label(unescape(cell))


def _first_filled(plan: Plan, block: Block, role: str) -> Strings:
    found = strings(len(block))
    for column in _labels(plan, block, plan.roles[role]).T:
        found = np.where(found == "", column, found)
    return found
