"""Open a file, a folder, a DataFrame or a list of rows as tables of text."""

import json
import struct
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from pandas.errors import CategoricalConversionWarning

from narrative.records.delimited import estimate_lines, lines_of, open_delimited
from narrative.records.table import Block, Row, Table, block_rows, check_width, gather
from narrative.records.values import text_of, tidy
from narrative.runtime.errors import InputError, listing

Source: TypeAlias = str | Path | pd.DataFrame
_WORKBOOKS = (".xlsx", ".xlsm", ".xls")
_JSON_LINES = (".jsonl", ".ndjson")
_PARQUET = (".parquet", ".pq")
SUFFIXES = (".csv", ".tsv", *_WORKBOOKS, *_PARQUET, *_JSON_LINES, ".dta")
_NOT_READ = (".zip", ".gz", ".json", ".ods", ".xlsb", ".sav", ".rds", ".rdata", ".pdf", ".docx")


def files_of(path: str | Path) -> list[Path]:
    """The file itself, or the tables directly inside a folder, in order of name."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError(f"{path} is a pipe or a device. Save the data to a file, and give that.")
    files = sorted(
        file
        for file in path.iterdir()
        if file.suffix.lower() in SUFFIXES and file.is_file() and file.name[0] not in ".~"
    )
    if not files:
        raise InputError(f"{path} holds no table. Give a file of these: {listing(SUFFIXES)}.")
    return files


def open_tables(
    source: Source, encoding: str | None, sheet: str | None, named: frozenset[str]
) -> Iterator[Table]:
    """`named` holds column names given by the user, which help to find the header."""
    if isinstance(source, pd.DataFrame):
        yield _of_frame(source)
        return
    for path in files_of(source):
        suffix = path.suffix.lower()
        if suffix in _NOT_READ:
            raise InputError(
                f"{path.name}: {suffix} files are not read. Unpack it, or save it as one of "
                f"these: {listing(SUFFIXES)}."
            )
        if path.stat().st_size == 0:
            raise InputError(f"{path.name} is empty. Give a table with a header and rows.")
        if suffix in _WORKBOOKS:
            from narrative.records.workbooks import open_workbook

            yield open_workbook(path, sheet, named)
        elif suffix in _PARQUET:
            yield _open_parquet(path)
        elif suffix in _JSON_LINES:
            yield _open_json_lines(path, encoding or "utf-8")
        elif suffix == ".dta":
            yield _open_stata(path)
        else:
            yield open_delimited(path, encoding, named)


def _blocks(frames: Iterable[pd.DataFrame]) -> Iterator[Block]:
    start = 1
    for frame in frames:
        cells = pd.DataFrame(
            {place: _texts(frame.iloc[:, place]) for place in range(frame.shape[1])},
            index=range(len(frame)),
            dtype=object,
        )
        yield Block(cells.to_numpy(), range(start, start + len(frame)))
        start += len(frame)


def _texts(column: pd.Series) -> Any:
    if isinstance(column.dtype, pd.StringDtype):
        return column.to_numpy(object, na_value="")
    # Iterating over the array keeps float32 as such, whose shortest spelling is the one typed.
    return [text_of(value) for value in column.to_numpy(None if column.dtype == "f4" else object)]


def _header(columns: Iterable[object]) -> list[str]:
    return [tidy(text_of(column)) for column in columns]


def _of_frame(frame: pd.DataFrame) -> Table:
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    step = block_rows(frame.shape[1])
    return Table(
        "The table",
        _header(frame.columns),
        lambda: _blocks(frame.iloc[start : start + step] for start in range(0, len(frame), step)),
        lambda: len(frame),
    )


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except (InputError, PermissionError):
        raise
    except (ValueError, OSError, struct.error, KeyError, NotImplementedError) as error:
        raise InputError(
            f"{path.name} cannot be read as a {kind} file ({tidy(str(error))[:200]}). Export it "
            "again, or give it the suffix of its real format."
        ) from None


def _open_parquet(path: Path) -> Table:
    import pyarrow.parquet as pq

    with _reading(path, "Parquet"):
        metadata = pq.read_metadata(path)
        header = _header(metadata.schema.to_arrow_schema().names)
    # Batches are small because their size in bytes is not known until they are read.
    size = min(block_rows(len(header)), 5_000)

    def frames() -> Iterator[pd.DataFrame]:
        with (
            _reading(path, "Parquet"),
            pq.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False) as file,
        ):
            for batch in file.iter_batches(size, use_threads=False):
                yield batch.to_pandas(ignore_metadata=True, integer_object_nulls=True)

    return Table(path.name, header, lambda: _blocks(frames()), lambda: metadata.num_rows)


def _open_stata(path: Path) -> Table:
    with _reading(path, "Stata"), pd.read_stata(path, iterator=True) as file:
        header = _header(file.variable_labels())

    def frames() -> Iterator[pd.DataFrame]:
        size = block_rows(len(header))
        with (
            _reading(path, "Stata"),
            pd.read_stata(path, chunksize=size, order_categoricals=False) as file,
        ):
            while True:
                # The warning is about categories that differ between chunks; we take their text.
                with warnings.catch_warnings(
                    action="ignore", category=CategoricalConversionWarning
                ):
                    frame = next(file, None)
                if frame is None:
                    return
                yield frame

    return Table(path.name, header, lambda: _blocks(frames()), lambda: sum(map(len, frames())))


def _of_objects(
    name: str,
    objects: Callable[[], Iterable[tuple[int, Any]]],
    estimate_rows: Callable[[], int],
    unit: str,
) -> Table:
    """The columns are every key of any object, so a first pass collects them."""
    keys: dict[str, Any] = {}
    for line, entry in objects():
        if not isinstance(entry, dict | Mapping):
            raise InputError(
                f'{name}, {unit} {line}: expected an object, such as {{"narrative": "..."}}.'
            )
        keys.update(entry)
        check_width(name, len(keys))

    def rows() -> Iterator[Row]:
        for line, entry in objects():
            yield line, list(map(text_of, map(entry.get, keys)))

    return Table(name, _header(keys), lambda: gather(rows(), len(keys)), estimate_rows, unit)


def of_rows(rows: list[Mapping[str, Any]]) -> Table:
    return _of_objects("The request", lambda: enumerate(rows, 1), lambda: len(rows), "record")


def _open_json_lines(path: Path, encoding: str) -> Table:
    def objects() -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(lines_of(path, encoding), 1):
            if line and not line.isspace():
                try:
                    yield number, json.loads(line)
                except (ValueError, RecursionError) as error:
                    raise InputError(
                        f"{path.name}, line {number} is not JSON ({error}). JSON Lines holds one "
                        "whole object on each line."
                    ) from None

    def estimate_rows() -> int:
        sizes = [len(line.encode(encoding)) for line in islice(lines_of(path, encoding), 10_000)]
        return estimate_lines(path, len(sizes), sum(sizes))

    return _of_objects(path.name, objects, estimate_rows, "line")
