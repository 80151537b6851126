"""Typed data as tables of text: DataFrames, Parquet, Stata, JSON Lines and lists of rows."""

import json
import struct
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

import pandas as pd
import pyarrow as pa
from pandas.errors import CategoricalConversionWarning

from narrative.records.files import File
from narrative.records.table import Block, Blocks, Row, Table, block_rows, check_width, gather
from narrative.records.text_files import estimate_lines, open_text
from narrative.records.values import text_of, tidy
from narrative.runtime.errors import InputError


def _blocks(frames: Iterable[pd.DataFrame]) -> Blocks:
    start = 1
    for frame in frames:
        yield Block([_texts(cells) for _, cells in frame.items()], range(start, start + len(frame)))
        start += len(frame)


def _texts(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.StringDtype):
        texts = pa.array(column, pa.string()).fill_null("")
        return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
    # Iterating over the array keeps float32 as such, whose shortest spelling is the one typed.
    cells = column.to_numpy(None if column.dtype == "f4" else object)
    return pa.array(list(map(text_of, cells)), pa.string())


def _header(columns: Iterable[object]) -> list[str]:
    return [tidy(text_of(column)) for column in columns]


def of_frame(frame: pd.DataFrame) -> Table:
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
def _reading(file: File, kind: str) -> Iterator[IO[bytes]]:
    """The library's own words are left out of the message, since they may quote the file."""
    with file.open_whole() as stream:
        try:
            yield stream
        except (ValueError, OSError, struct.error, KeyError, NotImplementedError):
            raise InputError(
                f"{file.name} cannot be read as a {kind} file. Export it again, or give it the "
                "suffix of its real format."
            ) from None


def open_parquet(file: File) -> Table:
    import pyarrow.parquet as pq

    with _reading(file, "Parquet") as stream:
        metadata = pq.read_metadata(stream)
        header = _header(metadata.schema.to_arrow_schema().names)
    # Batches are small because their size in bytes is not known until they are read.
    size = min(block_rows(len(header)), 5_000)

    def blocks() -> Blocks:
        with _reading(file, "Parquet") as stream:
            parquet = pq.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
            yield from _blocks(
                batch.to_pandas(ignore_metadata=True, integer_object_nulls=True)
                for batch in parquet.iter_batches(size, use_threads=False)
            )

    return Table(file.name, header, blocks, lambda: metadata.num_rows)


def open_stata(file: File) -> Table:
    with _reading(file, "Stata") as stream, pd.read_stata(stream, iterator=True) as reader:
        header = _header(reader.variable_labels())

    def blocks() -> Blocks:
        size = block_rows(len(header))
        with (
            _reading(file, "Stata") as stream,
            pd.read_stata(stream, chunksize=size, order_categoricals=False) as reader,
        ):
            yield from _blocks(_stata_chunks(reader))

    return Table(file.name, header, blocks, lambda: sum(map(len, blocks())))


def _stata_chunks(reader: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    while True:
        # The warning is about categories that differ between chunks; we take their text.
        with warnings.catch_warnings(action="ignore", category=CategoricalConversionWarning):
            frame = next(reader, None)
        if frame is None:
            return
        yield frame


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


def open_json_lines(file: File, encoding: str) -> Table:
    def objects() -> Iterator[tuple[int, Any]]:
        with open_text(file, encoding) as text:
            for number, line in enumerate(text, 1):
                if not line or line.isspace():
                    continue
                try:
                    yield number, json.loads(line)
                except (ValueError, RecursionError):
                    raise InputError(
                        f"{file.name}, line {number} is not JSON. JSON Lines holds one whole "
                        "object on each line."
                    ) from None

    return _of_objects(file.name, objects, lambda: estimate_lines(file, encoding), "line")
