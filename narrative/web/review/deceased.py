"""The age and sex of a stored death, and the causes that they rule out."""

import math
from dataclasses import dataclass
from typing import Self

from narrative.causes.cause import Cause
from narrative.records.records import ADULT_FROM_YEARS, MODULES, NEONATE_BELOW_YEARS

UNDER_ONE = "under 1"  # the age of an infant of whom no more is known
_AGES = {
    "neonate": (0, NEONATE_BELOW_YEARS),
    "child": (NEONATE_BELOW_YEARS, ADULT_FROM_YEARS),
    "adult": (ADULT_FROM_YEARS, math.inf),
}


@dataclass(frozen=True)
class Deceased:
    sex: str
    youngest: float  # in years. The two are equal when the age is known
    oldest: float
    modules: tuple[str, ...]  # those that the death may belong to

    @classmethod
    def of(cls, record: dict[str, str]) -> Self:
        """From `Death.record`."""
        age, module = record["age"], record["module"]
        youngest, oldest = _AGES.get(module, (0, math.inf))
        if age == UNDER_ONE:
            oldest = min(oldest, math.nextafter(1, 0))
        elif age:
            youngest = oldest = float(age)
        by_age = tuple(m for m in MODULES if _AGES[m][0] <= oldest and youngest < _AGES[m][1])
        return cls(record["sex"], youngest, oldest, (module,) if module else by_age)

    def objection_to(self, cause: Cause) -> str:
        """Why this person cannot have died of the cause, or "" if they can."""
        if cause.sex and self.sex and cause.sex != self.sex:
            return f"the deceased was {self.sex}"
        if cause.youngest is not None and self.oldest < cause.youngest:
            return "the deceased was too young"
        if cause.oldest is not None and self.youngest > cause.oldest:
            return "the deceased was too old"
        return ""
