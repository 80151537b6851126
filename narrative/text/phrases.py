"""Find a glossary's words and phrases in a stream, the longest first."""

from collections import defaultdict
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from narrative.runtime.arrays import Flags, Ints
from narrative.text.glossary import ROOT, STEM, Glossary
from narrative.text.kinds import TELLING
from narrative.text.negation import GLUE_MARK, UNKNOWN
from narrative.text.sequences import Sequences
from narrative.text.symbols import Symbols

_UNSEEN, NO_KEY = -1, 0
_NO_ENTRY = -1
_MOST_SKIPPED = 3  # words in a row, inside a phrase
_SHORTEST_LOAN, _LONGEST_ENDING = 4, 4  # letters
_DENIAL = "not"
_SETTLING_ROUNDS = 4  # each settles one more link in a chain of overlapping phrases


class Matches(NamedTuple):
    starts: Ints
    ends: Ints
    english: Sequences


class Phrasebook:
    """A glossary as arrays. A word's key is the number of the pattern that fits it best."""

    def __init__(self, glossary: Glossary, symbols: Symbols, last: bool = False) -> None:
        """The `last` to be applied reads English, and also tries the model's spelling."""
        self.glossary, self._symbols, self._last = glossary, symbols, last
        self._keys = np.zeros(0, dtype=np.int64)
        self._denied = np.zeros(0, dtype=bool)
        self._loans: dict[int, bool] = {}
        self._english: dict[tuple[int, bool], list[int]] = {}

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: key for key, word in enumerate(["", *sorted(self.glossary.patterns)])}

    @cached_property
    def _trie(self) -> "_Trie":
        return _Trie(self.glossary, self._numbers)

    def keys(self, ids: Ints) -> Ints:
        """The key of each symbol, looked up when it is first met."""
        symbols = self._symbols
        if missing := len(symbols.codes) - len(self._keys):
            self._keys = np.pad(self._keys, (0, missing), constant_values=_UNSEEN)
            self._denied = np.pad(self._denied, (0, missing))
        keys = self._keys[ids]
        if not len(keys) or keys.min() > _UNSEEN:
            return keys
        unseen = np.flatnonzero(keys == _UNSEEN)
        for symbol in pd.unique(ids[unseen]).tolist():
            pattern, self._denied[symbol] = self._look_up(symbol)
            self._keys[symbol] = self._numbers[pattern]
        keys[unseen] = self._keys[ids[unseen]]
        return keys

    def _look_up(self, symbol: int) -> tuple[str, bool]:
        word, form = self._symbols.words[symbol], self._symbols.forms[symbol]
        if not form:  # a word of a language that is not read
            return "", False
        pattern, denied = self.glossary.lookup(word)
        if self._last and not pattern and form != word:
            return self.glossary.lookup(form)
        return pattern, denied

    def are_loans(self, ids: Ints) -> Flags:
        """Whether each word could be borrowed alone: it is a whole term, and tells of a death."""
        return np.fromiter(map(self._is_loan, ids.tolist()), dtype=bool, count=len(ids))

    def _is_loan(self, symbol: int) -> bool:
        if symbol not in self._loans:
            symbols, word = self._symbols, self._symbols.words[symbol]
            fitting = (pattern for pattern, _ in self.glossary.fitting(self.glossary.spell(word)))
            pattern = next((p for p in fitting if (p,) in self.glossary.entries), "")
            english = [symbols.of(w) for w in self.glossary.entries.get((pattern,), "").split()]
            whole = pattern.startswith(ROOT) or len(word) - len(pattern) < _LONGEST_ENDING
            telling = (symbols.kinds[english] & np.uint64(TELLING)).any()
            self._loans[symbol] = bool(len(word) >= _SHORTEST_LOAN and whole and telling)
        return self._loans[symbol]

    def find(self, ids: Ints, keys: Ints) -> Matches:
        """The matches among the symbols of whole narratives, given the key of each."""
        starts, ends, entries = self._trie.match(keys)
        denied = np.zeros(len(starts), dtype=bool)
        if self.glossary.negative:
            denials = np.flatnonzero((keys != NO_KEY) & self._denied.take(ids, mode="clip"))
            denied = denials.searchsorted(ends) > denials.searchsorted(starts)
        distinct, numbers = np.unique(np.where(denied, ~entries, entries), return_inverse=True)
        english = [self._words(max(entry, ~entry), entry < 0) for entry in distinct.tolist()]
        return Matches(starts, ends, Sequences.of(english).take(numbers))

    def _words(self, entry: int, denied: bool) -> list[int]:
        if (entry, denied) not in self._english:
            words = self._trie.english[entry].split()
            if denied:
                words.insert(0, _DENIAL)
            symbols = [self._symbols.of(word) for word in words]
            self._english[entry, denied] = self._glued(symbols) if self._last else symbols
        return self._english[entry, denied]

    def _glued(self, words: list[int]) -> list[int]:
        """So that "no high blood pressure" denies every word of the gloss."""
        symbols, glued = self._symbols, words[:1]
        for previous, word in pairwise(words):
            if symbols.codes[previous] >= UNKNOWN and int(symbols.kinds[word]) & TELLING:
                glued.append(symbols.of(GLUE_MARK))
            glued.append(word)
        return glued


