"""Open a file, a folder, an archive or a DataFrame as tables of text."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from narrative.records import frames
from narrative.records.delimited import find_separator, open_delimited
from narrative.records.files import File, files_of, is_collection
from narrative.records.header import Named, is_side_table, tells_of_deaths
from narrative.records.table import Table
from narrative.records.text_files import detect_encoding
from narrative.runtime.errors import InputError, listing

Source: TypeAlias = str | Path | pd.DataFrame
_WORKBOOKS = (".xlsx", ".xlsm", ".xls")
_JSON_LINES = (".jsonl", ".ndjson")
_PARQUET = (".parquet", ".pq")
SUFFIXES = (".csv", ".tsv", *_WORKBOOKS, *_PARQUET, *_JSON_LINES, ".dta")
_TABLE_OR_PROSE = (".txt", ".tab", ".dat", "")
_OTHER_DATA = (
    ".zip", ".7z", ".rar", ".tar", ".tgz", ".bz2", ".xz", ".json", ".ods", ".xlsb", ".numbers",
    ".sav", ".sas7bdat", ".rds", ".rda", ".rdata", ".dbf", ".mdb", ".accdb", ".feather",
)  # fmt: skip
_DOCUMENTS = (".pdf", ".doc", ".docx")
# What interviews attach. Their names may be people's, so they are only counted.
_MEDIA = (".m4a", ".mp3", ".amr", ".wav", ".ogg", ".aac", ".3gp", ".mp4", ".jpg", ".jpeg", ".png")


class Opener:
    """Opens sources as tables, and notes in `left_out` the files and sheets that hold no deaths."""

    def __init__(self, encoding: str | None, sheet: str | None, named: Named) -> None:
        self._encoding, self._sheet, self._named = encoding, sheet, named
        self.left_out: list[str] = []

    def tables(self, source: Source) -> Iterator[Table]:
        if isinstance(source, pd.DataFrame):
            yield frames.of_frame(source)
            return
        path = Path(source)
        files = files_of(path, self.left_out)
        if not is_collection(path):
            yield from self._open(files[0])
            return
        found = False
        for file in self._that_may_be_tables(files):
            for table in self._open(file):
                if is_side_table(table.header):
                    self.left_out.append(f"{table.name} (a log, a repeat group or results)")
                else:
                    found = True
                    yield table
        if not found:
            raise InputError(
                f"{path} holds no table of deaths. Give a file of these: {listing(SUFFIXES)}."
            )

    def _that_may_be_tables(self, files: list[File]) -> list[File]:
        if unread := [file.name for file in files if file.suffix in _OTHER_DATA]:
            raise InputError(
                f"These files may hold deaths, but cannot be read: {listing(unread)}. Unpack "
                "them or save them as CSV, or move them away if they hold none."
            )
        kept, media = [], Counter[str]()
        for file in files:
            if file.suffix in SUFFIXES or (file.suffix in _TABLE_OR_PROSE and self._is_table(file)):
                kept.append(file)
            elif file.suffix in _MEDIA:
                media[file.suffix] += 1
            else:
                self.left_out.append(file.name)
        self.left_out += [f"{count:,} {suffix} files" for suffix, count in media.items()]
        return kept

    def _is_table(self, file: File) -> bool:
        if not file.size:
            return False
        _, header = find_separator(file, self._encoding or detect_encoding(file), self._named)
        return header.known > 1 or tells_of_deaths(header.cells, self._named)

    def _open(self, file: File) -> list[Table]:
        if file.suffix in (*_OTHER_DATA, *_DOCUMENTS):
            raise InputError(
                f"{file.name}: {file.suffix} files are not read. Unpack it, or save it as one of "
                f"these: {listing(SUFFIXES)}."
            )
        if not file.size and not file.packed:
            raise InputError(f"{file.name} is empty. Give a table with a header and rows.")
        if file.suffix in _WORKBOOKS:
            from narrative.records.workbooks import open_workbook

            return open_workbook(file, self._sheet, self._named, self.left_out)
        if file.suffix in _PARQUET:
            return [frames.open_parquet(file)]
        if file.suffix in _JSON_LINES:
            return [frames.open_json_lines(file, self._encoding or "utf-8")]
        if file.suffix == ".dta":
            return [frames.open_stata(file)]
        return [open_delimited(file, self._encoding, self._named)]
