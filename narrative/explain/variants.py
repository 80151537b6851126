"""One encoded death with some of its words or answers taken out.

A variant is a row of flags, one for each word or answer, true where it stays. Variants are made
from the death's numbers, so its text is never cleaned again.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from narrative.explain.explanation import Role, Span
from narrative.features.inputs import Inputs
from narrative.runtime.arrays import Flags, Ints
from narrative.text.reading import NEGATION, NEGATIVE, PUNCTUATION, SKIP, UNKNOWN
from narrative.text.vocabulary import NEGATED, Vocabulary

STAYS = -1  # the owner of what is never taken out


@dataclass
class Phrase:
    """A word, wherever it is spelt and negated in the same way."""

    written: str
    term: str
    role: Role
    spans: list[Span] = field(default_factory=list)  # none for a word that says nothing itself

    def govern(self, whole: Span, written: str) -> None:
        """Stretch this negation's mark over a further word."""
        if self.spans and self.spans[-1][1] == whole[1]:  # a later negation's mark is whole at once
            return
        if self.spans and self.spans[-1][0] == whole[0]:
            self.spans.pop()
        if not self.spans:
            self.term = written
        self.spans.append(whole)


def copies_of(death: Inputs, count: int) -> Inputs:
    return death.take(np.zeros(count, dtype=np.int64))


def spread(variants: Flags, owners: Ints) -> Flags:
    """From a flag for each word or answer to one for each token, character or item."""
    return np.column_stack([variants, np.ones(len(variants), dtype=bool)])[:, owners]


class WordVariants:
    """Negation is worked out afresh in each variant, as it would be in a shortened text.

    With `original`, some learner reads the text itself: words that the vocabulary lacks then
    count too, and the text is rewritten.
    """

    most: int | None = 10  # LimeTextExplainer's default

    def __init__(self, death: Inputs, vocabulary: Vocabulary, original: bool) -> None:
        self.death, self.vocabulary, self.original = death, vocabulary, original
        self.text, most = death.narratives[0], vocabulary.normaliser.settings.max_tokens
        codes = vocabulary.reader.codes([self.text])
        self.codes = codes.keep(np.cumsum(codes.ids > UNKNOWN) <= most)  # the rest is never read
        self.phrases: list[Phrase] = []
        self._numbers: dict[tuple[str, bool], int] = {}
        self._needs: list[int] = []  # the negation of each phrase
        self._owners = np.full(len(self.codes.ids), STAYS)  # the phrase of each code
        self._letters = np.full(len(self.text), STAYS)  # and of each character

        ids, governors = self.codes.ids, vocabulary.reader.negators(self.codes)
        read = vocabulary.resolve(self.codes, governors) > 0
        if original:
            read |= (ids >= UNKNOWN) & (np.cumsum(ids >= UNKNOWN) <= most)
        spans, in_reach = list(vocabulary.reader.spans(self.text)), False
        for place, (code, cue) in enumerate(zip(ids.tolist(), governors.tolist(), strict=True)):
            word, start, end = spans[place]
            in_reach = code == NEGATION or (in_reach and code != PUNCTUATION)
            term = vocabulary.words[code] if code > UNKNOWN else word
            if read[place] and cue >= 0:
                cue_word, cue_start, cue_end = spans[cue]
                if cue > place:  # "HIV negative"
                    later = Phrase(self.text[cue_start:cue_end], cue_word, "negation")
                    self._add(cue, cue_start, cue_end, later)
                whole, negation = (min(cue_start, start), max(cue_end, end)), self._owners[cue]
                written = self.text[slice(*whole)]
                self._add(place, start, end, Phrase(written, NEGATED + term, "negated"), negation)
                self.phrases[self._owners[place]].spans.append(whole)
                self.phrases[negation].govern(whole, written)
            elif read[place]:
                self._add(place, start, end, Phrase(self.text[start:end], term, "plain"))
                self.phrases[self._owners[place]].spans.append((start, end))
            elif code in (NEGATION, NEGATIVE) or (in_reach and code != SKIP and len(self) < most):
                # A negation, or a word that decides how far one reaches.
                self._add(place, start, end, Phrase(self.text[start:end], term, "negation"))

    def _add(self, place: int, start: int, end: int, phrase: Phrase, needs: int = STAYS) -> None:
        key = phrase.written.casefold(), phrase.role == "plain"
        number = self._numbers.setdefault(key, len(self))
        if number == len(self):
            self.phrases.append(phrase)
            self._needs.append(needs)
        self._owners[place] = self._letters[start:end] = number

    def __len__(self) -> int:
        return len(self.phrases)

    def defined(self, variants: Flags) -> Flags:
        """A negated word is weighed only with its negation: "no fever" never counts as fever."""
        return spread(variants, np.array(self._needs))

    def inputs(self, variants: Flags) -> Inputs:
        copies = copies_of(self.death, len(variants))
        codes = self.codes.take(np.zeros(len(variants), dtype=np.int64))
        codes = codes.keep(spread(variants, self._owners).ravel())
        ids = self.vocabulary.resolve(codes, self.vocabulary.reader.negators(codes))
        tokens = replace(codes, ids=ids).keep(ids > 0)
        if not self.original:
            return replace(copies, tokens=tokens)
        letters = np.array(list(self.text), dtype=object)
        texts = ["".join(letters[own]) for own in spread(variants, self._letters)]
        return replace(copies, tokens=tokens, narratives=np.array(texts, dtype=object))
