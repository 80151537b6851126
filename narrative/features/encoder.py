"""Records to the numbers that one sub-model's learners read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from narrative.features.answers import AnswerEncoder
from narrative.features.findings import finding_values
from narrative.features.inputs import AGE_KNOTS, Inputs, encode_profile
from narrative.features.items import ItemRules
from narrative.records.records import Records
from narrative.runtime.arrays import Floats, strings
from narrative.text.background import Background
from narrative.text.vocabulary import Vocabulary

# The usual ages of newborns who die, with their shares. Most die before or on the day of birth.
_NEWBORN_DAYS = ((0, 0.55), (3, 0.45))


@dataclass(frozen=True)
class Encoder:
    vocabulary: Vocabulary | None
    answers: AnswerEncoder | None
    # The sub-models of one model share a vocabulary, which grows when the model is adapted. A
    # sub-model knows only the words that it was trained with, which come first.
    word_count: int = 0
    findings: tuple[str, ...] = ()  # the columns of `Inputs.findings`
    age_knots: tuple[float, ...] = AGE_KNOTS

    @classmethod
    def of(
        cls,
        vocabulary: Vocabulary | None,
        answers: AnswerEncoder | None,
        findings: tuple[str, ...] = (),
    ) -> "Encoder":
        return cls(vocabulary, answers, len(vocabulary.words) if vocabulary else 0, findings)

    @property
    def words(self) -> tuple[str, ...]:
        return self.vocabulary.words[: self.word_count] if self.vocabulary else ()

    @cached_property
    def items(self) -> tuple[str, ...]:
        return self.answers.items if self.answers else ()

    @property
    def rules(self) -> ItemRules | None:
        """The rules for the answers that are read by their column's name."""
        return self.answers.rules if self.answers else None

    def encode(self, records: Records) -> Inputs:
        return Inputs.of(
            len(records),
            narratives=records.narratives,
            ages=records.ages,
            infants=records.infants,
            profile=self._profile(records),
            **self._narratives(records),
            **self._answers(records),
        )

    def _profile(self, records: Records) -> Floats:
        """A newborn of unknown age is read as a blend of the usual ages."""
        profile = encode_profile(records.sexes, records.ages, self.age_knots)
        newborns = records.infants & (records.modules == "neonate")
        if newborns.any():
            days, shares = np.array(_NEWBORN_DAYS).T
            ages = encode_profile(strings(len(days)), days / 365.25, self.age_knots)
            profile[newborns] += shares @ ages
        return profile

    def _narratives(self, records: Records) -> dict[str, Any]:
        if self.vocabulary is None:
            return {}
        background = Background.of(records)
        tokens, unread = self.vocabulary.encode_with_unread(records.narratives, background)
        if self.word_count < len(self.vocabulary.words):
            tokens = tokens.keep(tokens.ids < self.word_count)
        informative = self.vocabulary.informative(tokens)
        return {"tokens": tokens, "informative": informative, "unread": unread & ~informative}

    def _answers(self, records: Records) -> dict[str, Any]:
        learned = self.answers.findings if self.answers else ()
        values = finding_values(records, (*learned, *self.findings))
        as_items, for_rules = np.hsplit(values, [len(learned)])
        if self.answers is None:
            return {"findings": for_rules}
        items, quantities = self.answers.encode(records, as_items, self.vocabulary is None)
        return {"items": items, "quantities": quantities, "findings": for_rules}

    def narrowed(self, inputs: Inputs, wider: "Encoder") -> Inputs:
        """What this encoder would give, cut from the inputs of one that reads all that it does."""
        quantities = (
            inputs.quantities if self.rules and self.rules.scales else inputs.quantities[:, :0]
        )
        return replace(
            inputs,
            tokens=inputs.tokens.keep(inputs.tokens.ids < self.word_count),
            items=inputs.items[:, _places(self.items, wider.items)],
            quantities=quantities,
            findings=inputs.findings[:, _places(self.findings, wider.findings)],
        )

    def to_json(self) -> dict[str, Any]:
        """The vocabulary is stored apart, once for all sub-models."""
        return {
            "word_count": self.word_count,
            "answers": self.answers.to_json() if self.answers else None,
            "findings": self.findings,
            "age_knots": self.age_knots,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any], vocabulary: Vocabulary | None) -> "Encoder":
        return cls(
            vocabulary if data["word_count"] else None,
            AnswerEncoder.from_json(data["answers"]) if data["answers"] else None,
            data["word_count"],
            tuple(data["findings"]),
            tuple(data["age_knots"]),
        )


def _places(names: tuple[str, ...], among: tuple[str, ...]) -> list[int]:
    places = {name: place for place, name in enumerate(among)}
    return [places[name] for name in names]
