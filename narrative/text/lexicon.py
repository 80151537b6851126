"""A language's word lists and rules. A model stores its copy, so later edits do not change it.

A step of reading runs only where the lexicon holds its data. A model stored before the step
existed lacks that data, and so reads as it was trained to.
"""

import tomllib
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import Any

ENGLISH = "en"
_TABLES = ("variants", "context", "quantities", "glossaries")


@dataclass(frozen=True)
class Lexicon:
    """`languages/en.toml` says what each list does."""

    stopwords: frozenset[str] = frozenset()
    negations: frozenset[str] = frozenset()
    negatives: frozenset[str] = frozenset()
    negative_links: frozenset[str] = frozenset()
    absorbers: frozenset[str] = frozenset()
    alternatives: frozenset[str] = frozenset()
    breaks: frozenset[str] = frozenset()
    filler: frozenset[str] = frozenset()
    clinical: frozenset[str] = frozenset()
    local: frozenset[str] = frozenset()  # common in the training text, but in no dictionary
    variants: dict[str, str] = field(default_factory=dict)
    context: dict[str, Any] = field(default_factory=dict)  # languages/en.context.toml
    quantities: dict[str, Any] = field(default_factory=dict)  # languages/en.quantities.toml
    glossaries: dict[str, str] = field(default_factory=dict)  # the text of each, by language

    @classmethod
    def of(cls, language: str) -> "Lexicon":
        """The built-in lists; empty ones for a language that has none."""
        data = _table(language)
        data["context"] = _table(f"{language}.context")
        data["quantities"] = _table(f"{language}.quantities")
        if language == ENGLISH:
            glossaries = sorted((files("narrative.text") / "glossaries").iterdir(), key=str)
            data["glossaries"] = {
                file.name.removesuffix(".txt"): file.read_text("utf-8") for file in glossaries
            }
        return cls.from_json(data)

    def without_negations(self) -> "Lexicon":
        none: frozenset[str] = frozenset()
        return replace(
            self,
            negations=none,
            negatives=none,
            negative_links=none,
            absorbers=none,
            alternatives=none,
            breaks=none,
        )

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Lexicon":
        fields: dict[str, Any] = {
            name: value if name in _TABLES else frozenset(value.split())
            for name, value in data.items()
        }
        return cls(**fields)

    def to_json(self) -> dict[str, Any]:
        return {
            name: value if name in _TABLES else " ".join(sorted(value))
            for name, value in vars(self).items()
        }


def _table(name: str) -> dict[str, Any]:
    file = files("narrative.text") / "languages" / f"{name}.toml"
    return tomllib.loads(file.read_text("utf-8")) if file.is_file() else {}
