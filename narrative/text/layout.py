"""A stream of English words, divided into sentences and clauses for the rules to search."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from narrative.runtime.arrays import Flags, Floats, Ints
from narrative.text.background import Background
from narrative.text.kinds import Kind
from narrative.text.places import Places
from narrative.text.stream import Stream
from narrative.text.symbols import Symbols

# What ends each stretch of text. Each is a part of the one above it.
SENTENCE = Kind.END
EPISODE = SENTENCE | Kind.TURN  # "...; then ...", "... This year ..."
STATEMENT = EPISODE | Kind.CONTRAST | Kind.COMMA | Kind.SUBORDINATE
CLAUSE = STATEMENT | Kind.JOIN


class Layout:
    def __init__(
        self, stream: Stream, symbols: Symbols, negated: Flags, background: Background
    ) -> None:
        self.stream, self.symbols, self.negated = stream, symbols, negated
        self._background = background
        self._places: dict[int, Places] = {}

    def __len__(self) -> int:
        return len(self.stream.ids)

    def places(self, kinds: Kind) -> Places:
        """Where the words of any of these kinds stand."""
        if kinds not in self._places:
            wanted = self.symbols.kinds & np.uint64(kinds) != 0
            self._places[kinds] = Places(np.flatnonzero(wanted.take(self.stream.ids)), len(self))
        return self._places[kinds]

    def affirmed(self, kinds: Kind) -> Places:
        """The same, without the words that a negation governs."""
        places = self.places(kinds)
        return places.where(~self.negated[places.at])

    def is_a(self, positions: Ints, kinds: Kind) -> Flags:
        """A position beyond either end of the stream counts as a full stop."""
        ids = self.stream.ids[np.minimum(np.maximum(positions, -1), len(self) - 1)]
        return self.symbols.kinds[ids] & np.uint64(kinds) != 0

    def around(self, positions: Ints, stretch: Kind) -> tuple[Ints, Ints]:
        """The start and end of the sentence, episode, statement or clause of each position."""
        return self.places(stretch).around(positions)

    def near(self, positions: Ints, kinds: Kind, before: int, after: int, stretch: Kind) -> Flags:
        """Whether a word of these kinds is within so many words, in the same stretch."""
        starts, ends = self.around(positions, stretch)
        places = self.places(kinds)
        earlier = places.within(np.maximum(starts, positions - before), positions)
        return earlier | places.within(positions + 1, np.minimum(ends, positions + after + 1))

    def in_narrative(self, positions: Ints, places: Places) -> Flags:
        rows = self.stream.narrative_of(positions)
        return places.within(self.stream.starts[rows], self.stream.starts[rows + 1])

    def look_up(self, positions: Ints, table: Mapping[str, float], missing: float) -> np.ndarray:
        """A table's value for the word at each position, as written or else as a lemma."""
        distinct, numbers = np.unique(self.stream.ids[positions], return_inverse=True)
        symbols, root = self.symbols, self.symbols.normaliser.root
        values = [
            table.get(symbols.words[symbol], table.get(root(symbols.forms[symbol]), missing))
            for symbol in distinct.tolist()
        ]
        return np.array(values, dtype=type(missing))[numbers]

    def is_word(self, positions: Ints, word: str) -> Flags:
        return self.stream.ids.take(positions, mode="clip") == self.symbols.of(word)

    def ages(self, positions: Ints) -> Floats:
        """The age of the deceased in the narrative of each position."""
        return self._background.ages[self.stream.narrative_of(positions)]

    def sexes(self, positions: Ints) -> tuple[Flags, Flags]:
        """Whether the deceased is known to be male, and whether female."""
        rows = self.stream.narrative_of(positions)
        return self._male[rows], self._female[rows]

    @cached_property
    def _male(self) -> Flags:
        return np.asarray(self._background.sexes == "male")

    @cached_property
    def _female(self) -> Flags:
        return np.asarray(self._background.sexes == "female")
