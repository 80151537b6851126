"""Every sentence of a stream, for the rules that judge them all."""

import numpy as np

from narrative.runtime.arrays import Flags, Ints
from narrative.text.kinds import Kind
from narrative.text.layout import SENTENCE, Layout


class Sentences:
    """Each method gives a flag for each sentence."""

    def __init__(self, layout: Layout) -> None:
        stream = layout.stream
        self.ends = layout.places(SENTENCE).at  # the places of their full stops
        self.starts = np.concatenate([[0], self.ends + 1])[:-1]
        self._kinds = np.bitwise_or.reduceat(layout.symbols.kinds.take(stream.ids), self.starts)
        numbers = np.arange(len(self.ends), dtype=np.int32)
        self._of_word = np.repeat(numbers, self.ends + 1 - self.starts)
        self._firsts = self._of_word[stream.starts[:-1]]  # each narrative's first sentence

    def have(self, kinds: Kind) -> Flags:
        """Whether a word of any of these kinds stands in it."""
        return self._kinds & np.uint64(kinds) != 0

    def hold(self, positions: Ints) -> Flags:
        flags = np.zeros(len(self.ends), dtype=bool)
        flags[self._of_word[positions]] = True
        return flags

    def in_narrative_with(self, flagged: Flags) -> Flags:
        """Whether it or another sentence of its narrative is flagged."""
        by_narrative = np.logical_or.reduceat(flagged, self._firsts)
        return np.repeat(by_narrative, np.diff(self._firsts, append=len(flagged)))
