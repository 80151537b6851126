"""Rows for a finished workbook, as XML made column by column.

XlsxWriter takes as long over a death's row as the model takes to score it, so it writes only a
list's headings and last row. The cells are ECMA-376's, without their optional references.
"""

import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_ROWS_AT_ONCE = 10_000
_MOST_CHARACTERS = 32_767  # in a cell
_NOT_IN_XML = r"[\x00-\x08\x0B\x0C\x0E-\x1F\x{FFFE}\x{FFFF}]"
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


class Gap(NamedTuple):
    """The rows that belong right before the last one of a sheet. Both numbers count from 0."""

    sheet: int
    first_row: int
    table: pd.DataFrame


def fill_gaps(
    source: Path, target: Path, gaps: Iterable[Gap], on_rows: Callable[[int, int], None]
) -> None:
    """Copy a workbook, with its gaps filled. `on_rows` is told how many of how many are."""
    by_part = {f"xl/worksheets/sheet{gap.sheet + 1}.xml": gap for gap in gaps}
    total, done = sum(len(gap.table) for gap in by_part.values()), 0
    with (
        zipfile.ZipFile(source) as old,
        zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in old.namelist():
            content = old.read(name)
            with new.open(name, "w") as part:
                if gap := by_part.get(name):
                    last_row = content.rindex(b"<row ")
                    part.write(content[:last_row])
                    for start in range(0, len(gap.table), _ROWS_AT_ONCE):
                        on_rows(done + start, total)
                        piece = gap.table[start : start + _ROWS_AT_ONCE]
                        part.write(_rows(piece, gap.first_row + start))
                    done, content = done + len(gap.table), content[last_row:]
                part.write(content)
    on_rows(total, total)


def _rows(table: pd.DataFrame, first_row: int) -> bytes:
    numbers = pa.array(range(first_row + 1, first_row + 1 + len(table))).cast(pa.string())
    cells = [_cells(column) for _, column in table.items()]
    rows = pc.binary_join_element_wise('<row r="', numbers, '">', *cells, "</row>", "")
    return "".join(rows.to_pylist()).encode()


def _cells(column: pd.Series) -> pa.Array:
    if pd.api.types.is_numeric_dtype(column):
        numbers = pa.array(column).cast(pa.string())
        return pc.binary_join_element_wise("<c><v>", numbers, "</v></c>", "").fill_null("<c/>")
    places, distinct = pd.factorize(column)
    texts = pc.utf8_slice_codeunits(pa.array(distinct.tolist(), pa.string()), 0, _MOST_CHARACTERS)
    for character, entity in _ENTITIES.items():
        texts = pc.replace_substring(texts, character, entity)
    texts = pc.replace_substring_regex(texts, _NOT_IN_XML, "\N{REPLACEMENT CHARACTER}")
    # Spreadsheets read _x0041_ as the letter A, unless its first character is so spelt itself.
    texts = pc.replace_substring_regex(texts, "_(x[0-9A-Fa-f]{4}_)", r"_x005F_\1")
    opening, closing = '<c t="inlineStr"><is><t xml:space="preserve">', "</t></is></c>"
    cells = pc.binary_join_element_wise(opening, texts, closing, "")
    return pc.if_else(pc.equal(texts, ""), "<c/>", cells).take(places)
