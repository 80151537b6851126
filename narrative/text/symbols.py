"""Each distinct word is looked at once, and is a row of a table from then on."""

import re
from array import array
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from narrative.runtime.arrays import Ints
from narrative.text import negation
from narrative.text.cleaning import PAUSE, STOP, pieces
from narrative.text.kinds import TELLING, Kind, kinds_by_word
from narrative.text.normaliser import Normaliser
from narrative.text.numbers import number_value
from narrative.text.sequences import Sequences
from narrative.text.stream import AS_WRITTEN, ORIGIN, Stream

# How surely a word is English. A dictionary's rare words are often common in another language.
STRANGE, MISSPELT, IN_DICTIONARY, FAMILIAR = 0.0, 0.4, 0.7, 1.0
_COLUMNS = {
    "codes": np.int32,
    "kinds": np.uint64,
    "values": np.float64,
    "english": np.float32,
    "is_word": bool,
    "is_local": bool,
    "is_short": bool,
}
_SHORT_LETTERS = 2
_SURROGATES = re.compile("[\ud800-\udfff]")


class _Chunks(dict[str, int]):
    """The number of each chunk, which is added when it is first asked for."""

    def __init__(self, add: Callable[[str], int]) -> None:
        self._add = add

    def __missing__(self, chunk: str) -> int:
        return self.setdefault(chunk, self._add(chunk))


