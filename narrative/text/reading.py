"""Narratives to streams of word codes: language, negation, quantities, then context."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from threading import Lock

import numpy as np

from narrative.records.glossary import Terms
from narrative.runtime.arrays import Flags, Ints
from narrative.text import negation
from narrative.text.amounts import find_amounts
from narrative.text.background import Background
from narrative.text.cleaning import PUNCTUATION_WORDS
from narrative.text.compounds import find_compounds
from narrative.text.context.reasons import Reason
from narrative.text.context.rules import set_aside
from narrative.text.kinds import Kind
from narrative.text.layout import Layout
from narrative.text.normaliser import Normaliser
from narrative.text.quantities import Quantity, find_quantities
from narrative.text.sequences import Sequences
from narrative.text.stream import Stream
from narrative.text.symbols import Symbols
from narrative.text.translation import Translator

_CACHED_CHUNKS = 200_000


@dataclass(frozen=True)
class ReadText:
    """Narratives as they were read. The arrays have one row for each word of `stream`."""

    stream: Stream
    symbols: Symbols
    codes: Sequences  # a word that is set aside has the code BREAK
    governors: Ints  # the position of the negation that governs each word, or -1
    reasons: np.ndarray  # why each word is set aside, as a `Reason`
    unread: Flags  # for each narrative: whether it is in a language that cannot be read
    languages: list[str]  # of each glossary's number in the stream's origins
    background: Background

    @property
    def origins(self) -> np.ndarray:
        """Each word's offsets and glossary. Only a traced narrative has them."""
        assert self.stream.origins is not None
        return self.stream.origins

    def of_narrative(self, row: int) -> "ReadText":
        """One of the traced narratives."""
        first, end = self.stream.starts[row : row + 2]
        words, starts = slice(first, end), np.array([0, end - first])
        return replace(
            self,
            stream=Stream(self.stream.ids[words], starts, self.origins[words]),
            codes=Sequences(self.codes.ids[words], starts),
            governors=np.maximum(self.governors[words] - first, -1),
            reasons=self.reasons[words],
            unread=self.unread[row : row + 1],
            background=self.background.take(slice(row, row + 1)),
        )


class NarrativeReader:
    """Remembers each word that it has met. Threads may share it."""

    def __init__(
        self,
        normaliser: Normaliser,
        code_of: Callable[[str], int],
        language: str = "",
        glossary: Terms = (),
    ) -> None:
        self._normaliser, self._code_of = normaliser, code_of
        self._language, self._glossary = language, glossary
        self._lock = Lock()
        self._forget()

    def _forget(self) -> None:
        self._symbols = Symbols(self._normaliser, self._code_of)
        self._translator = Translator(self._symbols, self._language, self._glossary)

    def read(self, texts: Sequence[str], background: Background) -> ReadText:
        with self._lock:
            if self._symbols.size > _CACHED_CHUNKS:
                self._forget()
            return self._read(self._symbols.stream(texts), background)

    def trace(self, texts: Sequence[str], background: Background) -> list[ReadText]:
        """Read the narratives, and give each by itself with the offsets of its words."""
        with self._lock:
            read = self._read(self._symbols.traced_stream(texts), background)
        return [read.of_narrative(row) for row in range(len(texts))]

    def read_shortened(self, text: str, kept: Flags, background: Background) -> ReadText:
        """Read shortenings of one narrative, without cutting each into words again.

        Each row of `kept` flags the characters that stay. Punctuation always stays.
        """
        with self._lock:
            whole = self._symbols.traced_stream([text])
            assert whole.origins is not None
            stays = kept.take(whole.origins["start"], axis=1, mode="clip")
            punctuation = [self._symbols.of(mark) for mark in PUNCTUATION_WORDS]
            stays[:, np.isin(whole.ids, punctuation)] = True
            ids = np.broadcast_to(whole.ids, stays.shape)[stays]
            shortened = Stream(ids, Sequences.from_lengths(ids, stays.sum(axis=1)).starts)
            return self._read(shortened, background.take(np.zeros(len(kept), dtype=np.int64)))

    def _read(self, stream: Stream, background: Background) -> ReadText:
        symbols, lexicon = self._symbols, self._normaliser.lexicon
        stream, unread = self._translator.translate(stream)
        codes = symbols.codes[stream.ids]
        negation.settle(codes)
        governors = negation.governors(codes, symbols.absorbers)
        reasons = np.zeros(len(codes), dtype=np.int8)
        quantities: list[Quantity] = []
        if lexicon.context or lexicon.quantities:
            layout = Layout(stream, symbols, governors >= 0, background)
            amounts = find_amounts(layout, lexicon.quantities.get("units", {}))
            if lexicon.quantities:
                quantities = find_quantities(layout, amounts, lexicon.quantities)
                quantities += find_compounds(layout, lexicon.quantities)
            if lexicon.context:
                telling = [found.ends - 1 for found in quantities if found.telling]
                places = np.concatenate([np.zeros(0, dtype=np.int64), *telling])
                reasons = set_aside(layout, amounts, places, lexicon.context)
                codes[layout.places(Kind.FORMULA).at] = negation.SKIP
                aside = (reasons != Reason.NONE.value) & (codes != negation.PUNCTUATION)
                codes[aside] = negation.BREAK
        if quantities:
            stream, codes, reasons = self._with_quantities(stream, codes, reasons, quantities)
        if lexicon.context or quantities:
            governors = negation.governors(codes, symbols.absorbers)
        read = Sequences(codes, stream.starts)
        languages = self._translator.languages
        return ReadText(stream, symbols, read, governors, reasons, unread, languages, background)

    def _with_quantities(
        self, stream: Stream, codes: Ints, reasons: np.ndarray, quantities: list[Quantity]
    ) -> tuple[Stream, Ints, np.ndarray]:
        """Put each quantity's token after its words, unless they are set aside."""
        starts = np.concatenate([found.starts for found in quantities])
        ends = np.concatenate([found.ends for found in quantities])
        terms = [self._symbols.term(found.term) for found in quantities]
        ids = np.repeat(terms, [len(found.ends) for found in quantities])
        kept = np.flatnonzero(np.maximum(reasons[starts], reasons[ends - 1]) == Reason.NONE.value)
        kept = kept[np.argsort(ends[kept], kind="stable")]
        starts, ends, ids = starts[kept], ends[kept], ids[kept]
        origins = stream.origins
        if origins is not None:
            added = origins[ends - 1]
            added["start"] = origins["start"][starts]
            origins = np.insert(origins, ends, added)
        moved = stream.starts + ends.searchsorted(stream.starts)
        stream = Stream(np.insert(stream.ids, ends, ids), moved, origins)
        codes = np.insert(codes, ends, self._symbols.codes[ids])
        return stream, codes, np.insert(reasons, ends, Reason.NONE.value)
