"""A glossary: the stems and phrases of one language, each with its English.

fiebre*, calentura* = fever     several terms; * stands for any ending
dolor* pecho|torax = chest pain a phrase; | gives a choice of words
-tapik* = vomit                 a root, which follows the language's prefixes
pues =                          a word that is known and means nothing
@skip de del la el              words that may stand inside a phrase
@distinct né                    words whose accent matters; all others are matched without
@prefixes PATTERN               what may come before a root
@negative PATTERN               the prefixes that deny their word
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

from narrative.text.cleaning import pieces

STEM, ROOT = "*", "-"
_LONGEST_WORD = 40
_ACCENTS = re.compile("[\u0300-\u036f\u093c\u200c\u200d]")
_SPELLINGS = str.maketrans({"\u0901": "\u0902", "\u0949": "\u093e", "œ": "oe", "æ": "ae"})


def fold(word: str) -> str:
    """Without accents, and without the Devanagari marks that writers often leave out."""
    if word.isascii():
        return word
    return _ACCENTS.sub("", unicodedata.normalize("NFD", word)).translate(_SPELLINGS)


@dataclass
class Glossary:
    entries: dict[tuple[str, ...], str] = field(default_factory=dict)
    skipped: frozenset[str] = frozenset()
    distinct: frozenset[str] = frozenset()
    prefixes: re.Pattern[str] | None = None
    negative: re.Pattern[str] | None = None
    spelling: Callable[[str], str] = fold  # applied alike to its terms and to the words looked up

    @classmethod
    def parse(cls, text: str) -> "Glossary":
        glossary = cls()
        for line in text.splitlines():
            directive, _, value = line.partition(" ")
            if directive == "@skip":
                glossary.skipped |= frozenset(map(glossary.spell, value.split()))
            elif directive == "@distinct":
                glossary.distinct = frozenset(value.split())
            elif directive == "@prefixes":
                glossary.prefixes = re.compile(value)
            elif directive == "@negative":
                glossary.negative = re.compile(value)
            elif line and not line.startswith("#"):
                terms, _, english = line.partition("=")
                for term in terms.split(","):
                    choices = (map(glossary.spell, word.split("|")) for word in term.split())
                    for phrase in product(*choices):
                        glossary.entries.setdefault(phrase, english.strip())
        return glossary

    @classmethod
    def of_terms(cls, terms: Iterable[tuple[str, str]]) -> "Glossary":
        """A site's terms, which are cut into words as a narrative is. A later one wins."""
        entries = {}
        for term, english in terms:
            phrase = tuple(word for chunk in term.split() for word in _patterns(chunk))
            entries[phrase] = " ".join(word for chunk in english.split() for word in _words(chunk))
        entries.pop((), None)
        return cls(entries)

    @cached_property
    def patterns(self) -> frozenset[str]:
        return frozenset(word for phrase in self.entries for word in phrase) | self.skipped

    @cached_property
    def _stems(self) -> frozenset[str]:
        return frozenset(word[:-1] for word in self.patterns if word.endswith(STEM))

    @cached_property
    def _stem_beginnings(self) -> frozenset[str]:
        return frozenset(stem[:end] for stem in self._stems for end in range(1, len(stem) + 1))

    def spell(self, word: str) -> str:
        return word if word in self.distinct else self.spelling(word)

    def lookup(self, word: str) -> tuple[str, bool]:
        """The pattern that fits a word best, or "", and whether a prefix denies the word."""
        found = self.fitting(self.spell(word))
        return found[0] if found else ("", False)

    def fitting(self, word: str) -> list[tuple[str, bool]]:
        """Every pattern that fits, the best first: the word, its stems, then its roots."""
        if len(word) > _LONGEST_WORD:
            return []
        plain = [(pattern, False) for pattern in self._beginning(word)]
        if not (self.prefixes and self.prefixes.match(word)):
            return plain
        elided = bool(self.prefixes.fullmatch(word[: word.find("'") + 1]))
        if elided and word not in self.patterns:
            plain = []
        found = []
        for cut in range(1, len(word)):
            prefix = word[:cut]
            if self.prefixes.fullmatch(prefix):
                denied = bool(self.negative and self.negative.fullmatch(prefix))
                rest = word[cut:] if elided else ROOT + word[cut:]  # l'hôpital, a-li-tapika
                for pattern in self._beginning(rest):
                    found.append((len(rest) - len(pattern.rstrip(STEM)), cut, pattern, denied))
        # The root that leaves least of the word over fits best.
        return plain + [(pattern, denied) for _, _, pattern, denied in sorted(found)]

    def _beginning(self, word: str) -> list[str]:
        """The word, if it is a pattern, and its stems from the longest down."""
        found, beginning, possible = [], "", self._stem_beginnings
        for letter in word:
            beginning += letter
            if beginning not in possible:
                break
            if beginning in self._stems:
                found.append(beginning + STEM)
        if word in self.patterns:
            found.append(word)
        return found[::-1]


def english_words(glossaries: Iterable[str]) -> set[str]:
    """Every word that the texts of these glossaries can give."""
    lines = (line for text in glossaries for line in text.splitlines())
    return {word for line in lines for word in line.partition("=")[2].split()}


def _words(chunk: str) -> list[str]:
    return [word for word, _, _ in pieces(chunk, clean=True, numbers=True) if word[0].isalnum()]


def _patterns(chunk: str) -> list[str]:
    words = [fold(word) for word in _words(chunk)]
    if words and chunk.endswith(STEM):
        words[-1] += STEM
    return words
