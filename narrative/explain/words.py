"""One death's narrative with some of its words taken out, and what was set aside in it.

A variant is a row of flags, one for each phrase, true where it stays.
"""

from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from narrative.explain.explanation import Role, SetAside, Span
from narrative.explain.variants import STAYS, copies_of, spread
from narrative.features.encoder import Encoder
from narrative.features.inputs import Inputs
from narrative.runtime.arrays import Flags
from narrative.text.context.reasons import Reason
from narrative.text.negation import NEGATION, NEGATIVE, PUNCTUATION, SKIP, UNKNOWN
from narrative.text.reading import ReadText
from narrative.text.stream import AS_WRITTEN
from narrative.text.vocabulary import NEGATED

_MOST_UNREAD = 1000  # phrases, after which only those that the vocabulary knows are added


@dataclass
class Phrase:
    """Written words that were read as one, wherever they are spelt and negated in the same way."""

    written: str
    term: str
    role: Role
    language: str = ""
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


@dataclass
class _WordUnit:
    """The codes that share written words: "threw up", or "3 months" with its quantities."""

    first: int
    last: int
    start: int
    end: int

    @property
    def places(self) -> slice:
        return slice(self.first, self.last + 1)


def _units(read: ReadText) -> list[_WordUnit]:
    units: list[_WordUnit] = []
    for place, (start, end, _) in enumerate(read.origins.tolist()):
        unit = _WordUnit(place, place, start, end)
        while units and unit.start < units[-1].end:
            earlier = units.pop()
            unit = _WordUnit(
                earlier.first, place, min(earlier.start, start), max(earlier.end, unit.end)
            )
        units.append(unit)
    return units


