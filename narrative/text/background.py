"""What a reader knows of each death before reading its narrative."""

from dataclasses import dataclass, replace

import numpy as np

from narrative.records.glossary import Terms
from narrative.records.records import Records
from narrative.runtime.arrays import Floats, Strings, strings

NEWBORN_YEARS = 0.1
# The age to assume, in years, where only the module is known.
_TYPICAL_AGES = {"neonate": 0.0, "child": 2.0, "adult": 40.0}
_TYPICAL_INFANT = 0.25


@dataclass(frozen=True)
class Background:
    """Sex and age tell whether "my husband" or "the mother" is the one who died."""

    sexes: Strings  # "male", "female" or ""
    ages: Floats  # years; NaN when unknown
    language: str = ""  # "" finds the language of each sentence
    glossary: Terms = ()

    @classmethod
    def unknown(cls, size: int) -> "Background":
        return cls(strings(size), np.full(size, np.nan))

    @classmethod
    def of(cls, records: Records) -> "Background":
        modules = records.known_modules()
        typical = np.where(records.infants, _TYPICAL_INFANT, np.nan)
        for module, age in _TYPICAL_AGES.items():
            typical[modules == module] = age
        ages = np.where(np.isnan(records.ages), typical, records.ages)
        return cls(records.sexes, ages, records.language, records.glossary)

    def take(self, rows: np.ndarray | slice) -> "Background":
        return replace(self, sexes=self.sexes[rows], ages=self.ages[rows])
