"""The word lists of a language. A model stores its own copy, so later edits do not change it."""

import tomllib
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any


@dataclass(frozen=True)
class Lexicon:
    stopwords: frozenset[str] = frozenset()
    negations: frozenset[str] = frozenset()
    negatives: frozenset[str] = frozenset()
    negative_links: frozenset[str] = frozenset()
    absorbers: frozenset[str] = frozenset()
    alternatives: frozenset[str] = frozenset()
    breaks: frozenset[str] = frozenset()
    filler: frozenset[str] = frozenset()
    clinical: frozenset[str] = frozenset()
    variants: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, language: str) -> "Lexicon":
        """The built-in lists; empty ones for a language that has none."""
        file = files("narrative.text") / "languages" / f"{language}.toml"
        return cls.from_json(tomllib.loads(file.read_text("utf-8")) if file.is_file() else {})

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Lexicon":
        lists = {name: frozenset(text.split()) for name, text in data.items() if name != "variants"}
        return cls(**lists, variants=data.get("variants", {}))

    def to_json(self) -> dict[str, Any]:
        return {
            name: words if name == "variants" else " ".join(sorted(words))
            for name, words in vars(self).items()
        }
