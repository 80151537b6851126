"""A file of any format as a header and blocks of text cells."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike, NDArray

from narrative.records import limits
from narrative.runtime.arrays import Ints, Strings
from narrative.runtime.errors import InputError, option

Row = tuple[int, list[str]]  # where it stands in the file, and its cells


class UnsafeCellError(ValueError):
    """From the parser of a column that may not be left out, so the cell must be corrected."""


@dataclass(frozen=True)
class Block:
    """Some rows of a table, held by column. A blank cell is "", and never null."""

    columns: Sequence[pa.Array]
    lines: Sequence[int] | Ints

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, place: int) -> pa.Array:
        return self.columns[place]

    def texts(self, place: int) -> Strings:
        """One column's cells as Python strings."""
        return self.columns[place].to_numpy(zero_copy_only=False)


Blocks = Generator[Block, None, None]  # closing it closes the file


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    blocks: Callable[[], Blocks]  # from the top at each call
    estimate_rows: Callable[[], int]
    unit: str = "row"  # what `Block.lines` counts
    separator: str = ""  # of a text file
    header_is_sure: bool = True  # if not, the header may be a death, and no message shows it
    skipped: dict[int, str] = field(default_factory=dict)  # lines that are no deaths, as met

    def __post_init__(self) -> None:
        check_width(self.name, len(self.header))

    def decode(
        self, block: Block, columns: list[int], parse: Callable[[str], Any], dtype: DTypeLike
    ) -> NDArray[Any]:
        """The columns' values. Each distinct text is parsed once, which makes wide tables cheap."""
        if not columns:
            return np.empty((len(block), 0), dtype)
        codes, texts = _distinct(pa.concat_arrays([block.column(place) for place in columns]))
        values = np.empty(len(texts), dtype)
        for code, text in enumerate(texts):
            try:
                values[code] = parse(text)
            except ValueError as expected:
                column, row = divmod(int(np.argmax(codes == code)), len(block))
                raise self.bad_cell(block.lines[row], [columns[column]], expected) from None
        return values.take(codes).reshape(len(columns), len(block)).T

    def bad_cell(self, line: int, places: Sequence[int], expected: ValueError) -> InputError:
        """Say where a cell is and what belongs there. What it holds may be private."""
        columns = " or ".join(self.column_name(place) for place in places)
        fault = f"{self.name}, {self.unit} {line}: the cell in column {columns} is not {expected}."
        if isinstance(expected, UnsafeCellError):
            return InputError(fault)
        return InputError(f"{fault} Correct it, or leave the column out with {option('ignore')}.")

    def column_name(self, place: int) -> str:
        """A column as a message may name it."""
        return f"'{self.header[place][:60]}'" if self.header_is_sure else str(place + 1)


def _distinct(cells: pa.Array) -> tuple[Ints, list[str]]:
    """Each cell's place among the distinct texts. Most of a form is blank, and needs no hashing."""
    filled = pc.binary_length(cells).to_numpy() > 0
    encoded = cells.filter(filled).dictionary_encode()
    texts = encoded.dictionary.to_pylist()
    codes = np.full(len(cells), len(texts))
    codes[np.flatnonzero(filled)] = encoded.indices.to_numpy()
    return codes, texts if filled.all() else [*texts, ""]


def check_width(name: str, width: int) -> None:
    if width > limits.COLUMNS:
        raise InputError(
            f"{name} has more than {limits.COLUMNS:,} columns, which is the limit. "
            "Delete those that are not needed."
        )


def block_rows(width: int) -> int:
    return min(limits.BLOCK_ROWS, limits.BLOCK_CELLS // max(width, 1))


def gather(rows: Iterable[Row], width: int) -> Blocks:
    """Rows of equal width in blocks of bounded size."""
    most, characters = block_rows(width), 0
    held: list[list[str]] = []
    lines: list[int] = []

    def block() -> Block:
        cells = pa.array(list(chain.from_iterable(zip(*held, strict=True))), pa.string())
        return Block([cells.slice(place * len(held), len(held)) for place in range(width)], lines)

    for line, row in rows:
        held.append(row)
        lines.append(line)
        characters += len("".join(row))
        if len(lines) == most or characters > limits.BLOCK_CHARACTERS:
            yield block()
            held, lines, characters = [], [], 0
    if lines:
        yield block()
