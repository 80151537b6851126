"""Tables to CSV, Excel or Parquet: whole or not at all, and with text that stays text."""

import codecs
import math
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from narrative.runtime.errors import InputError, listing
from narrative.runtime.outputs import whole_file

# Text that a spreadsheet would evaluate, or that looks like such text already escaped.
_FORMULA = r"'*(?:[\t\r\n]|[ ]*[=+\-@])"
_NEGATIVE_NUMBER = r"-[0-9]+(?:\.[0-9]+)?"
_ESCAPED = re.compile(f"'{_FORMULA}")
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767


def unescape(text: str) -> str:
    """Text as it was before we wrote it to a CSV file."""
    return text[1:] if _ESCAPED.match(text) else text


def _text(value: str) -> pa.Scalar:
    return pa.scalar(value, pa.large_string())


def _csv_cells(column: pd.Series) -> pa.Array:
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        return pa.array(column).cast(pa.large_string()).fill_null("")
    # Causes, codes and statuses repeat, so each distinct text is looked at once.
    positions, distinct = pd.factorize(column.astype("str"), use_na_sentinel=False)
    texts = pa.array(distinct, pa.large_string()).fill_null("")
    formula = pc.and_not(
        pc.match_substring_regex(texts, f"^{_FORMULA}"),
        pc.match_substring_regex(texts, f"^{_NEGATIVE_NUMBER}$"),
    )
    if formula.true_count:
        texts = pc.if_else(formula, _joined(_text("'"), texts), texts)
    # Spreadsheets may split at any of these, and would then find a formula in mid-cell.
    special = pc.match_substring_regex(texts, r'[",;\t\r\n]|^ ')
    if special.true_count:
        doubled = pc.replace_substring(texts, '"', '""')
        texts = pc.if_else(special, _joined(_text('"'), doubled, _text('"')), texts)
    return texts.take(positions)


def _joined(*parts: pa.Array | pa.Scalar) -> pa.Array:
    return pc.binary_join_element_wise(*parts, _text(""))


def csv_text(frame: pd.DataFrame, header: bool = True, separator: str = ",") -> str:
    """A table as CSV. An apostrophe goes before text that a spreadsheet would evaluate."""
    names = _csv_cells(pd.Series(list(map(str, frame.columns)), dtype="str"))
    lines = [separator.join(names.to_pylist())] if header else []
    if frame.size:
        columns = [_csv_cells(column) for _, column in frame.items()]
        lines += pc.binary_join_element_wise(*columns, _text(separator)).to_pylist()
    return "\n".join([*(line or '""' for line in lines), ""])


def _write_text(chunks: Iterator[pd.DataFrame], path: Path) -> None:
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    only_ascii = True
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, chunk in enumerate(chunks):
            text = csv_text(chunk, number == 0, separator)
            only_ascii = only_ascii and text.isascii()
            file.write(text)
    if not only_ascii:
        _mark_as_utf8(path)


def _mark_as_utf8(path: Path) -> None:
    """Put a byte-order mark first, without which Excel garbles accents.

    Files that need none get none, since some programs take it for part of the first heading.
    """
    with path.open("r+b") as file, tempfile.TemporaryFile(dir=path.parent) as copy:
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        file.seek(0)
        file.write(codecs.BOM_UTF8)
        shutil.copyfileobj(copy, file)


def _write_parquet(chunks: Iterator[pd.DataFrame], path: Path) -> None:
    import pyarrow.parquet as pq

    first = next(chunks)
    schema = pa.Schema.from_pandas(first, preserve_index=False).remove_metadata()
    schema = pa.schema(
        field.with_type(pa.string()) if pa.types.is_null(field.type) else field for field in schema
    )
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        for chunk in chain([first], chunks):
            writer.write_table(pa.Table.from_pandas(chunk, schema, preserve_index=False))


def _excel_rows(chunks: Iterator[pd.DataFrame]) -> Iterator[Iterable[object]]:
    rows = 1
    for number, chunk in enumerate(chunks):
        rows += len(chunk)
        if rows > _EXCEL_ROWS or chunk.shape[1] > _EXCEL_COLUMNS:
            raise InputError(
                f"An Excel sheet holds at most {_EXCEL_ROWS:,} rows and {_EXCEL_COLUMNS:,} "
                "columns. Write a .csv or .parquet file instead."
            )
        if number == 0:
            yield map(str, chunk.columns)
        yield from chunk.astype(object).where(chunk.notna(), None).to_numpy().tolist()


def _write_excel(chunks: Iterator[pd.DataFrame], path: Path) -> None:
    with open_workbook(path) as book:
        _fill(book.add_worksheet(), chunks)


@contextmanager
def open_workbook(path: Path) -> Iterator[Any]:
    """An XlsxWriter workbook of bounded memory, so each sheet must be written from the top down."""
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    # The rows wait in temporary files, which belong beside the output and not in a shared folder.
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        try:
            with xlsxwriter.Workbook(path, options) as book:
                # The same table gives the same bytes.
                book.set_properties({"created": datetime(2000, 1, 1)})
                yield book
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError inside, such as a full disk


def _fill(sheet: Any, chunks: Iterator[pd.DataFrame]) -> None:
    sheet.freeze_panes(1, 0)
    for row, cells in enumerate(_excel_rows(chunks)):
        for column, cell in enumerate(cells):
            if isinstance(cell, bool):
                sheet.write_boolean(row, column, cell)
            elif isinstance(cell, int | float) and math.isfinite(cell):
                sheet.write_number(row, column, cell)
            elif cell is not None and cell != "":
                write_string(sheet, row, column, str(cell))


def write_string(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    """Write a cell that is text whatever it holds. `style` is an XlsxWriter format."""
    if len(text) > _EXCEL_CHARACTERS:
        raise InputError(
            f"Row {row + 1} has a text of more than {_EXCEL_CHARACTERS:,} characters, which an "
            "Excel cell cannot hold. Write a .csv or .parquet file instead."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy this into the sheet as markup. In pieces, it is escaped.
        pieces = [text[:1], text[1:2], text[2:]]
        sheet.write_rich_string(row, column, *pieces, *([style] if style else []))
    else:
        sheet.write_string(row, column, text, style)


_WRITERS: dict[str, Callable[[Iterator[pd.DataFrame], Path], None]] = {
    ".csv": _write_text,
    ".tsv": _write_text,
    ".xlsx": _write_excel,
    ".parquet": _write_parquet,
}


def check_suffix(path: str | Path) -> None:
    """Refuse an output format that cannot be written. Call it before long work."""
    if Path(path).suffix.lower() not in _WRITERS and not Path(path).is_dir():
        raise InputError(
            f"Cannot tell which format to write to {path}. End the name in one of these: "
            f"{listing(_WRITERS)}."
        )


def write_tables(chunks: Iterable[pd.DataFrame], path: str | Path) -> None:
    """Write chunks with the same columns as one table, in the format of the path's suffix."""
    check_suffix(path)
    with whole_file(Path(path)) as draft:
        rest = iter(chunks)
        first = next(rest, pd.DataFrame())
        aligned = (c if c.columns.equals(first.columns) else c[first.columns] for c in rest)
        _WRITERS[Path(path).suffix.lower()](chain([first], aligned), draft)


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    write_tables([frame], path)
