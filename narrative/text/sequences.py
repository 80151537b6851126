"""Token IDs of many narratives, stored flat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from narrative.runtime.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class Sequences:
    """Narrative i is `ids[starts[i]:starts[i + 1]]`. ID 0 is kept for padding."""

    ids: Ints
    starts: Ints

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> "Sequences":
        lengths = np.fromiter(map(len, lists), dtype=np.int64, count=len(lists))
        return cls.from_lengths(np.fromiter(chain.from_iterable(lists), dtype=np.int64), lengths)

    @classmethod
    def from_lengths(cls, ids: Ints, lengths: Ints) -> "Sequences":
        return cls(ids, _starts_of(lengths))

    @classmethod
    def concat(cls, parts: Sequence["Sequences"]) -> "Sequences":
        ids = np.concatenate([part.ids for part in parts])
        return cls.from_lengths(ids, np.concatenate([part.lengths for part in parts]))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @cached_property
    def owners(self) -> Ints:
        """The narrative that each token belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def take(self, rows: Ints) -> "Sequences":
        firsts = self.starts.take(rows)
        lengths = self.starts[1:].take(rows) - firsts
        starts = _starts_of(lengths)
        places = np.repeat(firsts - starts[:-1], lengths)
        places += np.arange(len(places))
        return Sequences(self.ids.take(places), starts)

    def keep(self, tokens: Flags) -> "Sequences":
        """The same narratives with only the flagged tokens."""
        kept = np.flatnonzero(tokens)
        return Sequences(self.ids[kept], kept.searchsorted(self.starts))

    def count(self, tokens: Flags) -> Ints:
        """How many flagged tokens each narrative has."""
        return np.diff(np.flatnonzero(tokens).searchsorted(self.starts))

    @cached_property
    def bag(self) -> "Bag":
        """Most learners ask for it, so it is kept."""
        return Bag.of(self.owners, self.ids, len(self))

    def counts(self, size: int) -> Any:
        """A sparse matrix of narratives by IDs."""
        return self.bag.matrix(self.bag.repeats.copy(), size)

    def padded(self, width: int) -> Ints:
        """A matrix of IDs, zero after each narrative's end. No narrative may exceed `width`."""
        matrix = np.zeros((len(self), width), dtype=np.int64)
        matrix[np.arange(width) < self.lengths[:, None]] = self.ids
        return matrix


def _starts_of(lengths: Ints) -> Ints:
    starts = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


class Bag(NamedTuple):
    """Each narrative's distinct IDs in rising order, and how often it has each."""

    distinct: Sequences
    repeats: Floats

    @classmethod
    def of(cls, owners: Ints, ids: Ints, narratives: int) -> "Bag":
        """From each ID with the number of its narrative, in any order."""
        size = int(ids.max(initial=0)) + 1
        # Small numbers sort twice as fast.
        narrow = np.int32 if (narratives + 1) * size < 2**31 else np.int64
        keys, repeats = np.unique((owners * size + ids).astype(narrow), return_counts=True)
        firsts = np.arange(narratives + 1) * size
        starts = keys.searchsorted(firsts.astype(narrow))
        distinct = keys - np.repeat(firsts[:-1], np.diff(starts))
        return cls(Sequences(distinct, starts), repeats.astype(np.float32))

    def matrix(self, values: Floats, size: int) -> Any:
        """A sparse matrix of narratives by IDs, from a value for each of the distinct IDs."""
        from scipy import sparse

        ids, starts = self.distinct.ids, self.distinct.starts
        return sparse.csr_array((values, ids, starts), shape=(len(self.distinct), size))

    def sums(self, values: Floats, table: np.ndarray) -> Floats:
        """`matrix(values) @ table`, for a table of which most rows are unused or all zeros."""
        ids = self.distinct.ids
        used = np.bincount(ids, minlength=len(table)) > 0
        used[used] = table[used].any(axis=1)
        kept = used[ids]
        renumbered = Sequences(np.cumsum(used)[ids] - 1, self.distinct.starts).keep(kept)
        matrix = Bag(renumbered, self.repeats[kept]).matrix(values[kept], int(used.sum()))
        return matrix @ table[used].astype(np.float32)

    def unit_rows(self, values: Floats, size: int) -> Any:
        """`matrix`, with each row scaled to unit length unless it is all zeros."""
        owners = self.distinct.owners
        lengths = np.sqrt(np.bincount(owners, values**2)).astype(np.float32)
        return self.matrix(values / np.where(lengths > 0, lengths, 1)[owners], size)


def length_batches(lengths: Ints, budget: int) -> Iterator[Ints]:
    """Row numbers, longest first, in batches of about `budget` tokens with their padding."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        size = max(budget // max(lengths[order[0]], 4), 1)
        yield order[:size]
        order = order[size:]
