"""CSV and TSV files. The header and the separator are where known column names appear."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from narrative.records import limits
from narrative.records.table import Row, Table, body, check_width, find_header, gather, headings
from narrative.runtime.errors import InputError

SEPARATORS = ",;\t|"
_SAMPLE_BYTES = 4_000_000
_HEAD_CHARACTERS = 500_000


def _sample(path: Path) -> bytes:
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    end = sample.rfind(b"\n")
    # An even cut at a line end splits no character in any of the encodings.
    return sample[: end + end % 2] if len(sample) == _SAMPLE_BYTES and end > 0 else sample


def detect_encoding(path: Path) -> str:
    from charset_normalizer import from_bytes

    # The first encoding that decodes is wanted. Left to judge how natural the text looks, the
    # library takes tables of codes for noise, and then garbles valid UTF-8.
    match = from_bytes(
        _sample(path),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=10,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(
            f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding with "
            "--encoding. If it is not a text table, give it its right suffix (.xlsx, .parquet, "
            ".dta) or unpack it."
        )
    return match.encoding


def lines_of(path: Path, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding, newline="") as file:
            line = file.readline(limits.ROW_CHARACTERS)
            yield _whole(line, path).removeprefix("\ufeff")
            while line := file.readline(limits.ROW_CHARACTERS):
                yield line if len(line) < limits.COLUMNS else _whole(line, path)
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {encoding} text throughout. Name its encoding, as in "
            "--encoding cp1252, or save it again as UTF-8."
        ) from None
    except LookupError:
        raise InputError(f"'{encoding}' is not an encoding. Try --encoding cp1252.") from None


def _whole(line: str, path: Path) -> str:
    if len(line) >= limits.ROW_CHARACTERS:
        raise InputError(
            f"{path.name} has a line of {limits.ROW_CHARACTERS:,} characters or more, which is "
            "the limit. Check that the file is a table with one death on each row."
        )
    return line


def estimate_lines(path: Path, sample_rows: int, sample_bytes: int) -> int:
    return round(sample_rows * path.stat().st_size / max(sample_bytes, 1))


def _rows(path: Path, encoding: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(
        lines_of(path, encoding), delimiter=separator, strict=True, skipinitialspace=True
    )
    start = 1
    try:
        for row in reader:
            yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path.name}, line {start}: a quoted cell is not closed properly ({error}). Put "
            'quotes around the whole cell and double those inside it (""), or save the file '
            "again from a spreadsheet."
        ) from None


def _first_rows(head: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):
        rows.extend(islice(reader, limits.HEADER_ROWS))
    return rows


def open_delimited(path: Path, encoding: str | None, named: frozenset[str]) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
    encoding = encoding or detect_encoding(path)
    head = ""
    for line in islice(lines_of(path, encoding), 10 * limits.HEADER_ROWS):
        head += line[: _HEAD_CHARACTERS - len(head)]
        if len(head) == _HEAD_CHARACTERS:
            break
    found = {mark: find_header(_first_rows(head, mark), named) for mark in SEPARATORS}
    separator = max(SEPARATORS, key=lambda mark: found[mark][0])
    (_, filled), place = found[separator]
    if not filled:
        raise InputError(f"{path.name} is empty. Give a table with a header and a row per death.")
    check_width(path.name, filled)
    _, top = next(islice(_rows(path, encoding, separator), place, None))
    header = headings(top)

    def rows() -> Iterator[Row]:
        under = islice(_rows(path, encoding, separator), place + 1, None)
        return body(under, top, path.name, "line")

    def estimate_rows() -> int:
        sample = _sample(path)
        text = io.StringIO(sample.decode(encoding, errors="replace"), newline="")
        count = sum(any(row) for row in csv.reader(text, delimiter=separator))
        return estimate_lines(path, max(count - 1, 0), len(sample))

    return Table(
        path.name, header, lambda: gather(rows(), len(header)), estimate_rows, "line", separator
    )
