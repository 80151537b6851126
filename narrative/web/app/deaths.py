"""A run's deaths in one SQLite file, so that any is found and fetched without reading the export.

The table `deaths` has what a search shows. `pieces` has the `Records`, a few hundred in each row.
"""

import io
import json
import sqlite3
import unicodedata
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from narrative.records.records import Records
from narrative.runtime.arrays import Strings

FILE = "deaths.db"
PIECE = 500  # deaths
PAGE = 50
MOST_WORDS = 20  # of a search
_SHOWN = ["row", "id", "sex", "age", "age_band", "area", "year", "cause", "to_check"]
_SEARCHED = ["id", "cause", "who_code", "icd10", "icd11", "area", "year", "to_check"]
_EXCERPT = 160  # characters of a narrative
_SCHEMA = f"""
    CREATE TABLE deaths (
        row INTEGER PRIMARY KEY, {", ".join(_SHOWN[1:])}, excerpt, searched, piece, place
    );
    CREATE INDEX by_cause ON deaths (cause);
    CREATE TABLE pieces (piece INTEGER PRIMARY KEY, records BLOB);
"""


@dataclass(frozen=True)
class Found:
    """One page of a search."""

    deaths: list[sqlite3.Row]
    total: int
    causes: dict[str, int]  # of all the run's deaths, with their counts


def write_deaths(folder: Path, listed: pd.DataFrame, pieces: Iterable[Records]) -> None:
    """Store the report's list of deaths with the export's `pieces`, as read for a report."""
    listed = listed.set_index("row", drop=False)
    with closing(sqlite3.connect(folder / FILE)) as database, database:
        database.executescript(_SCHEMA)
        for number, records in enumerate(pieces):
            in_list = listed.index.get_indexer(records.interview["row"])
            counted = records.take(in_list >= 0)
            if not len(counted):
                continue
            rows = _rows(listed.iloc[in_list[in_list >= 0]], counted.narratives)
            rows = rows.assign(piece=number, place=range(len(rows)))
            marks = ", ".join("?" * len(rows.columns))
            database.executemany(f"INSERT INTO deaths VALUES ({marks})", rows.to_numpy().tolist())
            database.execute("INSERT INTO pieces VALUES (?, ?)", (number, _packed(counted)))


def _rows(deaths: pd.DataFrame, narratives: Strings) -> pd.DataFrame:
    facts = deaths[_SEARCHED].astype(object).fillna("").to_numpy()
    searched = [_folded(" ".join(cells)) for cells in np.column_stack([facts, narratives])]
    excerpts = list(map(_excerpt, narratives))
    return deaths[_SHOWN].astype(object).assign(excerpt=excerpts, searched=searched)


def _excerpt(text: str) -> str:
    return text if len(text) <= _EXCERPT else text[:_EXCERPT].rsplit(" ", 1)[0] + "…"


def _folded(text: str) -> str:
    """Without the differences of case, accents and spacing."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(text.casefold().split())


def _open(folder: Path) -> closing[sqlite3.Connection]:
    database = sqlite3.connect(f"{(folder / FILE).resolve().as_uri()}?mode=ro", uri=True)
    database.row_factory = sqlite3.Row
    return closing(database)


def search(folder: Path, words: str = "", cause: str = "", page: int = 1) -> Found:
    """The deaths of this cause that hold all these words, in the export's order.

    A death whose very ID was asked for comes first.
    """
    terms = _folded(words).split()[:MOST_WORDS]
    conditions = ["TRUE", *["instr(searched, ?)"] * len(terms)]
    if cause:
        conditions.append("cause = ?")
        terms.append(cause)
    shown = ", ".join([*_SHOWN, "excerpt"])
    matching = f"FROM deaths WHERE {' AND '.join(conditions)}"
    with _open(folder) as database:
        (total,) = database.execute(f"SELECT count(*) {matching}", terms).fetchone()
        deaths = database.execute(
            f"SELECT {shown} {matching} ORDER BY id != ?, row LIMIT ? OFFSET ?",
            [*terms, words.strip(), PAGE, (page - 1) * PAGE],
        ).fetchall()
        causes = database.execute("SELECT cause, count(*) FROM deaths GROUP BY cause").fetchall()
    return Found(deaths, total, dict(causes))


def fetch(folder: Path, row: int) -> Records | None:
    """The death in that row of the export, counted from 1, if the report lists it."""
    query = "SELECT records, place FROM deaths JOIN pieces USING (piece) WHERE row = ?"
    with _open(folder) as database:
        found = database.execute(query, [row]).fetchone()
    return _unpacked(found["records"], found["place"]) if found else None


def _packed(records: Records) -> bytes:
    """One Arrow table. A table's columns are named "table/column"; other fields are metadata."""
    records = replace(records, interview=records.interview[[]])  # no explanation reads it
    columns, tables, others = {}, [], {}
    for field in fields(records):
        value = getattr(records, field.name)
        if isinstance(value, np.ndarray):
            columns[field.name] = value
        elif isinstance(value, pd.DataFrame):
            tables.append(field.name)
            columns |= {f"{field.name}/{name}": cells.to_numpy() for name, cells in value.items()}
        else:
            others[field.name] = value
    about = json.dumps({"tables": tables, "others": others}, default=sorted)
    table, packed = pa.table(columns, metadata={"about": about}), io.BytesIO()
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_stream(packed, table.schema, options=options) as writer:
        writer.write_table(table)
    return packed.getvalue()


def _unpacked(packed: bytes, place: int) -> Records:
    """One death of a piece."""
    table = pa.ipc.open_stream(packed).read_all().slice(place, 1)
    about = json.loads(table.schema.metadata[b"about"])
    values: dict[str, Any] = about["others"]
    values["glossary"] = tuple(map(tuple, values["glossary"]))
    values["unread"] = frozenset(values["unread"])
    tables: dict[str, dict[str, pd.Series]] = {name: {} for name in about["tables"]}
    for name, column in zip(table.column_names, table.columns, strict=True):
        cells = column.to_numpy().copy()
        field, _, heading = name.partition("/")
        if field in tables:
            tables[field][heading] = pd.Series(cells, dtype=cells.dtype)
        else:
            values[field] = cells
    values |= {name: pd.DataFrame(columns, index=range(1)) for name, columns in tables.items()}
    return Records(**values)
