"""CSV and TSV files. The header and the separator are where known column names appear.

The file is read in pieces. Arrow splits a piece that is in perfect order. Python's `csv`, which
is slower, takes any other: it notices a quote that is never closed, where Arrow would swallow
the deaths that follow.
"""

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from narrative.records import limits
from narrative.records.body import Body
from narrative.records.files import File
from narrative.records.header import Header, Named, check_is_header, find_header, headings
from narrative.records.table import Block, Blocks, Row, Table, check_width, gather
from narrative.records.text_files import Text, detect_encoding, estimate_lines, open_text
from narrative.runtime.arrays import Ints
from narrative.runtime.errors import InputError

SEPARATORS = ",;\t|"
_HEAD_CHARACTERS = 500_000
_LINES_IN_A_CELL = 1000  # how far to look for the quote that would end a piece


def open_delimited(file: File, encoding: str | None, named: Named) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
    encoding = encoding or detect_encoding(file)
    separator, header = find_separator(file, encoding, named)
    if not header.filled:
        raise InputError(f"{file.name} is empty. Give a table with a header and a row per death.")
    check_width(file.name, header.filled)
    check_is_header(file.name, header)
    with open_text(file, encoding) as text:
        *above, (_, top) = _Parser(text, file.name, separator).rows(header.place + 1)
    skipped = {line: "a title" for line, row in above if "".join(row).strip()}

    def blocks() -> Blocks:
        with open_text(file, encoding) as text:
            parser = _Parser(text, file.name, separator)
            parser.rows(header.place + 1)
            yield from parser.blocks(Body(top, f"{file.name}, line", skipped, named))

    def estimate_rows() -> int:
        return max(estimate_lines(file, encoding) - header.place - 1, 0)

    sure = header.known > 0
    return Table(file.name, headings(top), blocks, estimate_rows, "line", separator, sure, skipped)


def find_separator(file: File, encoding: str, named: Named) -> tuple[str, Header]:
    head = ""
    with open_text(file, encoding) as text:
        for line in islice(text, 10 * limits.HEADER_ROWS):
            head += line[: _HEAD_CHARACTERS - len(head)]
            if len(head) == _HEAD_CHARACTERS:
                break
    found = {mark: find_header(_first_rows(head, mark), named) for mark in SEPARATORS}
    separator = max(SEPARATORS, key=lambda mark: (found[mark].known, found[mark].filled))
    return separator, found[separator]


def _first_rows(head: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):
        rows.extend(islice(reader, limits.HEADER_ROWS))
    return rows


class _Parser:
    """Splits an open file into cells, and counts its lines."""

    def __init__(self, text: Text, name: str, separator: str) -> None:
        self._text, self._name, self._separator = text, name, separator
        self._lines_read = 0

    def rows(self, count: int) -> list[Row]:
        return list(islice(self._carefully(self._text), count))

    def blocks(self, body: Body) -> Blocks:
        while piece := self._piece():
            block = self._quickly(piece, body)
            if block is None:
                yield from gather(body.deaths(self._rows_of(piece)), body.width)
                continue
            for start in range(0, len(block), limits.BLOCK_ROWS):
                rows = slice(start, start + limits.BLOCK_ROWS)
                yield Block([column[rows] for column in block.columns], block.lines[rows])

    def _piece(self) -> str:
        """Whole lines, ending outside any quoted cell if the quotes are in order."""
        parts = [self._text.read(limits.PIECE_CHARACTERS)]
        quotes, added = parts[0].count('"'), 0
        while quotes % 2 and len(parts) < _LINES_IN_A_CELL and added < limits.PIECE_CHARACTERS:
            parts.append(self._text.read())
            quotes += parts[-1].count('"')
            added += len(parts[-1])
        return "".join(parts)

    def _rows_of(self, piece: str) -> Iterator[Row]:
        """The rows that start in the piece. The last may run on into the file."""
        lines = io.StringIO(piece, newline="").readlines()
        last = self._lines_read + len(lines)
        for row in self._carefully(chain(lines, self._text)):
            yield row
            if self._lines_read >= last:
                return

    def _carefully(self, lines: Iterable[str]) -> Iterator[Row]:
        reader = csv.reader(lines, delimiter=self._separator, strict=True, skipinitialspace=True)
        before = self._lines_read
        try:
            for row in reader:
                start, self._lines_read = self._lines_read + 1, before + reader.line_num
                yield start, row
        except csv.Error:
            raise InputError(
                f"{self._name}, line {self._lines_read + 1}: a quoted cell is not closed properly. "
                'Put quotes around the whole cell and double those inside it (""), or save the '
                "file again from a spreadsheet."
            ) from None

    def _quickly(self, piece: str, body: Body) -> Block | None:
        """The piece as one block, or None if any row of it needs a closer look."""
        content = piece.encode(errors="replace")
        if not content.endswith(b"\n"):
            content += b"\n"
        row_ends = _row_ends(content, self._separator)
        if row_ends is None:
            return None
        names = [str(place) for place in range(body.cells_in_row)]
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(content),
                pyarrow.csv.ReadOptions(
                    column_names=names, use_threads=False, block_size=len(content) + 1
                ),
                pyarrow.csv.ParseOptions(delimiter=self._separator, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            return None
        if len(table) != len(row_ends):  # empty lines, or lines that end in a carriage return
            return None
        columns = table.combine_chunks().to_batches()[0].columns
        if not body.passes_whole(columns):
            return None
        lines = self._lines_read + 1 + np.concatenate([[0], row_ends[:-1]]).astype(int)
        self._lines_read += int(row_ends[-1])
        return Block(columns[: body.width], lines)


def _row_ends(content: bytes, separator: str) -> Ints | None:
    """The lines on which rows end, or None unless quotes only ever enclose whole cells."""
    codes = np.frombuffer(content, np.uint8)
    quotes, breaks = np.flatnonzero(codes == ord('"')), np.flatnonzero(codes == ord("\n"))
    opening, closing = quotes[::2], quotes[1::2]
    # A doubled quote counts as closing and opening. Before the first byte stands the last, "\n".
    outside = np.concatenate([codes[opening - 1], codes[closing + 1]])
    if len(quotes) % 2 or not np.isin(outside, list(f'{separator}"\r\n'.encode())).all():
        return None
    return 1 + np.flatnonzero(np.searchsorted(quotes, breaks) % 2 == 0)
