"""Deaths as numbers: what every learner reads."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from narrative.runtime.arrays import Flags, Floats, Ints, Strings, strings
from narrative.text.sequences import Sequences

_DAY = 1 / 365.25
AGE_KNOTS = (0, _DAY, 3 * _DAY, 7 * _DAY, 28 * _DAY, 0.5, 1, 3, 6, 12, 20, 30, 45, 60, 75, 90)
PROFILE_SIZE = 2 + len(AGE_KNOTS)


@dataclass(frozen=True)
class Inputs:
    """Each field has a row for each death."""

    tokens: Sequences
    narratives: Strings  # the original text, for learners with a tokeniser of their own
    informative: Flags  # the narrative has a known word that says something about the death
    unread: Flags  # it says nothing only because its words are unknown
    ages: Floats  # years; NaN when unknown
    infants: Flags  # of unknown age, but under one year
    profile: Floats  # sex and age: see `encode_profile`
    items: Floats  # 1 yes, 0 no, NaN unknown
    quantities: Floats  # durations and counts scaled to 0..1, NaN unknown
    findings: Floats  # those that `Encoder.findings` names, for rules and knowledge; like `items`
    inherited: Floats  # an earlier model's probabilities, which an adapted model fills in

    @classmethod
    def of(cls, size: int, **given: Any) -> "Inputs":
        """Inputs with every field that is not given left blank."""
        no_columns = np.zeros((size, 0), dtype=np.float32)
        blank = {
            "tokens": Sequences.from_lengths(np.zeros(0, np.int64), np.zeros(size, np.int64)),
            "narratives": strings(size),
            "informative": np.zeros(size, dtype=bool),
            "unread": np.zeros(size, dtype=bool),
            "ages": np.full(size, np.nan),
            "infants": np.zeros(size, dtype=bool),
            "profile": np.zeros((size, PROFILE_SIZE), dtype=np.float32),
            **dict.fromkeys(("items", "quantities", "findings", "inherited"), no_columns),
        }
        return cls(**(blank | given))  # type: ignore[arg-type]

    @classmethod
    def of_items(cls, items: Floats) -> "Inputs":
        """Inputs that hold answers alone."""
        return cls.of(len(items), items=items)

    def __len__(self) -> int:
        return len(self.profile)

    def _arrays(self) -> list[Any]:
        return [getattr(self, field.name) for field in fields(self) if field.name != "tokens"]

    def take(self, rows: Ints) -> "Inputs":
        return Inputs(self.tokens.take(rows), *(array[rows] for array in self._arrays()))

    def followed_by(self, more: "Inputs") -> "Inputs":
        ids = np.concatenate([self.tokens.ids, more.tokens.ids])
        lengths = np.concatenate([self.tokens.lengths, more.tokens.lengths])
        arrays = map(np.concatenate, zip(self._arrays(), more._arrays(), strict=True))
        return Inputs(Sequences.from_lengths(ids, lengths), *arrays)

    @property
    def male(self) -> Flags:
        return self.profile[:, 0] > 0

    @property
    def female(self) -> Flags:
        return self.profile[:, 1] > 0

    @cached_property
    def answered(self) -> Flags:
        return np.asarray(~np.isnan(self.items).all(axis=1))


def encode_profile(sexes: Strings, ages: Floats, knots: tuple[float, ...] = AGE_KNOTS) -> Floats:
    """Two flags for sex, then age shared between its two nearest knots. Unknown is all zeros."""
    by_knot = [np.interp(ages, knots, peak) for peak in np.eye(len(knots))]
    columns = np.column_stack([sexes == "male", sexes == "female", *by_knot])
    return np.nan_to_num(columns).astype(np.float32)
