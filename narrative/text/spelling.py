"""Spelling correction toward the words of the training text."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

SHORTEST = 5  # shorter unknown words are mostly abbreviations
LONGEST = 30
TWO_EDITS_FROM = 8
TYPO_RARITY = 3  # a frequent non-word is still a typo of a word this many times as frequent


class Speller:
    """SymSpell over trusted words and their frequencies."""

    def __init__(self, frequencies: Mapping[str, int]) -> None:
        self.frequencies = dict(frequencies)

    @classmethod
    def fit(cls, frequencies: Mapping[str, int], is_word: Callable[[str], bool]) -> "Speller":
        """Trust every real word, and each other one unless it looks like a common typo."""
        real = cls({word: count for word, count in frequencies.items() if is_word(word)})
        return cls(
            {
                word: count
                for word, count in frequencies.items()
                if (nearest := real.correct(word)) == word
                or frequencies[nearest] < TYPO_RARITY * count
            }
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Speller, (self.frequencies,)

    @cached_property
    def _index(self) -> Any:
        from symspellpy import SymSpell

        index = SymSpell(max_dictionary_edit_distance=2)
        for word, count in sorted(self.frequencies.items()):
            index.create_dictionary_entry(word, count)
        return index

    def correct(self, word: str) -> str:
        """The nearest, then most frequent, trusted word with the same first letter."""
        if word in self.frequencies or not SHORTEST <= len(word) <= LONGEST:
            return word
        from symspellpy import Verbosity

        edits = 2 if len(word) >= TWO_EDITS_FROM else 1
        found = self._index.lookup(word, Verbosity.CLOSEST, edits)
        return next((match.term for match in found if match.term[0] == word[0]), word)
