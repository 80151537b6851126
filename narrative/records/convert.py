"""Blocks of cells to `Records`, by a plan."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from narrative.records import limits, values, who
from narrative.records.ages import read_ages
from narrative.records.layouts import CLEANED
from narrative.records.names import key
from narrative.records.plan import Column, Plan
from narrative.records.questions import wordings
from narrative.records.records import Records, modules_of
from narrative.records.table import Block
from narrative.records.writing import unescape
from narrative.runtime.arrays import Strings, strings

_NOTES = {
    "no_consent": "The respondent did not consent to the interview.",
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

    def _merged(self, name: str, labels: Strings) -> Strings:
        return self._spellings.setdefault(name, Spellings()).merge(labels)

    def convert(self, plan: Plan, block: Block) -> Records:
        fields = {role: _first_filled(plan, block, role) for role in (*CLEANED, "label", "consent")}
        fields["site"] = self._merged("site", fields["site"])
        fields["module"][fields["module"] == ""] = plan.module
        narratives, statuses = _narratives(plan, block), fields["consent"]
        lengths = np.fromiter(map(len, narratives), int, len(block))
        statuses[(lengths > limits.NARRATIVE_CHARACTERS) & (statuses == "")] = "too_long"
        narratives[statuses != ""] = ""
        notes = strings(len(block))
        for status, note in _NOTES.items():
            notes[statuses == status] = note
        tables = _features(plan, block, withheld=statuses == "no_consent")
        ages, infants, by_age = read_ages(plan, block)
        fields["module"] = np.where(fields["module"] == "", by_age, fields["module"])
        kept = fields | {"module": modules_of(fields["module"], ages)} if self._keep else fields
        extra = {
            name: self._merged(name, _decode(plan, block, [column], object)[:, 0])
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
            statuses=statuses,
            notes=notes,
            layout=plan.layout,
            unread=plan.unread,
            questions=wordings(
                plan.layout, [*plan.answers, *plan.quantities, *plan.choices, *plan.split]
            ),
            **tables,
        )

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


def _decode(plan: Plan, block: Block, columns: list[Column], dtype: DTypeLike) -> NDArray[Any]:
    decoded = np.empty((len(block), len(columns)), dtype)
    for parse in dict.fromkeys(column.parse for column in columns):
        alike = [number for number, column in enumerate(columns) if column.parse is parse]
        places = [columns[number].place for number in alike]
        if parse is values.label and plan.table.separator:
            parse = _unescaped_label
        decoded[:, alike] = plan.table.decode(block, places, parse, dtype)
    return decoded


def _unescaped_label(cell: str) -> str:
    return values.label(unescape(cell))


def _first_filled(plan: Plan, block: Block, role: str) -> Strings:
    found = strings(len(block))
    for column in _decode(plan, block, plan.roles[role], object).T:
        found = np.where(found == "", column, found)
    return found


def _features(plan: Plan, block: Block, withheld: NDArray[np.bool_]) -> dict[str, pd.DataFrame]:
    def table(columns: Mapping[str, Column], dtype: DTypeLike, missing: object) -> pd.DataFrame:
        decoded = _decode(plan, block, list(columns.values()), dtype)
        decoded[withheld] = missing
        return pd.DataFrame(decoded, columns=list(columns), dtype=dtype, copy=False)

    kinds: dict[str, tuple[Any, object]] = {
        "answers": (np.float32, np.nan),
        "quantities": (np.float32, np.nan),
        "choices": (object, ""),
        "form": (object, ""),
    }
    tables = {
        name: table(getattr(plan, name), *kind)
        for name, kind in kinds.items()
        if getattr(plan, name) or plan.split
    }
    for question, options in plan.split.items():
        ticked = plan.table.decode(block, list(options.values()), values.answer, float) == 1
        ticked[withheld] = False
        names = np.array(list(options))
        written = pd.Series([" ".join(names[row]) for row in ticked], dtype=object)
        tables["form"][question] = written
        tables["choices"][question] = written.map(who.several).astype(object)
    return tables
