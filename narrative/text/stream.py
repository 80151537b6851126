"""The words of many narratives in one flat array, which each step of reading rewrites."""

from dataclasses import dataclass, replace

import numpy as np

from narrative.runtime.arrays import Ints
from narrative.text.places import ranges
from narrative.text.sequences import Sequences

# One row for each word: its offsets in the narrative, and the number of the glossary that gave it.
ORIGIN = np.dtype([("start", np.int64), ("end", np.int64), ("glossary", np.int64)])
AS_WRITTEN = -1


@dataclass(frozen=True)
class Stream(Sequences):
    """The IDs are symbols. Each narrative ends with a full stop, so that no rule looks past it."""

    origins: np.ndarray | None = None  # kept only where offsets are wanted

    def narrative_of(self, positions: Ints) -> Ints:
        return self.starts.searchsorted(positions, side="right") - 1

    def rewrite(
        self, starts: Ints, ends: Ints, words: Sequences, glossary: int | None = None
    ) -> "Stream":
        """Put each run of `words` in place of one stretch. Stretches are in order and apart."""
        if not len(starts):
            return self
        copies = np.ones(len(self.ids), dtype=np.intp)
        copies[ranges(starts, ends)] = 0
        copies[starts] = words.lengths
        growth = np.concatenate([[0], np.cumsum(words.lengths - (ends - starts))])
        moved = starts + growth[:-1]
        written = ranges(moved, moved + words.lengths)
        ids = np.repeat(self.ids, copies)
        ids[written] = words.ids
        rewritten = Stream(ids, self.starts + growth[starts.searchsorted(self.starts)])
        if self.origins is None:
            return rewritten
        origins = np.repeat(self.origins, copies)
        origins["end"][written] = np.repeat(self.origins["end"][ends - 1], words.lengths)
        if glossary is not None:
            origins["glossary"][written] = glossary
        return replace(rewritten, origins=origins)
