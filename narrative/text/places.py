"""Positions in a stream of words, searched many at a time."""

from functools import cached_property

import numpy as np

from narrative.runtime.arrays import Flags, Ints


class Places:
    """Where the words of one kind stand. Every question is asked of an array of positions."""

    def __init__(self, at: Ints, size: int) -> None:
        self.at, self.size = at, size

    @cached_property
    def _padded(self) -> Ints:
        return np.concatenate([[-1], self.at, [self.size]])

    def __len__(self) -> int:
        return len(self.at)

    def where(self, kept: Flags) -> "Places":
        return Places(self.at[kept], self.size)

    def next(self, positions: Ints) -> Ints:
        """The first place at or after each position, or the size of the stream."""
        return self._padded[self.at.searchsorted(positions) + 1]

    def previous(self, positions: Ints) -> Ints:
        """The last place before each position, or -1."""
        return self._padded[self.at.searchsorted(positions)]

    def within(self, starts: Ints, ends: Ints) -> Flags:
        """Whether there is a place from each start up to, but not including, its end."""
        return self.next(starts) < ends

    def around(self, positions: Ints) -> tuple[Ints, Ints]:
        """With the places as boundaries, the start and end of the stretch around each position."""
        following = self.at.searchsorted(positions, side="right")
        return self._padded[following] + 1, self._padded[following + 1]


def ranges(starts: Ints, ends: Ints) -> Ints:
    """Every position from each start up to its end, one range after another."""
    lengths = np.maximum(ends - starts, 0)
    return np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
