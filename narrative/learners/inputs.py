"""Deaths as numbers: what every learner reads."""

from dataclasses import dataclass, field

import numpy as np

from narrative.runtime.arrays import Flags, Floats, Ints, Strings, strings
from narrative.text.sequences import Sequences

_AGE_KNOTS = (
    np.array([0, 1, 3, 7, 28]) / 365.25,
    np.array([0.5, 1, 3, 6, 12, 20, 30, 45, 60, 75, 90]),
)
_KNOTS = np.concatenate(_AGE_KNOTS)
PROFILE_SIZE = len(_KNOTS) + 2


@dataclass(frozen=True)
class Inputs:
    tokens: Sequences
    narratives: Strings  # the original text, for learners with a tokeniser of their own
    profile: Floats  # age and sex: see `encode_profile`
    items: Floats  # 1 yes, 0 no, NaN missing
    quantities: Floats  # durations and counts scaled to 0..1, NaN missing
    # An earlier model's probabilities, which an adapted model adds just before its learners vote.
    inherited: Floats = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def of_items(cls, items: Floats) -> "Inputs":
        """Inputs that hold answers alone."""
        size = len(items)
        return cls(
            Sequences.of([()] * size),
            strings(size),
            np.zeros((size, PROFILE_SIZE), dtype=np.float32),
            items,
            np.zeros((size, 0), dtype=np.float32),
        )

    def __len__(self) -> int:
        return len(self.profile)

    def take(self, rows: Ints) -> "Inputs":
        return Inputs(
            self.tokens.take(rows),
            self.narratives[rows],
            self.profile[rows],
            self.items[rows],
            self.quantities[rows],
            self.inherited[rows] if self.inherited.size else self.inherited,
        )

    @property
    def male(self) -> Flags:
        return self.profile[:, 0] > 0

    @property
    def female(self) -> Flags:
        return self.profile[:, 1] > 0

    @property
    def answered(self) -> Flags:
        return np.asarray(~np.isnan(self.items).all(axis=1))


def encode_profile(sexes: Strings, ages: Floats) -> Floats:
    """Two flags for sex, then age shared between its two nearest knots. Unknown is all zeros."""
    by_knot = [np.interp(ages, _KNOTS, peak) for peak in np.eye(len(_KNOTS))]
    columns = np.column_stack([sexes == "male", sexes == "female", *by_knot])
    return np.nan_to_num(columns).astype(np.float32)
