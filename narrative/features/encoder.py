"""Records to the numbers that one sub-model's learners read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from narrative.features.inputs import AGE_KNOTS, Inputs, encode_profile
from narrative.features.items import ItemRules
from narrative.records.records import Records
from narrative.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Encoder:
    vocabulary: Vocabulary | None
    rules: ItemRules | None
    # The sub-models of one model share a vocabulary, which grows when the model is adapted. A
    # sub-model knows only the words that it was trained with, which come first.
    word_count: int = 0
    age_knots: tuple[float, ...] = AGE_KNOTS

    @classmethod
    def of(cls, vocabulary: Vocabulary | None, rules: ItemRules | None) -> "Encoder":
        return cls(vocabulary, rules, len(vocabulary.words) if vocabulary else 0)

    @property
    def words(self) -> tuple[str, ...]:
        return self.vocabulary.words[: self.word_count] if self.vocabulary else ()

    @property
    def items(self) -> tuple[str, ...]:
        return tuple(self.rules.names) if self.rules else ()

    def encode(self, records: Records) -> Inputs:
        return Inputs.of(
            len(records),
            narratives=records.narratives,
            ages=records.ages,
            profile=encode_profile(records.sexes, records.ages, self.age_knots),
            **self._narratives(records),
            **self._answers(records),
        )

    def _narratives(self, records: Records) -> dict[str, Any]:
        if self.vocabulary is None:
            return {}
        tokens = self.vocabulary.encode(records.narratives)
        if self.word_count < len(self.vocabulary.words):
            tokens = tokens.keep(tokens.ids < self.word_count)
        informative = self.vocabulary.informative(tokens)
        unread = np.zeros(len(records), dtype=bool)
        unread[~informative] = self.vocabulary.unread(records.narratives[~informative])
        return {"tokens": tokens, "informative": informative, "unread": unread}

    def _answers(self, records: Records) -> dict[str, Any]:
        if self.rules is None:
            return {}
        self.rules.check(records, required=self.vocabulary is None)
        return {"items": self.rules.items(records), "quantities": self.rules.quantities(records)}

    def to_json(self) -> dict[str, Any]:
        """The vocabulary is stored apart, once for all sub-models."""
        return {
            "word_count": self.word_count,
            "rules": self.rules.to_json() if self.rules else None,
            "age_knots": self.age_knots,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any], vocabulary: Vocabulary | None) -> "Encoder":
        return cls(
            vocabulary if data["word_count"] else None,
            ItemRules.from_json(data["rules"]) if data["rules"] else None,
            data["word_count"],
            tuple(data["age_knots"]),
        )