class _Trie:
    """Phrases as paths of keys. State 0 is the root, which no step leads back to."""

    def __init__(self, glossary: Glossary, numbers: dict[str, int]) -> None:
        self.english = list(glossary.entries.values())
        self._width = len(numbers)
        steps: dict[int, int] = {}
        entries = [_NO_ENTRY]
        for path, entry in _paths(glossary, numbers).items():
            state = 0
            for key in path:
                state = steps.setdefault(state * self._width + key, len(entries))
                if state == len(entries):
                    entries.append(_NO_ENTRY)
            entries[state] = entry
        self._steps = pd.Index(list(steps), dtype=np.int64)
        self._targets = np.array([*steps.values(), 0])
        self._entries = np.array(entries)
        self._goes_on = np.zeros(len(entries), dtype=bool)
        self._goes_on[self._steps // self._width] = True
        self._first = self._follow(np.zeros(self._width, dtype=np.int64), np.arange(self._width))
        self._opens = self._first > 0
        self._skipped = np.array([pattern in glossary.skipped for pattern in numbers])

    def _follow(self, states: Ints, keys: Ints) -> Ints:
        steps = states * self._width + keys
        return self._targets[self._steps.get_indexer(steps)]  # -1, the root, where there is none

    def match(self, keys: Ints) -> tuple[Ints, Ints, Ints]:
        """The start, end and entry of each match. The last key must be NO_KEY."""
        starts = np.flatnonzero(self._opens[keys])
        states = self._first[keys[starts]]
        ends, entries = starts + 1, self._entries[states]
        active = np.flatnonzero(self._goes_on[states] & (keys[ends] != NO_KEY))
        states, positions, skips = states[active], ends[active], np.zeros(len(active), dtype=int)
        while len(active):
            key = keys[positions]
            following = self._follow(states, key)
            whole = self._entries[following] != _NO_ENTRY
            ends[active[whole]] = positions[whole] + 1
            entries[active[whole]] = self._entries[following[whole]]
            # A small word may be passed over, or be the phrase's next. The second wins a tie.
            waiting = np.flatnonzero(self._skipped[key] & (skips < _MOST_SKIPPED))
            moved = np.flatnonzero((following > 0) & self._goes_on[following])
            states = np.concatenate([states[waiting], following[moved]])
            skips = np.concatenate([skips[waiting] + 1, np.zeros(len(moved), dtype=int)])
            going = np.concatenate([waiting, moved])
            active, positions = active[going], positions[going] + 1
        found = entries != _NO_ENTRY
        starts, ends, entries = starts[found], ends[found], entries[found]
        kept = _apart(starts, ends)
        return starts[kept], ends[kept], entries[kept]


def _paths(glossary: Glossary, numbers: dict[str, int]) -> dict[tuple[int, ...], int]:
    """The entry of each path of keys. A stem also stands for the longer patterns that it fits."""
    keys: dict[str, list[int]] = defaultdict(list)
    distances: dict[str, list[int]] = defaultdict(list)
    for pattern, key in numbers.items():
        fitting = [pattern, *(wider for wider, _ in glossary.fitting(pattern))]
        if pattern.endswith(STEM):
            fitting = [wider for wider in fitting if wider.endswith(STEM)]
        for distance, wider in enumerate(dict.fromkeys(fitting)):
            keys[wider].append(key)
            distances[wider].append(distance)
    closest: dict[tuple[int, ...], tuple[int, int]] = {}
    for entry, phrase in enumerate(glossary.entries):
        paths = product(*[keys[pattern] for pattern in phrase])
        totals = map(sum, product(*[distances[pattern] for pattern in phrase]))
        for path, total in zip(paths, totals, strict=True):
            if path not in closest or total < closest[path][0]:
                closest[path] = total, entry
    return {path: entry for path, (_, entry) in closest.items()}


def _apart(starts: Ints, ends: Ints) -> Flags:
    """Which matches to keep, reading from the left: none that starts inside a kept one."""
    kept = np.ones(len(starts), dtype=bool)
    for _ in range(_SETTLING_ROUNDS):
        kept[1:] = starts[1:] >= np.maximum.accumulate(np.where(kept, ends, 0))[:-1]
    kept[1:] &= starts[1:] >= np.maximum.accumulate(np.where(kept, ends, 0))[:-1]
    return kept