class Symbols:
    """A symbol is the number of a word's row in `words`, `forms` and the arrays."""

    codes: np.ndarray  # the model's ID for the word, or its part in a negation
    kinds: np.ndarray  # bits of `Kind`
    values: np.ndarray  # of a number
    english: np.ndarray  # from STRANGE to FAMILIAR
    is_word: np.ndarray  # and not a number, a mark or punctuation
    is_local: np.ndarray
    is_short: np.ndarray  # one or two Latin letters

    def __init__(self, normaliser: Normaliser, code_of: Callable[[str], int]) -> None:
        self.normaliser, self._code_of = normaliser, code_of
        lexicon = normaliser.lexicon
        self.has_rules = bool(lexicon.context or lexicon.quantities or lexicon.glossaries)
        self.words: list[str] = []
        self.forms: list[str] = []
        self.absorbers: set[int] = set()  # the codes of words that use up a negation
        for name, dtype in _COLUMNS.items():
            setattr(self, name, np.zeros(1024, dtype=dtype))
        self._roots: list[str] = []
        self._rows: dict[str, dict[str, int]] = {}
        self._symbols: dict[str, int] = {}
        # A chunk is the text up to and with a blank. Each has a number, and its symbols lie flat.
        self._chunks = _Chunks(self._add_chunk)
        self._chunk_symbols, self._chunk_starts = array("q"), array("q", [0])
        self._roles = negation.roles(lexicon)
        if normaliser.settings.clean:
            self._roles[PAUSE] = negation.PUNCTUATION
        self._kinds = kinds_by_word(lexicon)
        self._numbers = lexicon.quantities.get("numbers", {})
        self._openers = frozenset(lexicon.context.get("openers", "").split())
        self._endings = tuple(lexicon.context.get("medical_endings", "").split())
        self._stop_chunk = self._store_chunk([self.of(STOP)])

    @property
    def size(self) -> int:
        """How much is remembered."""
        return len(self._chunks)

    def of(self, word: str) -> int:
        if word not in self._symbols:
            self._symbols[word] = self._describe(word)
        return self._symbols[word]

    def term(self, term: str) -> int:
        """The symbol of a token that the reader makes, such as "low birth weight"."""
        if term not in self._symbols:
            self._symbols[term] = self._add(term, term, self._code_of(term))
        return self._symbols[term]

    def unread(self, symbol: int) -> int:
        """The symbol of the same letters as a word of another language, which means nothing."""
        word = self.words[symbol]
        key = f"{word} (unread)"
        if key not in self._symbols:
            self._symbols[key] = self._add(word, "", negation.UNKNOWN, english=STRANGE)
        return self._symbols[key]

    def rows(self, symbols: Ints, name: str, lists: Callable[[], list[str]]) -> Ints:
        """For each symbol, which of some lists of words holds it, or -1. Kept under `name`."""
        if name not in self._rows:
            numbered = enumerate(lists())
            self._rows[name] = {word: row for row, words in numbered for word in words.split()}
        row_of, table = self._rows[name], np.empty(len(self.words), dtype=np.int64)
        for symbol in pd.unique(symbols).tolist():
            table[symbol] = row_of.get(self.words[symbol], row_of.get(self._roots[symbol], -1))
        return table[symbols]

    def _describe(self, word: str) -> int:
        if not self.has_rules:
            form = word if word in self._roles else self.normaliser.form(word)
            return self._add(word, form, self._code(form))
        if word[0].isdigit():
            return self._add(word, word, negation.SKIP, Kind.NUMBER, number_value(word))
        if word[0] == "<":  # a glossary's mark, such as <past>
            code = self._roles.get(word, negation.SKIP)
            return self._add(word, word, code, self._kinds.get(word, 0))
        form = word if word in self._roles else self.normaliser.form(word)
        kinds = self._kinds.get(word, 0) | self._kinds.get(self.normaliser.root(form), 0)
        if len(word) > 6 and form.endswith(self._endings) and not kinds & TELLING:
            kinds |= Kind.CLINICAL
        value = self._numbers.get(word, np.nan)
        return self._add(word, form, self._code(form), kinds, value, self._english(word, form))

    def _code(self, form: str) -> int:
        if form in self._roles:
            return self._roles[form]
        code = self._code_of(form)
        if form not in self.normaliser.lexicon.absorbers:
            return code
        if code == negation.UNKNOWN:
            return negation.BREAK
        self.absorbers.add(code)
        return code

    def _english(self, word: str, form: str) -> float:
        normaliser = self.normaliser
        if word in self._roles:
            return FAMILIAR
        if form in normaliser.lexicon.local:
            return MISSPELT
        if word in self._kinds or word in normaliser.forms or normaliser.is_listed(word):
            return FAMILIAR
        if normaliser.is_word(word):
            return IN_DICTIONARY
        return STRANGE if form == word else MISSPELT

    def _add(
        self,
        word: str,
        form: str,
        code: int,
        kinds: int = 0,
        value: float = np.nan,
        english: float = FAMILIAR,
    ) -> int:
        symbol = len(self.words)
        if symbol == len(self.codes):
            for name in _COLUMNS:
                setattr(self, name, np.pad(getattr(self, name), (0, symbol)))
        self.words.append(word)
        self.forms.append(form)
        self._roots.append(self.normaliser.root(form) if kinds and form.isalpha() else form)
        self.is_word[symbol] = word[0].isalpha()
        self.is_local[symbol] = word in self.normaliser.lexicon.local
        self.is_short[symbol] = len(word) <= _SHORT_LETTERS and word.isascii()
        self.codes[symbol], self.kinds[symbol] = code, int(kinds)
        self.values[symbol], self.english[symbol] = value, english
        return symbol

    def _pieces(self, chunk: str) -> Iterator[tuple[str, int, int]]:
        if chunk in self._openers:  # a capital starts a sentence where the full stop is missing
            yield STOP, 0, 0
        yield from pieces(chunk, self.normaliser.settings.clean, self.has_rules)

    def _add_chunk(self, chunk: str) -> int:
        words = [word for part in chunk.split() for word, _, _ in self._pieces(part)]
        return self._store_chunk([self.of(word) for word in words])

    def _store_chunk(self, symbols: list[int]) -> int:
        self._chunk_symbols.extend(symbols)
        self._chunk_starts.append(len(self._chunk_symbols))
        return len(self._chunk_starts) - 2

    def stream(self, texts: Sequence[str]) -> Stream:
        """Arrow finds the distinct chunks, so that Python sees each only once."""
        chunks, firsts = _cut_after_blanks(texts)
        encoded = chunks.dictionary_encode()
        distinct = np.fromiter(map(self._chunks.__getitem__, encoded.dictionary.to_pylist()), int)
        numbers = np.insert(distinct.take(encoded.indices), firsts[1:], self._stop_chunk)
        words = Sequences(np.array(self._chunk_symbols), np.array(self._chunk_starts)).take(numbers)
        return Stream(words.ids, words.starts[firsts + np.arange(len(firsts))])

    def traced_stream(self, texts: Sequence[str]) -> Stream:
        """The same stream, with the offsets of each word in its narrative."""
        found = [self._traced(text) for text in texts]
        words = Sequences.of([[self.of(word) for word, _, _ in traced] for traced in found])
        origins = [(start, end, AS_WRITTEN) for traced in found for _, start, end in traced]
        return Stream(words.ids, words.starts, np.array(origins, dtype=ORIGIN))

    def _traced(self, text: str) -> list[tuple[str, int, int]]:
        found = [
            (word, chunk.start() + start, chunk.start() + end)
            for chunk in re.finditer(r"\S+", _SURROGATES.sub("\ufffd", text))
            for word, start, end in self._pieces(chunk[0])
        ]
        return [*found, (STOP, len(text), len(text))]


def _cut_after_blanks(texts: Sequence[str]) -> tuple[pa.Array, Ints]:
    """The chunks of all the texts, and the number of each text's first, with one for the end.

    The chunks share the texts' bytes, which is several times faster than Arrow's own splitting.
    """
    try:
        column = pa.array(texts, pa.large_string())
    except UnicodeEncodeError:  # half of an emoji, which JSON can carry
        column = pa.array([_SURROGATES.sub("\ufffd", text) for text in texts], pa.large_string())
    _, offsets, content = column.buffers()
    text_starts = np.frombuffer(offsets, np.int64, len(texts) + 1)
    letters = np.frombuffer(content, np.uint8, text_starts[-1])
    begins = np.concatenate([[True], (letters == ord(" ")) | (letters == ord("\n"))])
    begins[text_starts] = True
    cuts = np.flatnonzero(begins).astype(np.int64, copy=False)
    chunks = pa.LargeStringArray.from_buffers(len(cuts) - 1, pa.py_buffer(cuts), content)
    return chunks, cuts.searchsorted(text_starts)
