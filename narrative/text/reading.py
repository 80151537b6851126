"""Narratives to streams of word codes, with negations resolved."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import numpy as np

from narrative.runtime.arrays import Ints
from narrative.text.cleaning import COMMA, STOP, pieces
from narrative.text.normaliser import Normaliser
from narrative.text.sequences import Sequences

# A content word's code is positive, or UNKNOWN. The other codes say what a word does.
UNKNOWN, SKIP, BREAK, PUNCTUATION, NEGATION, ALTERNATIVE, NEGATIVE = range(0, -7, -1)
_COMMA, _FOR = -7, -8  # their neighbours decide what these do
NEGATED_WORDS = 2  # "no chest pain"
_LOOKAHEAD = 16
_LONGEST_LIST = 7
_CACHED_CHUNKS = 200_000


class Reader(dict[str, tuple[int, ...]]):
    """Codes for each run of non-blank characters, worked out once and remembered."""

    def __init__(self, normaliser: Normaliser, code_of: Callable[[str], int]) -> None:
        self.normaliser, self.code_of = normaliser, code_of
        self.absorbers: set[int] = set()
        lists = normaliser.lexicon
        self.roles = (
            dict.fromkeys(lists.stopwords, SKIP)
            | dict.fromkeys(lists.breaks, BREAK)
            | dict.fromkeys(lists.alternatives, ALTERNATIVE)
            | dict.fromkeys(lists.negations, NEGATION)
            | dict.fromkeys(lists.negatives, NEGATIVE)
            | dict.fromkeys(lists.negative_links, _FOR)
            | {STOP: PUNCTUATION, COMMA: _COMMA}
        )

    def __missing__(self, chunk: str) -> tuple[int, ...]:
        found = [word for word, _, _ in pieces(chunk, self.normaliser.settings.clean)]
        if found == [chunk]:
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
        if form in self.roles:
            return self.roles[form]
        code = self.code_of(form)
        if form not in self.normaliser.lexicon.absorbers:
            return code
        self.absorbers |= {code} - {UNKNOWN}
        return code or BREAK

    def codes(self, texts: Iterable[str]) -> Sequences:
        find, flatten = self.__getitem__, chain.from_iterable
        codes = Sequences.of([list(flatten(map(find, text.split()))) for text in texts])
        _settle(codes)
        return codes

    def spans(self, text: str) -> Iterator[tuple[str, int, int]]:
        """The word and offsets of each of `codes([text])`."""
        for chunk in re.finditer(r"\S+", text):
            for word, start, end in pieces(chunk[0], self.normaliser.settings.clean):
                yield word, chunk.start() + start, chunk.start() + end

    def negators(self, codes: Sequences) -> Ints:
        """For each code, the position of the negation that governs it, or -1."""
        governed, absorbers = np.full(len(codes.ids), -1), np.array([*self.absorbers])
        for kind, direction in ((NEGATIVE, -1), (NEGATION, 1)):
            cues = np.flatnonzero(codes.ids == kind)
            left = np.full(len(cues), NEGATED_WORDS)
            for step in range(direction, direction * _LOOKAHEAD, direction):
                if not len(cues):
                    break
                code = _beside(codes, cues, step)
                is_word = code >= UNKNOWN
                hit = is_word & (left > 0)
                governed[cues[hit] + step] = cues[hit]
                going = hit & (code[:, None] != absorbers).all(axis=1)
                going |= (code == SKIP) | (code == ALTERNATIVE)
                left = np.where(code == ALTERNATIVE, NEGATED_WORDS, left - is_word)
                cues, left = cues[going], left[going]
        return governed


def _beside(codes: Sequences, places: Ints, step: int) -> Ints:
    """The code `step` away from each place. Beyond its own narrative that is punctuation."""
    after, there = np.searchsorted(codes.starts, places, side="right"), places + step
    inside = (codes.starts[after - 1] <= there) & (there < codes.starts[after])
    return np.where(inside, codes.ids.take(there, mode="clip"), PUNCTUATION)


def _settle(codes: Sequences) -> None:
    """Make "negative for" negate what follows, and a comma in "a, b or c" carry a negation on."""
    ids = codes.ids
    negatives = np.flatnonzero(ids == NEGATIVE)
    ids[negatives[_beside(codes, negatives, 1) == _FOR]] = NEGATION
    commas, listing = np.flatnonzero(ids == _COMMA), []
    for step in range(1, _LONGEST_LIST):
        code = _beside(codes, commas, step)
        listing.append(commas[code == ALTERNATIVE])
        commas = commas[(code >= UNKNOWN) | (code == _COMMA)]
        if not len(commas):
            break
    ids[np.concatenate(listing)] = ALTERNATIVE
    ids[ids == _COMMA] = PUNCTUATION
    ids[ids == _FOR] = SKIP
