"""Narratives to streams of word codes, with negations resolved."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import numpy as np

from narrative.runtime.arrays import Ints
from narrative.text.cleaning import STOP, pieces
from narrative.text.normaliser import Normaliser
from narrative.text.sequences import Sequences

# A content word's code is positive, or UNKNOWN. The other codes say what a word does.
UNKNOWN, SKIP, BREAK, PUNCTUATION, NEGATION, ALTERNATIVE = 0, -1, -2, -3, -4, -5
NEGATED_WORDS = 2  # "no chest pain"
_LOOKAHEAD = 16
_CACHED_CHUNKS = 200_000


class Reader(dict[str, tuple[int, ...]]):
    """Codes for each run of non-blank characters, worked out once and remembered."""

    def __init__(self, normaliser: Normaliser, code_of: Callable[[str], int]) -> None:
        self.normaliser, self.code_of = normaliser, code_of
        lists = normaliser.lexicon
        self.roles = (
            dict.fromkeys(lists.stopwords, SKIP)
            | dict.fromkeys(lists.breaks, BREAK)
            | dict.fromkeys(lists.alternatives, ALTERNATIVE)
            | dict.fromkeys(lists.negations, NEGATION)
            | {STOP: PUNCTUATION}
        )

    def __missing__(self, chunk: str) -> tuple[int, ...]:
        found = [word for word, _, _ in pieces(chunk, self.normaliser.settings.clean)]
        if found == [chunk] or not self.normaliser.settings.clean:
            codes: tuple[int, ...] = (self._code(chunk),)
        else:  # "Fever," reuses the work done for "fever"
            codes = tuple(self._word(word) for word in found)
        if len(self) >= _CACHED_CHUNKS:
            self.clear()
        self[chunk] = codes
        return codes

    def _word(self, word: str) -> int:
        known = self.get(word, ())
        return known[0] if len(known) == 1 and word.isalpha() else self._code(word)

    def _code(self, word: str) -> int:
        form = word if word in self.roles else self.normaliser.form(word)
        return self.roles[form] if form in self.roles else self.code_of(form)

    def codes(self, texts: Iterable[str]) -> Sequences:
        find, flatten = self.__getitem__, chain.from_iterable
        return Sequences.of([list(flatten(map(find, text.split()))) for text in texts])

    def spans(self, text: str) -> Iterator[tuple[str, int, int]]:
        """The word and offsets of each of `codes([text])`."""
        for chunk in re.finditer(r"\S+", text):
            for word, start, end in pieces(chunk[0], self.normaliser.settings.clean):
                yield word, chunk.start() + start, chunk.start() + end


def negators(codes: Sequences) -> Ints:
    """For each code, the position of the negation that governs it, or -1."""
    governed = np.full(len(codes.ids), -1)
    cues = np.flatnonzero(codes.ids == NEGATION)
    ends = codes.starts[np.searchsorted(codes.starts, cues, side="right")]
    left = np.full(len(cues), NEGATED_WORDS)
    for step in range(1, _LOOKAHEAD):
        inside = cues + step < ends
        cues, ends, left = cues[inside], ends[inside], left[inside]
        if not len(cues):
            break
        code = codes.ids[cues + step]
        is_word = code >= UNKNOWN
        hit = is_word & (left > 0)
        governed[cues[hit] + step] = cues[hit]
        going = hit | (code == SKIP) | (code == ALTERNATIVE)
        left = np.where(code == ALTERNATIVE, NEGATED_WORDS, left - is_word)
        cues, ends, left = cues[going], ends[going], left[going]
    return governed
