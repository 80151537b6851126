"""Tell the deaths under a header from units, totals, notes and repeats of the header."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from narrative.records.header import Named, headings, is_narrative
from narrative.records.names import ROLE_NAMES, key, words_of
from narrative.records.table import Row
from narrative.runtime.arrays import Flags
from narrative.runtime.errors import InputError

_TOTAL = (
    r"((grand|sub)[ -]?)?total(s|es| g[eé]n[eé]ral| geral| deaths| records| rows)?"
    r"|sum|mean|average|median|count|jumla"
)
_NOTE = (
    r"(sources?|notes?|n\.?b\.?|key|legend|abbreviations|fuente|fonte|nota) ?:"
    r"|(exported|generated|printed|downloaded|extracted|prepared|compiled) (on|by|from|at|\d)"
    r"|end of (the )?(report|file|data|table|list)|page \d|n ?= ?\d|\(?\d+ (rows|records|deaths)\b"
)
_TOTAL_LABEL = re.compile(rf"({_TOTAL})( ?[:=(].*)?", re.IGNORECASE)
_NOTE_START = re.compile(_NOTE, re.IGNORECASE)
_OPENING = rf"^\s*({_TOTAL}|{_NOTE})"
_FIGURE = re.compile(r"[-+=]?[\d.,% ]*( ?(rows|records|deaths))?|-+")
_UNIT = re.compile(
    r"(age )?(in )?(completed )?(years?|yrs?|months?|weeks?|days?|hours?)|(free |open )?text|string"
    r"|number|numeric|integer|decimal|date|m ?/ ?f|male ?/ ?female|y ?/ ?n|yes ?/ ?no|units?|code"
    r"|category|[(\[].*[)\]]|#\w+.*|-+"
)
_SHORT_UNIT = re.compile(r"month|week|day|hour")
_PLACEHOLDER = re.compile(r"\[[A-Z]+\d*\]")  # of a de-identified narrative
_NOTE_WORDS = 4  # a lone cell of this many words is no ID


class Body:
    """One pass over the rows under the header `top`.

    Rows that are no deaths go into `skipped`, by their line, with what they hold. Every other row
    must be as wide as the first, with nothing beyond the last heading: a row of another width has
    gained or lost a separator, and there is no telling where.
    """

    def __init__(self, top: list[str], where: str, skipped: dict[int, str], named: Named) -> None:
        self._header, self._where, self._skipped = headings(top), where, skipped
        self._folded = [heading.casefold() for heading in self._header]
        self._names = frozenset(self._folded) - {""}
        self._first_may_be_prose = is_narrative(top[0], named)
        self._started = self._after_gap = False
        self.width = len(self._header)
        self.cells_in_row = len(top)  # with the empty ones that some programs add at the end

    def deaths(self, rows: Iterable[Row]) -> Iterator[Row]:
        for line, row in rows:
            filled = [cell for cell in map(str.strip, row) if cell]
            if not filled:
                self._after_gap = True
            elif self._repeats_header(line, filled, row):
                continue
            elif kind := self._other_kind(line, filled, row):
                self._skipped[line] = kind
            else:
                yield line, self._aligned(line, row)

    def _repeats_header(self, line: int, filled: list[str], row: list[str]) -> bool:
        if filled[0].lstrip("\ufeff").casefold() not in self._names:
            return False
        folded = [heading.casefold() for heading in headings(row)]
        shared = len(self._names.intersection(folded))
        if folded != self._folded and shared > max(len(filled) / 2, 1):
            raise InputError(
                f"{self._where} {line} starts another table, with other columns or in another "
                "order. Save each table as a file of its own, and give their folder."
            )
        return folded == self._folded

    def _other_kind(self, line: int, filled: list[str], row: list[str]) -> str:
        """What a row holds if it is no death, or else ""."""
        if _TOTAL_LABEL.fullmatch(filled[0]) and all(map(_FIGURE.fullmatch, filled[1:])):
            return "totals"
        if self.width == 1:
            return ""
        if not self._started and self._holds_units(filled):
            self._check_units(line, row)
            return "units"
        short = len(row) < self.width
        if _NOTE_START.match(filled[0]) and (short or len(filled) == 1):
            return "a note"
        # Without a gap before it, a short row may be the rest of a narrative that lacks its quotes.
        if len(filled) > 1 or self._first_may_be_prose or (short and not self._after_gap):
            return ""
        return "a note" if len(row[0].split(maxsplit=_NOTE_WORDS)) >= _NOTE_WORDS else ""

    def _holds_units(self, filled: list[str]) -> bool:
        """Whether a row such as "(text), M/F, years" describes the columns."""
        others = [cell for cell in filled if not _UNIT.fullmatch(cell.casefold())]
        if len(others) == len(filled) or any(map(_PLACEHOLDER.fullmatch, filled)):
            return False
        return all(key(cell[:100]) in ROLE_NAMES for cell in others)

    def _check_units(self, line: int, row: list[str]) -> None:
        for heading, cell in zip(self._header, row, strict=False):
            unit = _SHORT_UNIT.search(cell.casefold())
            if unit and "age" in words_of(heading) and unit[0] not in heading.casefold():
                raise InputError(
                    f"{self._where} {line} holds units, and that of '{heading}' is not years. Put "
                    f"it in the heading, as in age_{unit[0]}s."
                )

    def _aligned(self, line: int, row: list[str]) -> list[str]:
        if not self._started:
            self.cells_in_row = max(len(row), self.width)
        self._started, self._after_gap = True, False
        if len(row) != self.cells_in_row or "".join(row[self.width :]).strip():
            raise InputError(
                f"{self._where} {line}: the row does not line up with the {self.width} headings "
                f"(it has {len(row)} cells), so values would land in the wrong columns. Put quotes "
                "around text that holds a separator or a line break, give every filled column a "
                "heading, and delete notes under the table."
            )
        return row[: self.width]

    def passes_whole(self, columns: Sequence[pa.Array]) -> bool:
        """Whether `deaths` would surely let all these rows through. It is far quicker."""
        if any(_is_filled(column).any() for column in columns[self.width :]):
            return False
        if not self._started:
            first = [cell for column in columns if (cell := column[0].as_py().strip())]
            if self._holds_units(first):
                return False
        names = pa.array(list(self._names), pa.string())
        filled = np.zeros(len(columns[0]), dtype=int)
        for column in columns:
            if (filled == 0).any():  # the first filled cell of a row tells what the row is
                opening = pc.utf8_trim(column.filter(filled == 0), " \t\xa0\ufeff")
                if pc.any(pc.is_in(pc.utf8_lower(opening), names)).as_py():
                    return False
                if pc.any(pc.match_substring_regex(opening, _OPENING, ignore_case=True)).as_py():
                    return False
            filled += _is_filled(column)
            if filled.min() >= min(2, self.width):
                self._started, self._after_gap = True, False
                return True
        return False


def _is_filled(column: pa.Array) -> Flags:
    return pc.not_equal(pc.utf8_trim_whitespace(column), "").to_numpy(zero_copy_only=False)
