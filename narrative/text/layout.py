"""A stream of English words, divided into sentences and clauses for the rules to search."""

from collections.abc import Callable
from functools import cache, cached_property

import numpy as np

from narrative.runtime.arrays import Flags, Floats, Ints
from narrative.text.background import Background
from narrative.text.kinds import TELLING, Kind
from narrative.text.places import Places
from narrative.text.stream import Stream
from narrative.text.symbols import Symbols

# What ends each stretch of text. Each is a part of the one above it.
SENTENCE = Kind.END
EPISODE = SENTENCE | Kind.TURN  # "...; then ...", "... This year ..."
STATEMENT = EPISODE | Kind.CONTRAST | Kind.COMMA | Kind.SUBORDINATE
CLAUSE = STATEMENT | Kind.JOIN

# Most searches need only one of these parts of the stream, which makes them several times faster.
_EVERY_KIND = int(~Kind(0))
_COMMON = CLAUSE | Kind.LINK | Kind.STATE | Kind.MODIFIER | Kind.THEIRS | Kind.MINE | Kind.SUBJECT
_COMMON |= Kind.PASSIVE | Kind.OBJECT | Kind.HE | Kind.SHE | Kind.ACT | Kind.CARRY | Kind.FORMULA
_CONTENT = TELLING | Kind.DEATH | Kind.ILL | Kind.BIRTH | Kind.UNIT | Kind.NUMBER | Kind.KIN
_CONTENT |= Kind.DECEASED | Kind.COMPOUND | Kind.LASTING | Kind.PASSING
_OF_PEOPLE = _COMMON & ~(CLAUSE | Kind.LINK | Kind.STATE | Kind.MODIFIER) | Kind.DECEASED | Kind.KIN
_FAMILIES = (int(CLAUSE), int(~(_COMMON | _CONTENT)), int(~_COMMON), int(_OF_PEOPLE))


@cache
def _family_of(kinds: int) -> int:
    return next((family for family in _FAMILIES if int(kinds) & family == kinds), _EVERY_KIND)


class Layout:
    def __init__(
        self, stream: Stream, symbols: Symbols, negated: Flags, background: Background
    ) -> None:
        self.stream, self.symbols, self.negated = stream, symbols, negated
        self._background = background
        # A stream ends with a full stop. This copy also begins with one, and so is shifted by one.
        self._between_stops = np.concatenate([stream.ids[-1:], stream.ids])
        self._places: dict[int, Places] = {}
        self._families: dict[int, tuple[Ints, np.ndarray]] = {}

    def __len__(self) -> int:
        return len(self.stream.ids)

    def places(self, kinds: Kind) -> Places:
        """Where the words of any of these kinds stand."""
        if kinds not in self._places:
            at, bits = self._family(_family_of(kinds))
            self._places[kinds] = Places(at.compress(bits & int(kinds) != 0), len(self))
        return self._places[kinds]

    def _family(self, family: int) -> tuple[Ints, np.ndarray]:
        """The positions and kinds of a family's words."""
        if family not in self._families:
            kinds, ids = self.symbols.kinds, self.stream.ids
            at = np.flatnonzero((kinds & np.uint64(family) != 0).take(ids))
            self._families[family] = at, kinds.take(ids.take(at))
        return self._families[family]

    def affirmed(self, kinds: Kind) -> Places:
        """The same, without the words that a negation governs."""
        places = self.places(kinds)
        return places.where(~self.negated[places.at])

    def is_a(self, positions: Ints, kinds: Kind) -> Flags:
        """A position beyond either end of the stream counts as a full stop."""
        return self.symbols.kinds.take(self._symbols_at(positions)) & int(kinds) != 0

    def _symbols_at(self, positions: Ints) -> Ints:
        return self._between_stops.take(positions + 1, mode="clip")

    def around(self, positions: Ints, stretch: Kind) -> tuple[Ints, Ints]:
        """The start and end of the sentence, episode, statement or clause of each position."""
        return self.places(stretch).around(positions)

    def near(self, positions: Ints, kinds: Kind, before: int, after: int, stretch: Kind) -> Flags:
        """Whether a word of these kinds is within so many words, in the same stretch."""
        if not (len(positions) and len(self.places(kinds))):
            return np.zeros(len(positions), dtype=bool)
        places = self.places(kinds)
        earlier, later = places.previous(positions), places.next(positions + 1)
        found = (earlier >= positions - before) | (later <= positions + after)
        rows = np.flatnonzero(found)  # most have none, and need no search for their stretch
        starts, ends = self.around(positions[rows], stretch)
        found[rows] = earlier[rows] >= np.maximum(starts, positions[rows] - before)
        found[rows] |= later[rows] < np.minimum(ends, positions[rows] + after + 1)
        return found

    def in_narrative(self, positions: Ints, places: Places) -> Flags:
        rows = self.stream.narrative_of(positions)
        return places.within(self.stream.starts[rows], self.stream.starts[rows + 1])

    def look_up(self, positions: Ints, name: str, lists: Callable[[], list[str]]) -> Ints:
        """Which of some lists holds the word at each position, as written or as a lemma; or -1."""
        return self.symbols.rows(self.stream.ids[positions], name, lists)

    def is_word(self, positions: Ints, word: str) -> Flags:
        return self._symbols_at(positions) == self.symbols.of(word)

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
