"""The people whom narratives name: relatives, neighbours and the teller."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from narrative.runtime.arrays import Flags, Ints
from narrative.text.kinds import Kind
from narrative.text.layout import Layout

_MODIFIERS = 3  # "her late elder half brother"
_OWNER = Kind.MINE | Kind.THEIRS | Kind.DECEASED | Kind.TELLER


@dataclass(frozen=True)
class Mentions:
    """One row for each. The positions are in the stream."""

    at: Ints
    starts: Ints  # of "her late brother"
    owners: Ints  # of "her"; the same as `at` where there is no owner
    verbs: Ints  # of the first word after it all
    male: Flags
    female: Flags
    roles: np.ndarray  # "mother", "child", "twin", "teller" or ""
    bare: Flags  # may be the deceased without "my" or "our"
    fits: Flags  # the deceased's sex and age allow it to be them
    another: Flags  # "another child", "the neighbour's child"

    def where(self, kept: Flags) -> "Mentions":
        return Mentions(*(column[kept] for column in vars(self).values()))


def find_mentions(layout: Layout, kin: list[dict[str, Any]]) -> Mentions:
    at = layout.places(Kind.KIN).at
    at = at[~layout.is_a(at + 1, Kind.KIN)]  # "brother's wife" is the wife
    groups = layout.look_up(at, "kin", lambda: [group["words"] for group in kin])

    def column(name: str, missing: object) -> np.ndarray:
        return np.array([group.get(name, missing) for group in kin])[groups]

    male, female = column("sex", "") == "male", column("sex", "") == "female"
    ages, (dead_male, dead_female) = layout.ages(at), layout.sexes(at)
    other_age = (ages < column("from", 0)) | (ages >= column("below", np.inf))
    other_sex = (male & dead_female) | (female & dead_male)
    fits = column("may_be_deceased", True) & ~other_age & ~other_sex

    before, another = at - 1, np.zeros(len(at), dtype=bool)
    for _ in range(_MODIFIERS):
        passed = layout.is_a(before, Kind.MODIFIER | Kind.ANOTHER | Kind.KIN)
        passed &= ~layout.is_a(before, _OWNER)
        another |= passed & layout.is_a(before, Kind.ANOTHER)
        before[passed] -= 1
    owned = layout.is_a(before, _OWNER)
    chained = layout.is_a(at - 1, Kind.KIN) & ~layout.is_a(at - 1, Kind.MODIFIER | Kind.TELLER)
    chained &= ~(layout.is_word(at - 1, "baby") | layout.is_word(at - 1, "child"))
    another |= chained & ~layout.is_a(before, Kind.MINE)

    # The owner follows in Swahili, and in "the mother of the deceased".
    after = at + 1
    for word in ("of", "the"):
        after[layout.is_word(after, word)] += 1
    follows = ~owned & layout.is_a(after, _OWNER) & ~layout.is_a(after + 1, Kind.KIN)
    follows &= (
        (after > at + 1) | layout.is_word(after, "<mine>") | layout.is_word(after, "<theirs>")
    )
    return Mentions(
        at=at,
        starts=np.where(owned, before, before + 1),
        owners=np.select([owned, follows], [before, after], at),
        verbs=np.where(follows, after, at) + 1,
        male=male,
        female=female,
        roles=column("role", ""),
        bare=column("bare", True),
        fits=fits,
        another=another,
    )
