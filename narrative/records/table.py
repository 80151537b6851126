"""A file of any format as a header and blocks of text cells."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from narrative.records import limits
from narrative.records.names import INSTRUMENT_ITEM, ROLE_NAMES, key
from narrative.records.values import tidy
from narrative.runtime.arrays import Strings
from narrative.runtime.errors import InputError, option

_TOTALS = frozenset({"Total", "TOTAL", "Totals", "Grand Total"})
_UNIT = re.compile(
    r"[(\[]?((in )?(years?|yrs?|months?|days?)|(free |open )?text|string|number|numeric|integer"
    r"|m ?/ ?f|male ?/ ?female|y ?/ ?n|yes ?/ ?no|units?|code|category)[)\]]?"
)
Row = tuple[int, list[str]]  # where it stands in the file, and its cells


class UnsafeCellError(ValueError):
    """From the parser of a column that may not be left out, so the cell must be corrected."""


@dataclass(frozen=True)
class Block:
    cells: Strings  # rows x columns
    lines: Sequence[int]

    def __len__(self) -> int:
        return len(self.cells)

    def texts(self, place: int) -> Strings:
        """One column's cells as Python strings."""
        return self.cells[:, place]

    def column(self, place: int) -> pa.Array:
        """One column's cells, with "" for a blank."""
        return pa.array(self.cells[:, place], pa.string())


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    blocks: Callable[[], Iterator[Block]]  # from the top at each call
    estimate_rows: Callable[[], int]
    unit: str = "row"  # what `Block.lines` counts
    separator: str = ""  # of a text file
    header_is_sure: bool = True  # if not, the header may be a death, and no message shows it

    def __post_init__(self) -> None:
        check_width(self.name, len(self.header))

    def decode(
        self, block: Block, columns: list[int], parse: Callable[[str], Any], dtype: DTypeLike
    ) -> NDArray[Any]:
        """The columns' values. Each distinct text is parsed once, which makes wide tables cheap."""
        codes, texts = pd.factorize(block.cells[:, columns].ravel())
        values = np.empty(len(texts), dtype)
        for code, text in enumerate(texts):
            try:
                values[code] = parse(text)
            except ValueError as expected:
                row, column = divmod(int(np.argmax(codes == code)), len(columns))
                raise self.bad_cell(block.lines[row], [columns[column]], expected) from None
        return values[codes].reshape(len(block), len(columns))

    def bad_cell(self, line: int, places: Sequence[int], expected: ValueError) -> InputError:
        """Say where a cell is and what belongs there. What it holds may be private."""
        columns = " with ".join(f"'{self.header[place]}'" for place in places)
        fault = f"{self.name}, {self.unit} {line}: the cell in column {columns} is not {expected}."
        if isinstance(expected, UnsafeCellError):
            return InputError(fault)
        return InputError(f"{fault} Correct it, or leave the column out with {option('ignore')}.")


def check_width(name: str, width: int) -> None:
    if width > limits.COLUMNS:
        raise InputError(
            f"{name} has more than {limits.COLUMNS:,} columns, which is the limit. "
            "Delete those that are not needed."
        )


def block_rows(width: int) -> int:
    return min(limits.BLOCK_ROWS, limits.BLOCK_CELLS // max(width, 1))


def gather(rows: Iterable[Row], width: int) -> Iterator[Block]:
    """Rows of equal width in blocks of bounded size."""
    most, characters = block_rows(width), 0
    cells: list[str] = []
    lines: list[int] = []

    def block() -> Block:
        return Block(np.fromiter(cells, object, len(cells)).reshape(len(lines), width), lines)

    for line, row in rows:
        cells += row
        lines.append(line)
        characters += len("".join(row))
        if len(lines) == most or characters > limits.BLOCK_CHARACTERS:
            yield block()
            cells, lines, characters = [], [], 0
    if lines:
        yield block()


def find_header(rows: list[list[str]], named: frozenset[str]) -> tuple[tuple[int, int], int]:
    """How sure we are of the header, and its place: the row that holds the most known names.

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
        return (0, 0), 0
    place = int(np.argmax(known))
    full = next(row for row, count in enumerate(filled) if count > max(filled) / 2)
    if known[place] == 0 or (known[place] == 1 and place > full and filled[place] <= filled[full]):
        place = full
    return (known[place], filled[place]), place


def headings(row: list[str]) -> list[str]:
    header = [tidy(cell) for cell in row]
    while header and not header[-1]:
        header.pop()
    return header


def _holds_units(row: list[str]) -> bool:
    """Whether a row such as "(text), M/F, years" describes the columns."""
    cells = [cell.strip().casefold() for cell in row if cell.strip()]
    others = [cell for cell in cells if not _UNIT.fullmatch(cell)]
    return len(others) < len(cells) and all(c[0] + c[-1] in ("()", "[]") for c in others)


def body(rows: Iterable[Row], top: list[str], name: str, unit: str) -> Iterator[Row]:
    """The rows under the header `top`, without empty rows and repeats of the header.

    Every row must be as wide as the first, with nothing beyond the last heading: a row of another
    width has gained or lost a separator, and there is no telling where.
    """
    width, expected = len(headings(top)), 0
    for line, row in rows:
        if not (row and (row[0].strip() or "".join(row).strip())):
            continue
        if row[0].lstrip("\ufeff") == top[0] and row[1:] == top[1:]:
            continue
        if row[0] in _TOTALS:
            raise InputError(f"{name}, {unit} {line} holds totals, not a death. Delete that row.")
        if not expected and _holds_units(row):
            raise InputError(f"{name}, {unit} {line} holds units, not a death. Delete that row.")
        expected = expected or max(len(row), width)
        if len(row) != expected or (expected > width and "".join(row[width:]).strip()):
            raise InputError(
                f"{name}, {unit} {line}: the row does not line up with the {width} headings (it "
                f"has {len(row)} cells), so values would land in the wrong columns. Put quotes "
                "around text that holds a separator or a line break, give every filled column a "
                "heading, and delete notes under the table."
            )
        yield line, row if expected == width else row[:width]
