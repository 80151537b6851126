"""A repeated record, with the ID and content of an earlier one, counts once.

Cumulative exports and files that were pasted twice make such repeats. The known cause is no part
of the content, since coding a death does not make it another. Nor are the kept columns, since
grouping by one must not change which deaths count.
"""

import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.util import hash_array

from narrative.records.joining import plain_ids
from narrative.records.records import Records
from narrative.runtime.arrays import Flags

log = logging.getLogger(__name__)
Hashes = NDArray[np.uint64]
_DETAILED = 200  # characters of a narrative that two deaths hardly share by chance


class Marked(NamedTuple):
    """Some records before their repeats are dropped."""

    records: Records
    repeated: Flags
    identities: Hashes
    contents: Hashes


Watcher = Callable[[Marked], None]


def without_repeats(records: Records) -> Records:
    """The first of each set of repeats, in order. What was left out is logged."""
    kept = list(drop_repeats([records]))
    return kept[0] if kept else records


def drop_repeats(chunks: Iterable[Records], watch: Watcher | None = None) -> Iterator[Records]:
    """The same across the chunks of one source, in bounded memory. No chunk is left empty.

    `watch` is shown each whole chunk first.
    """
    with closing(SeenRecords()) as seen:
        for records in chunks:
            marked = seen.mark(records)
            if watch:
                watch(marked)
            repeated = marked.repeated
            if not repeated.all():
                yield records.take(~repeated) if repeated.any() else records
        if seen.repeats:
            log.warning(
                f"Repeated records count once: left out {seen.repeats:,} with the ID and content "
                "of an earlier one."
            )
        if reused := seen.reused_ids():
            log.warning(
                f"{reused:,} records have the ID of an earlier one but other content, and count as "
                "deaths of their own. If they are corrections, delete the earlier versions."
            )
        if copies := seen.copies():
            log.warning(
                f"{copies:,} records have the long narrative, age, sex and answers of an earlier "
                "one, but not its ID, and count as deaths of their own. Delete any that are copies."
            )


class SeenRecords:
    """Remembers two 64-bit hashes of each record, in a temporary database that spills to disk."""

    def __init__(self) -> None:
        # A generator that holds this may be closed by another thread than the one that ran it.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute(
            "CREATE TABLE seen (id INT, content INT, detailed INT, PRIMARY KEY (id, content)) "
            "WITHOUT ROWID"
        )
        self.repeats = 0

    def mark(self, records: Records) -> Marked:
        """Which of these repeat a record that was marked before them."""
        ids, contents = _identities(records), _contents(records)
        signed = ids.view(np.int64).tolist(), contents.view(np.int64).tolist()  # as SQLite needs
        detailed = [len(text) >= _DETAILED for text in records.narratives]
        insert = self._database.cursor().execute
        repeated = np.array(
            [
                insert("INSERT OR IGNORE INTO seen VALUES (?, ?, ?)", row).rowcount == 0
                for row in zip(*signed, detailed, strict=True)
            ],
            dtype=bool,
        )
        self.repeats += int(repeated.sum())
        return Marked(records, repeated, ids, contents)

    def reused_ids(self) -> int:
        """How many records have the ID of an earlier one, and are no repeats."""
        query = "SELECT count(*) - count(DISTINCT id) FROM seen"
        return self._database.execute(query).fetchone()[0]

    def copies(self) -> int:
        """How many records have a long narrative and all the content of one with another ID."""
        query = "SELECT count(*) - count(DISTINCT content) FROM seen WHERE detailed"
        return self._database.execute(query).fetchone()[0]

    def close(self) -> None:
        self._database.close()


def _identities(records: Records) -> Hashes:
    """IDs may start afresh in each module and site. A rejected record is not its correction."""
    fields = {
        "id": plain_ids(records),
        "module": records.modules,
        "site": records.sites,
        "status": records.statuses,
    }
    return _hash_rows(pd.DataFrame(fields, dtype=object))


def _contents(records: Records) -> Hashes:
    texts = pd.DataFrame({"narrative": records.narratives, "sex": records.sexes}, dtype=object)
    ages = pd.DataFrame({"age": records.ages.round(6), "infant": records.infants}, dtype=float)
    tables = (texts, ages, records.answers, records.quantities, records.choices)
    return np.sum([_hash_rows(table) for table in tables], axis=0, dtype=np.uint64)


def _hash_rows(table: pd.DataFrame) -> Hashes:
    """A sum over the filled cells, so that neither the columns' order nor empty ones matter."""
    total = np.zeros(len(table), np.uint64)
    names = hash_array(table.columns.to_numpy(object))
    for name, cells in zip(names, table.to_numpy().T, strict=True):
        rows = np.flatnonzero(cells != "" if cells.dtype == object else ~np.isnan(cells))
        total[rows] += hash_array(hash_array(cells[rows], categorize=False) ^ name)
    return total
