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
        self, starts: Ints, ends: Ints, words: Sequences, glossaries: Ints | None = None
    ) -> "Stream":
        """Put each run of `words` in place of one stretch. Stretches are in order and apart.

        `glossaries` has the number of the one that gave each run.
        """
        if not len(starts):
            return self
        kept = np.ones(len(self.ids), dtype=bool)
        kept[ranges(starts, ends)] = False
        growth = np.concatenate([[0], np.cumsum(words.lengths - (ends - starts))])
        moved = starts + growth[:-1]
        written = ranges(moved, moved + words.lengths)
        as_before = np.ones(len(self.ids) + growth[-1], dtype=bool)
        as_before[written] = False
        ids = np.empty(len(as_before), dtype=self.ids.dtype)
        ids[as_before], ids[written] = self.ids[kept], words.ids
        rewritten = Stream(ids, self.starts + growth[starts.searchsorted(self.starts)])
        if self.origins is None:
            return rewritten
        origins = np.empty(len(ids), dtype=ORIGIN)
        origins[as_before] = self.origins[kept]
        origins[written] = np.repeat(self.origins[starts], words.lengths)
        origins["end"][written] = np.repeat(self.origins["end"][ends - 1], words.lengths)
        if glossaries is not None:
            origins["glossary"][written] = np.repeat(glossaries, words.lengths)
        return replace(rewritten, origins=origins)