class WordVariants:
    """Each variant is read afresh, as the shortened text would be.

    So "for 3 weeks" loses its cough along with the word, and a sentence that has lost its last
    clinical word is no longer evidence.

    With `original`, some learner reads the text itself: words that the vocabulary lacks then
    count too, and the text is rewritten.
    """

    most: int | None = 10  # LimeTextExplainer's default
    settled = 0.8

    def __init__(self, death: Inputs, encoder: Encoder, read: ReadText, original: bool) -> None:
        assert encoder.vocabulary
        self.vocabulary, self._word_count = encoder.vocabulary, encoder.word_count
        self.death, self.read, self.original = death, read, original
        self.text = death.narratives[0]
        self.phrases: list[Phrase] = []
        self._numbers: dict[tuple[str, str], int] = {}
        self._needs: list[int] = []  # the negation of each phrase
        self._owners = np.full(len(read.codes.ids), STAYS)  # the phrase of each code
        self._letters = np.full(len(self.text), STAYS)  # and of each character

        codes = read.codes.ids
        self._seen = self.vocabulary.resolve(read.codes, read.governors) > 0
        if original:
            self._seen |= (codes >= UNKNOWN) & (np.cumsum(codes >= UNKNOWN) <= _MOST_UNREAD)
        units = _units(read)
        self._unit_of = [unit for unit in units for _ in range(unit.first, unit.last + 1)]
        in_reach = False
        for unit in units:
            unit_codes = codes[unit.places].tolist()
            is_negation = NEGATION in unit_codes or NEGATIVE in unit_codes
            in_reach = NEGATION in unit_codes or (in_reach and PUNCTUATION not in unit_codes)
            if self._seen[unit.places].any():
                self._add_evidence(unit)
            elif len(self) < _MOST_UNREAD and (is_negation or (in_reach and unit_codes != [SKIP])):
                # A negation, or a word that decides how far one reaches.
                self._add(unit, self._written(unit), "negation")

    def _written(self, unit: _WordUnit) -> str:
        return self.text[unit.start : unit.end]

    def _add_evidence(self, unit: _WordUnit) -> None:
        places = [place for place in range(unit.first, unit.last + 1) if self._seen[place]]
        terms = [self.read.symbols.forms[self.read.stream.ids[place]] for place in places]
        cues = [
            int(self.read.governors[place])
            for place, term in zip(places, terms, strict=True)
            if self.read.governors[place] >= 0 and " " not in term
        ]
        quantities = [term for term in terms if " " in term]
        term = ", ".join(dict.fromkeys(quantities)) or " ".join(dict.fromkeys(terms)).strip()
        if quantities or not cues:
            self._add(unit, term or self._written(unit), "plain").spans.append(
                (unit.start, unit.end)
            )
            return
        cue = self._unit_of[cues[0]]
        if cue is unit:  # one word, as in Swahili, holds both
            self._add(unit, NEGATED + term, "negated").spans.append((unit.start, unit.end))
            return
        if self._owners[cue.first] == STAYS:  # "HIV negative"
            self._add(cue, self._written(cue), "negation")
        whole = min(cue.start, unit.start), max(cue.end, unit.end)
        written, needed = self.text[slice(*whole)], int(self._owners[cue.first])
        self._add(unit, NEGATED + term, "negated", written, needed).spans.append(whole)
        if self.phrases[needed].role == "negation":
            self.phrases[needed].govern(whole, written)

    def _add(
        self, unit: _WordUnit, term: str, role: Role, written: str = "", needs: int = STAYS
    ) -> Phrase:
        written = written or self._written(unit)
        key = written.casefold(), "" if role == "negation" else term
        number = self._numbers.setdefault(key, len(self))
        if number == len(self):
            glossary = self.read.origins["glossary"][unit.last]
            language = "" if glossary == AS_WRITTEN else self.read.languages[glossary]
            self.phrases.append(Phrase(written, term, role, language))
            self._needs.append(needs)
        self._owners[unit.places] = self._letters[unit.start : unit.end] = number
        return self.phrases[number]

    def __len__(self) -> int:
        return len(self.phrases)

    def defined(self, variants: Flags) -> Flags:
        """A negated word is weighed only with its negation: "no fever" never counts as fever."""
        return spread(variants, np.array(self._needs))

    def inputs(self, variants: Flags) -> Inputs:
        kept_letters = spread(variants, self._letters)
        tokens = self.vocabulary.encode_shortened(self.text, kept_letters, self.read.background)
        tokens = tokens.keep(tokens.ids < self._word_count)
        deaths = replace(copies_of(self.death, len(variants)), tokens=tokens)
        if not self.original:
            return deaths
        letters = np.array(list(self.text), dtype=object)
        texts = ["".join(letters[kept]) for kept in kept_letters]
        return replace(deaths, narratives=np.array(texts, dtype=object))


def set_aside_in(text: str, read: ReadText) -> list[SetAside]:
    """Each stretch of the narrative that is not evidence, with the reason."""
    stretches = []
    words = zip(read.reasons.tolist(), read.origins.tolist(), strict=True)
    for reason, run in groupby(words, key=lambda word: word[0]):
        spans = [(start, end) for _, (start, end, _) in run if text[start:end][:1].isalnum()]
        if reason != Reason.NONE and spans:
            start, end = spans[0][0], spans[-1][1]
            name = Reason(reason).name.lower()
            stretches.append(SetAside(text=text[start:end], span=(start, end), reason=name))
    return stretches


def glossed(read: ReadText) -> tuple[list[str], str]:
    """The other languages in a narrative, and its English word for word. Unread words are "…"."""
    numbers = read.origins["glossary"]
    languages = list(dict.fromkeys(read.languages[n] for n in numbers[numbers != AS_WRITTEN]))
    if not languages:
        return [], ""
    symbols = read.symbols
    words = [symbols.words[s] if symbols.forms[s] else "…" for s in read.stream.ids.tolist()]
    shown = (word for word in words if not (word.startswith("<") or " " in word))
    english = " ".join(word for word, _ in groupby(shown)).lstrip(". ")
    return languages, english.replace(" .", ".").replace(" ,", ",").replace(" :", ":")
