"""The words that a model knows, and narratives as their IDs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from narrative.runtime.arrays import Flags, Ints
from narrative.text.cleaning import pieces
from narrative.text.lexicon import Lexicon
from narrative.text.normaliser import Normaliser
from narrative.text.reading import PUNCTUATION, UNKNOWN, Reader
from narrative.text.sequences import Sequences
from narrative.text.settings import TextSettings
from narrative.text.spelling import Speller

NEGATED = "no "
_RESERVED = ("<padding>", "no <word>")
_OTHER_NEGATED = 1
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
    def __init__(self, normaliser: Normaliser, words: Sequence[str]) -> None:
        self.normaliser, self.words = normaliser, tuple(words)

    @classmethod
    def fit(
        cls, texts: Iterable[str], settings: TextSettings, base: "Vocabulary | None" = None
    ) -> "Vocabulary":
        """Keep the words of at least `min_narratives` distinct narratives, so that names stay out.

        With `base`, its words keep their IDs and its way of reading is kept.
        """
        distinct = sorted({" ".join(text.split()) for text in texts})
        if base:
            normaliser = base.normaliser
        else:
            normaliser = Normaliser.fit(settings, _narratives_with(distinct, settings.clean))
        seen: dict[str, int] = {}
        reader = Reader(normaliser, lambda form: seen.setdefault(form, len(seen) + 1))
        codes = reader.codes(distinct)
        keys = codes.ids * 2 + (reader.negators(codes) >= 0)
        size = 2 * len(seen) + 2
        pairs = np.unique((codes.owners * size + keys)[codes.ids > 0])
        negated = np.bincount(pairs % size, minlength=size)[1::2]
        either = np.bincount(np.unique(pairs // 2) % (size // 2), minlength=size // 2)
        least, clinical = settings.min_narratives, normaliser.lexicon.clinical
        words = {word for word, code in seen.items() if either[code] >= least or word in clinical}
        words |= {NEGATED + word for word in words if negated[seen[word]] >= least}
        known = base.words if base else _RESERVED
        return cls(normaliser, [*known, *sorted(words.difference(known))])

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.normaliser, self.words)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.normaliser, lambda form: self._ids.get(form, UNKNOWN))

    @cached_property
    def _negated_ids(self) -> Ints:
        ids = np.array([self._ids.get(NEGATED + word, _OTHER_NEGATED) for word in self.words])
        ids[UNKNOWN] = UNKNOWN
        return ids

    @cached_property
    def _informative(self) -> Flags:
        filler = self.normaliser.lexicon.filler
        flags = np.array([word.removeprefix(NEGATED) not in filler for word in self.words])
        flags[: len(_RESERVED)] = False
        return flags

    def resolve(self, codes: Sequences, governors: Ints) -> Ints:
        """The ID of each code, or 0 where the model does not see it."""
        ids = np.maximum(codes.ids, 0)
        ids = np.where(governors >= 0, self._negated_ids[ids], ids)
        ids[np.repeat(self._foreign(codes), codes.lengths)] = 0
        running = np.concatenate([[0], np.cumsum(ids > 0)])
        places = running[1:] - np.repeat(running[codes.starts[:-1]], codes.lengths)
        ids[places > self.normaliser.settings.max_tokens] = 0
        return ids

    def _foreign(self, codes: Sequences) -> Flags:
        words, unknown = codes.count(codes.ids != PUNCTUATION), codes.count(codes.ids == UNKNOWN)
        grammar = words - codes.count(codes.ids >= UNKNOWN)
        strange = (unknown > FOREIGN_SHARE * words) & (grammar < GRAMMAR_SHARE * words)
        return strange & (words >= FOREIGN_FROM_WORDS)

    def encode(self, texts: Iterable[str]) -> Sequences:
        codes = self.reader.codes(texts)
        ids = self.resolve(codes, self.reader.negators(codes))
        return Sequences(ids, codes.starts).keep(ids > 0)

    def tokens(self, text: str) -> list[Token]:
        """What `encode` gives for one narrative, with offsets in the original."""
        codes = self.reader.codes([text])
        governors = self.reader.negators(codes)
        ids, spans = self.resolve(codes, governors), list(self.reader.spans(text))
        found = []
        for place in np.flatnonzero(ids):
            (_, start, end), negated = spans[place], bool(governors[place] >= 0)
            word = NEGATED * negated + self.words[codes.ids[place]]
            found.append(Token(int(ids[place]), word, start, end, negated))
        return found

    def informative(self, tokens: Sequences) -> Flags:
        """Whether each narrative has a known word that is more than filler."""
        return tokens.count(self._informative[tokens.ids]) > 0

    def unread(self, texts: Iterable[str]) -> Flags:
        """Whether each narrative is mostly words that are not in the vocabulary."""
        codes = self.reader.codes(texts)
        return codes.count(codes.ids == UNKNOWN) > codes.count(codes.ids > UNKNOWN)

    def unknown_words(self, texts: Iterable[str]) -> Counter[str]:
        found: Counter[str] = Counter()
        for chunk, count in Counter(chunk for text in texts for chunk in text.split()).items():
            if UNKNOWN in (codes := self.reader[chunk]):
                for (word, _, _), code in zip(self.reader.spans(chunk), codes, strict=True):
                    found[word] += count * (code == UNKNOWN)
        return +found

    def to_json(self) -> dict[str, Any]:
        normaliser = self.normaliser
        return {
            "settings": normaliser.settings.model_dump(mode="json"),
            "lexicon": normaliser.lexicon.to_json(),
            "spelling": normaliser.speller.frequencies,
            "forms": normaliser.forms,
            "words": self.words,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Vocabulary":
        settings, lexicon = TextSettings(**data["settings"]), Lexicon.from_json(data["lexicon"])
        normaliser = Normaliser(settings, lexicon, Speller(data["spelling"]), data["forms"])
        return cls(normaliser, data["words"])


def _narratives_with(texts: Iterable[str], clean: bool) -> Counter[str]:
    words_of: dict[str, list[str]] = {}
    counts: Counter[str] = Counter()
    for text in texts:
        chunks = set(text.split())
        for chunk in chunks.difference(words_of):
            words_of[chunk] = [word for word, _, _ in pieces(chunk, clean)]
        counts.update({word for chunk in chunks for word in words_of[chunk]})
    return counts
