"""Why a word is set aside."""

from enum import IntEnum

import numpy as np

from narrative.runtime.arrays import Flags, Ints
from narrative.text.kinds import Kind
from narrative.text.layout import Layout
from narrative.text.places import Places, ranges


class Reason(IntEnum):
    NONE = 0
    UNINFORMATIVE = 1
    INTERVIEW = 2
    FIGURE_OF_SPEECH = 3
    JOURNEY = 4
    RULED_OUT = 5
    LONG_PAST = 6
    SOMEONE_ELSE = 7


class Reasons:
    """The reason of each word of a stream. The first that a word is given stands."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.by_word = np.zeros(len(layout), dtype=np.int8)

    def give(self, reason: Reason, positions: Ints) -> None:
        self.by_word[positions[self.stands(positions)]] = reason

    def give_between(self, reason: Reason, starts: Ints, ends: Ints) -> None:
        self.give(reason, ranges(starts, ends))

    def stands(self, positions: Ints) -> Flags:
        return self.by_word[positions] == Reason.NONE.value

    def standing(self, kinds: Kind) -> Places:
        """The words of these kinds that are neither denied nor set aside so far."""
        places = self._layout.affirmed(kinds)
        return places.where(self.stands(places.at))
