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
        return cls(ids, np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64))

    @classmethod
    def concat(cls, parts: Sequence["Sequences"]) -> "Sequences":
        ids = np.concatenate([part.ids for part in parts])
        return cls.from_lengths(ids, np.concatenate([part.lengths for part in parts]))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @cached_property
    def owners(self) -> Ints:
        """The narrative that each token belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def take(self, rows: Ints) -> "Sequences":
        first = self.starts[rows]
        lengths = self.starts[rows + 1] - first
        shifts = np.repeat(first - (np.cumsum(lengths) - lengths), lengths)
        return self.from_lengths(self.ids[np.arange(len(shifts)) + shifts], lengths)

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


class Bag(NamedTuple):
    """Each narrative's distinct IDs in rising order, and how often it has each."""

    distinct: Sequences
    repeats: Floats

    @classmethod
    def of(cls, owners: Ints, ids: Ints, narratives: int) -> "Bag":
        """From each ID with the number of its narrative, in any order."""
        size = int(ids.max(initial=0)) + 1
        keys, repeats = np.unique(owners * size + ids, return_counts=True)
        starts = keys.searchsorted(np.arange(narratives + 1) * size)
        return cls(Sequences(keys % size, starts), repeats.astype(np.float32))

    def matrix(self, values: Floats, size: int) -> Any:
        """A sparse matrix of narratives by IDs, from a value for each of the distinct IDs."""
        from scipy import sparse

        ids, starts = self.distinct.ids, self.distinct.starts
        return sparse.csr_array((values, ids, starts), shape=(len(self.distinct), size))

    def sums(self, values: Floats, table: np.ndarray) -> Floats:
        """`matrix(values) @ table`. Only the rows that are used are converted to floats."""
        ids, starts = self.distinct.ids, self.distinct.starts
        used = np.bincount(ids, minlength=len(table)) > 0
        renumbered = Bag(Sequences(np.cumsum(used)[ids] - 1, starts), self.repeats)
        return renumbered.matrix(values, int(used.sum())) @ table[used].astype(np.float32)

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
