"""Deaths of each cause in each group, with joint draws, and the table of their fractions."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from narrative.learners.contracts import UNDETERMINED
from narrative.runtime.arrays import Flags, Floats, normalise

COLUMNS = ("cause", "fraction", "lower", "upper", "deaths")
TAIL = 0.025


@dataclass(frozen=True)
class Tally:
    """Draw d of every group comes from the same error of the model.

    So any function of several groups, such as a difference between two years, has its interval in
    the quantiles of that function over the draws.
    """

    causes: tuple[str, ...]  # with `UNDETERMINED` where some deaths are given to no cause
    deaths: Floats  # groups by causes: expected deaths
    draws: Floats  # groups by draws by causes: likely deaths
    read: Floats  # the deaths in each group that told the model something, or have a known cause
    possible: Flags  # groups by causes: false where no death in the group can have had the cause
    diagnostics: dict[str, dict[str, float]] = field(default_factory=dict)  # by module

    def pooled(self, groups_of_causes: Mapping[str, str]) -> "Tally":
        """Add up causes under new names. Those that are not mentioned keep their own."""
        renamed = [groups_of_causes.get(cause, cause) for cause in self.causes]
        names = tuple(dict.fromkeys(renamed))
        if len(names) == len(renamed):
            return replace(self, causes=names)
        members = np.array([[new == name for name in names] for new in renamed])
        return replace(
            self,
            causes=names,
            deaths=self.deaths @ members,
            draws=self.draws @ members,
            possible=self.possible @ members,
        )

    def without(self, causes: Collection[str]) -> "Tally":
        """Set some causes apart, so that fractions are of the other deaths."""
        kept = [column for column, cause in enumerate(self.causes) if cause not in causes]
        return replace(
            self,
            causes=tuple(self.causes[column] for column in kept),
            deaths=self.deaths[:, kept],
            draws=self.draws[:, :, kept],
            possible=self.possible[:, kept],
        )

    def of_group(self, group: int = 0) -> pd.DataFrame:
        """One group's `rows` as a table."""
        return pd.DataFrame(self.rows(group), columns=COLUMNS)

    def rows(self, group: int = 0) -> list[tuple[str, float, float, float, float]]:
        """One group's `COLUMNS`, largest cause first, with 95% intervals.

        A group with nothing to read has one row: Undetermined. One with no deaths has none.
        """
        deaths, size = self.deaths[group], self.deaths[group].sum()
        if size == 0:
            return []
        fractions = deaths / size
        lower, upper = interval(fractions, normalise(self.draws[group].astype(float)), size)
        upper = np.where(self.possible[group], upper, fractions)
        figures = fractions.round(9), lower.round(9), upper.round(9), deaths.round(1)
        rows = zip(self.causes, *(column.tolist() for column in figures), strict=True)
        shown = [row for row in rows if self.read[group] or row[0] == UNDETERMINED]
        return sorted(shown, key=lambda row: -row[1])

    def table(self, labels: pd.DataFrame) -> pd.DataFrame:
        """Every group's rows, each led by the group's row of `labels`."""
        tables = []
        for group, values in enumerate(labels.to_dict("records")):
            if len(table := self.of_group(group)):
                tables.append(table.assign(**values)[[*labels, *COLUMNS]])
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def interval(fractions: Floats, draws: Floats, deaths: float) -> tuple[Floats, Floats]:
    """The central 95% of the draws of some fractions, among so many deaths.

    Deaths are whole, so it reaches at least half a death to each side, and a lower end under half
    a death is zero. Where every draw is zero, it is the exact binomial interval for no deaths.
    """
    lower, upper = np.quantile(draws, [TAIL, 1 - TAIL], axis=0)
    half_death = 0.5 / deaths
    lower = np.minimum(lower, fractions - half_death)
    upper = np.maximum(upper, fractions + half_death)
    upper[~draws.any(axis=0)] = 1 - TAIL ** (1 / deaths)
    return np.where(lower < half_death, 0, lower), np.minimum(upper, 1)
