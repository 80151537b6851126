"""One encoded death with some of its words or answers taken out.

A variant is a row of flags, one for each word or answer, true where it stays. Variants are made
from the death's numbers, so its text is never cleaned again.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from narrative.learners.inputs import Inputs
from narrative.records.items import ItemRules
from narrative.runtime.arrays import Flags, Ints
from narrative.text.reading import Reader, negators
from narrative.text.vocabulary import NEGATED, Token, Vocabulary

_STAYS = -1  # the owner of what is never taken out


@dataclass
class Phrase:
    """A word wherever it is spelt the same, or a negation with the words that it governs."""

    written: str
    term: str
    negated: bool
    spans: list[tuple[int, int]] = field(default_factory=list)


def _copies(death: Inputs, count: int) -> Inputs:
    return death.take(np.zeros(count, dtype=np.int64))


def _spread(variants: Flags, owners: Ints) -> Flags:
    """From a flag for each word or answer to one for each token, character or item."""
    return np.column_stack([variants, np.ones(len(variants), dtype=bool)])[:, owners]


def _content_words(vocabulary: Vocabulary, text: str) -> Iterator[Token]:
    """Every word that carries meaning, whether or not the vocabulary knows it."""
    reader = Reader(vocabulary.normaliser, lambda form: 1)
    codes, spans = reader.codes([text]), list(reader.spans(text))
    for (word, start, end), code, cue in zip(spans, codes.ids, negators(codes), strict=True):
        if code > 0:
            negated = bool(cue >= 0)
            cue_start = spans[cue][1] if negated else start
            yield Token(0, NEGATED * negated + word, start, end, negated, cue_start)


class WordVariants:
    """With `original`, some learner reads the text itself, so the text is rewritten too."""

    def __init__(self, death: Inputs, vocabulary: Vocabulary, original: bool) -> None:
        self.death, self.original = death, original
        text = death.narratives[0]
        known = vocabulary.tokens(text)
        others = _content_words(vocabulary, text) if original else ()
        by_place = {(token.start, token.end): token for token in (*others, *known)}
        self.phrases: list[Phrase] = []
        self._owners = np.full(len(text), _STAYS)
        numbers: dict[tuple[str, str], int] = {}
        ordered = (by_place[place] for place in sorted(by_place))
        for start, group in groupby(ordered, lambda token: token.cue):
            tokens = list(group)
            negated, end = tokens[0].negated, tokens[-1].end
            words = (token.word.removeprefix(NEGATED) for token in tokens)
            term, written = NEGATED * negated + " ".join(words), text[start:end]
            number = numbers.setdefault((term, written.casefold()), len(numbers))
            if number == len(self.phrases):
                self.phrases.append(Phrase(written, term, negated))
            self.phrases[number].spans.append((start, end))
            self._owners[start:end] = number
        self._token_owners = self._owners[[token.start for token in known]]

    def __len__(self) -> int:
        return len(self.phrases)

    def inputs(self, variants: Flags) -> Inputs:
        copies = _copies(self.death, len(variants))
        tokens = copies.tokens.keep(_spread(variants, self._token_owners).ravel())
        if not self.original:
            return replace(copies, tokens=tokens)
        letters = np.array(list(self.death.narratives[0]), dtype=object)
        texts = ["".join(letters[kept]) for kept in _spread(variants, self._owners)]
        return replace(copies, tokens=tokens, narratives=np.array(texts, dtype=object))


class AnswerVariants:
    """A question's items and its number are blanked together. Those in `fixed` never are."""

    def __init__(self, death: Inputs, rules: ItemRules, fixed: set[str]) -> None:
        self.death = death
        sources = [*rules.sources, *rules.quantity_sources]
        given = ~np.isnan(np.concatenate([death.items[0], death.quantities[0]]))
        answered = dict.fromkeys(source for source, on in zip(sources, given, strict=True) if on)
        self.columns = [source for source in answered if source not in fixed]
        numbers = {column: number for number, column in enumerate(self.columns)}
        self._owners = np.array([numbers.get(source, _STAYS) for source in sources])

    def __len__(self) -> int:
        return len(self.columns)

    def inputs(self, variants: Flags) -> Inputs:
        copies = _copies(self.death, len(variants))
        items, quantities = np.hsplit(~_spread(variants, self._owners), [copies.items.shape[1]])
        copies.items[items] = np.nan
        copies.quantities[quantities] = np.nan
        return copies
