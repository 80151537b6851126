"""The words that a model knows, and narratives as their IDs."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from narrative.records.glossary import Terms
from narrative.runtime.arrays import Flags, Ints, batches
from narrative.text.background import Background
from narrative.text.cleaning import pieces
from narrative.text.compounds import compound_terms
from narrative.text.glossary import english_words
from narrative.text.lexicon import Lexicon
from narrative.text.negation import PUNCTUATION, UNKNOWN
from narrative.text.normaliser import Normaliser
from narrative.text.quantities import quantity_terms
from narrative.text.reading import NarrativeReader, ReadText
from narrative.text.sequences import Sequences
from narrative.text.settings import TextSettings
from narrative.text.spelling import Speller
from narrative.text.symbols import IN_DICTIONARY

NEGATED = "no "
_RESERVED = ("<padding>", "no <word>")
_OTHER_NEGATED = 1
MIN_WRITTEN = 3  # model-written narratives that must hold a word
_BLOCK = 6_000_000  # characters read at once, which bounds the memory used
# A vocabulary without glossaries tells another language by these shares.
FOREIGN_FROM_WORDS = 6
FOREIGN_SHARE = 0.6  # with more unknown words than this, the few known ones are coincidences,
GRAMMAR_SHARE = 0.25  # unless this many are the language's stopwords and negations


class Token(NamedTuple):
    id: int
    word: str
    start: int
    end: int
    negated: bool


class Vocabulary:
    """Wherever a `Background` is left out, sex and age are unknown and the language is found."""

    def __init__(self, normaliser: Normaliser, words: Sequence[str], glossary: Terms = ()) -> None:
        self.normaliser, self.words = normaliser, tuple(words)
        self.glossary = glossary  # the site's terms with which it was trained

    @classmethod
    def fit(
        cls,
        texts: Iterable[str],
        settings: TextSettings,
        base: "Vocabulary | None" = None,
        glossary: Terms = (),
        written: Iterable[str] = (),
    ) -> "Vocabulary":
        """Keep the words of at least `min_narratives` distinct narratives, so that names stay out.

        The listed clinical words and the quantities are kept whether or not a narrative has them.
        With `base`, its words keep their IDs and its way of reading is kept. `written` are
        model-written narratives, which are counted apart: they lift no one's name over the limit.
        """
        sources = [(_distinct(texts), settings.min_narratives), (_distinct(written), MIN_WRITTEN)]
        if base:
            normaliser, glossary = base.normaliser, base.glossary + glossary
        else:
            common: Counter[str] = Counter()
            for distinct, least in sources:
                counts = _narratives_with(distinct, settings.clean)
                common.update({word: count for word, count in counts.items() if count >= least})
            normaliser = Normaliser.fit(settings, common)
        lexicon = normaliser.lexicon
        words = {lexicon.variants.get(word, word) for word in lexicon.clinical}
        for distinct, least in sources:
            words |= _common_words(distinct, normaliser, glossary, least)
        words |= quantity_terms(lexicon.quantities) | compound_terms(lexicon.quantities)
        known = base.words if base else _RESERVED
        return cls(normaliser, [*known, *sorted(words.difference(known))], glossary)

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.normaliser, self.words, self.glossary)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def _readers(self) -> Callable[[str, Terms], NarrativeReader]:
        ids, normaliser, stored = self._ids, self.normaliser, self.glossary

        @lru_cache(maxsize=4)
        def reader(language: str, glossary: Terms) -> NarrativeReader:
            return NarrativeReader(
                normaliser, lambda form: ids.get(form, UNKNOWN), language, stored + glossary
            )

        return reader

    @cached_property
    def _negated_ids(self) -> Ints:
        ids = np.array([self._ids.get(NEGATED + word, _OTHER_NEGATED) for word in self.words])
        ids[UNKNOWN] = UNKNOWN
        quantities = [number for number, word in enumerate(self.words) if " " in word]
        ids[quantities] = quantities  # "no urine for 2 days" lasted days all the same
        return ids

    @cached_property
    def _informative(self) -> Flags:
        filler = self.normaliser.lexicon.filler
        flags = np.array([word.removeprefix(NEGATED) not in filler for word in self.words])
        flags[: len(_RESERVED)] = False
        return flags

    def _read(self, texts: Iterable[str], background: Background | None) -> Iterable[ReadText]:
        texts = list(texts)
        background = background or Background.unknown(len(texts))
        reader = self._readers(background.language, background.glossary)
        blocks = np.cumsum([len(text) + 1 for text in texts], dtype=np.int64) // _BLOCK
        cuts = 1 + np.flatnonzero(np.diff(blocks))
        for start, end in pairwise([0, *cuts.tolist(), len(texts)]):
            yield reader.read(texts[start:end], background.take(slice(start, end)))

    def trace(self, texts: Sequence[str], background: Background | None = None) -> list[ReadText]:
        """Each narrative as it is read, with offsets and the reasons for what is set aside."""
        background = background or Background.unknown(len(texts))
        return self._readers(background.language, background.glossary).trace(texts, background)

    def resolve(self, codes: Sequences, governors: Ints) -> Ints:
        """The ID of each code, or 0 where the model does not see it."""
        ids = np.maximum(codes.ids, 0, dtype=np.int64)
        negated = np.flatnonzero(governors >= 0)
        ids[negated] = self._negated_ids[ids[negated]]
        if not self.normaliser.lexicon.glossaries:
            ids[np.repeat(_foreign(codes), codes.lengths)] = 0
        if most := self.normaliser.settings.max_tokens:
            running = np.concatenate([[0], np.cumsum(ids > 0)])
            places = running[1:] - np.repeat(running[codes.starts[:-1]], codes.lengths)
            ids[places > most] = 0
        return ids

    def encode(self, texts: Iterable[str], background: Background | None = None) -> Sequences:
        return self.encode_with_unread(texts, background)[0]

    def encode_shortened(self, text: str, kept: Flags, background: Background) -> Sequences:
        """What `encode` gives for one narrative with only the flagged characters of each row."""
        reader = self._readers(background.language, background.glossary)
        blocks = batches(kept, _BLOCK // max(len(text), 1) + 1)
        read = (reader.read_shortened(text, block, background) for block in blocks)
        return Sequences.concat([self._seen(block) for block in read])

    def _seen(self, read: ReadText) -> Sequences:
        ids = self.resolve(read.codes, read.governors)
        return Sequences(ids, read.codes.starts).keep(ids > 0)

    def unread(self, texts: Iterable[str], background: Background | None = None) -> Flags:
        """Whether each narrative is in a language, or in words, that the model does not know."""
        return self.encode_with_unread(texts, background)[1]

    def encode_with_unread(
        self, texts: Iterable[str], background: Background | None = None
    ) -> tuple[Sequences, Flags]:
        """What `encode` and `unread` give, from one reading."""
        tokens, unread = [], []
        for read in self._read(texts, background):
            tokens.append(self._seen(read))
            words = read.stream
            codes = read.symbols.codes.take(words.ids)
            unknown = codes == UNKNOWN
            if self.normaliser.lexicon.glossaries:
                unknown &= read.symbols.english.take(words.ids) < IN_DICTIONARY
            unread.append(read.unread | (words.count(unknown) > words.count(codes > UNKNOWN)))
        return Sequences.concat(tokens), np.concatenate(unread)

    def tokens(self, text: str, background: Background | None = None) -> list[Token]:
        """What `encode` gives for one narrative, with offsets in the original."""
        [read] = self.trace([text], background)
        ids, found = self.resolve(read.codes, read.governors), []
        for place in np.flatnonzero(ids):
            start, end, _ = read.origins[place].tolist()
            code = read.codes.ids[place]
            negated = bool(ids[place] != code)
            word = NEGATED + self.words[code] if negated else self.words[code]
            found.append(Token(int(ids[place]), word, start, end, negated))
        return found

    def informative(self, tokens: Sequences) -> Flags:
        """Whether each narrative holds evidence: a known word that is more than filler.

        The rules of context have by then removed every sentence that tells nothing.
        """
        return tokens.count(self._informative[tokens.ids]) > 0

    def without_filler(self, tokens: Sequences) -> Sequences:
        return tokens.keep(self._informative[tokens.ids])

    def unknown_words(
        self, texts: Iterable[str], background: Background | None = None
    ) -> list[Counter[str]]:
        """For each narrative, the written words that are neither known nor glossed."""
        found: list[Counter[str]] = []
        glosses = english_words(self.normaliser.lexicon.glossaries.values())
        for read in self._read(texts, background):
            written = read.stream.keep(read.symbols.codes[read.stream.ids] == UNKNOWN)
            words = [read.symbols.words[symbol] for symbol in written.ids.tolist()]
            for start, end in pairwise(written.starts):
                found.append(Counter(word for word in words[start:end] if word not in glosses))
        return found

    def to_json(self) -> dict[str, Any]:
        normaliser = self.normaliser
        return {
            "settings": normaliser.settings.model_dump(mode="json"),
            "lexicon": normaliser.lexicon.to_json(),
            "spelling": normaliser.speller.frequencies,
            "forms": normaliser.forms,
            "words": self.words,
            "glossary": self.glossary,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Vocabulary":
        settings, lexicon = TextSettings(**data["settings"]), Lexicon.from_json(data["lexicon"])
        normaliser = Normaliser(settings, lexicon, Speller(data["spelling"]), data["forms"])
        glossary = tuple((term, english) for term, english in data.get("glossary", ()))
        return cls(normaliser, data["words"], glossary)


def _foreign(codes: Sequences) -> Flags:
    words, unknown = codes.count(codes.ids != PUNCTUATION), codes.count(codes.ids == UNKNOWN)
    grammar = words - codes.count(codes.ids >= UNKNOWN)
    strange = (unknown > FOREIGN_SHARE * words) & (grammar < GRAMMAR_SHARE * words)
    return strange & (words >= FOREIGN_FROM_WORDS)


def _distinct(texts: Iterable[str]) -> list[str]:
    spaced = sorted({" ".join(text.split()) for text in texts})
    return list({text.casefold(): text for text in spaced}.values())


def _narratives_with(texts: Iterable[str], clean: bool) -> Counter[str]:
    words_of: dict[str, list[str]] = {}
    counts: Counter[str] = Counter()
    for text in texts:
        chunks = set(text.split())
        for chunk in chunks.difference(words_of):
            words_of[chunk] = [word for word, _, _ in pieces(chunk, clean)]
        counts.update({word for chunk in chunks for word in words_of[chunk]})
    return counts


def _common_words(
    texts: list[str], normaliser: Normaliser, glossary: Terms, least: int
) -> set[str]:
    """The words, plain or negated, of at least `least` of the texts, in whatever context."""
    numbers: dict[str, int] = {}
    plain = replace(normaliser, lexicon=replace(normaliser.lexicon, context={}, quantities={}))
    reader = NarrativeReader(
        plain, lambda form: numbers.setdefault(form, len(numbers) + 1), "", glossary
    )
    read = reader.read(texts, Background.unknown(len(texts)))

    def common(places: Flags) -> list[str]:
        counts = read.codes.keep(places & (read.codes.ids > UNKNOWN)).counts(len(numbers) + 1)
        holders = np.bincount(counts.indices, minlength=len(numbers) + 1)
        return [word for word, number in numbers.items() if holders[number] >= least]

    negated = common(read.governors >= 0)
    return {*common(np.ones(len(read.governors), dtype=bool)), *(NEGATED + w for w in negated)}
