"""The figures of each group of deaths, from the population's tallies."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd

from narrative.fractions.grouping import number_groups
from narrative.fractions.population import Population
from narrative.fractions.tally import Tally
from narrative.learners.contracts import UNDETERMINED
from narrative.reports.mortality.causes import unchecked_causes
from narrative.runtime.arrays import Floats, Ints, group_rows, normalise

FEWEST_DEATHS = 50  # among 50 deaths, chance alone moves a share of 20% by 11 points either way
TOO_FEW, NOTHING_READ = "too few deaths to trust", "nothing could be read"


class Share(NamedTuple):
    """A cause, or a group of causes, among one group's deaths. The fractions may be NaN."""

    cause: str
    fraction: float
    lower: float
    upper: float
    deaths: float


@dataclass(frozen=True, eq=False)
class Group:
    """`counted` is the sum of `deaths`, `stillbirths` and `undetermined`, which are estimates."""

    labels: tuple[str, ...]  # such as ("female", "1-4 years"); none for everyone
    counted: int
    deaths: float  # those with a cause, of which every fraction is a share
    stillbirths: float
    undetermined: float
    read: float  # of those counted, how many told the model something
    listed: Counter[str]  # by the cause that each has in the list of deaths
    listed_stillbirths: int
    causes: Mapping[str, Share]  # the largest first, as in the next two
    broad_groups: Mapping[str, Share]
    main_groups: Mapping[str, Share]
    unchecked: set[str]  # the causes that rest on knowledge alone at these deaths' ages
    draws: Mapping[str, Floats]  # likely fractions of each cause, if they were kept

    @property
    def name(self) -> str:
        return ", ".join(self.labels) or "all"

    @property
    def caution(self) -> str:
        if not self.read:
            return NOTHING_READ
        return TOO_FEW if round(min(self.deaths, self.read)) < FEWEST_DEATHS else ""

    def leading(self, most: int) -> list[Share]:
        """The largest causes, but none after the first that has under half a death."""
        shares = [share for share in self.causes.values() if share.fraction > 0][:most]
        return shares[:1] + [share for share in shares[1:] if share.deaths >= 0.5]


class Tabulator:
    """Gives the groups of one population under any grouping. `causes` is its `cause_table`."""

    def __init__(self, population: Population, causes: pd.DataFrame, seed: int) -> None:
        self._population, self._seed = population, seed
        self._broad_groups = causes["broad_group"].to_dict()
        self._main_groups = causes["main_group"].to_dict()

    def groups(self, columns: pd.DataFrame, keep_draws: bool = False) -> list[Group]:
        """One for each combination of values that `columns`, with a row for each death, holds."""
        population = self._population
        numbers, labels = number_groups(columns)
        tally = self._with_unread_groups(population.tally(numbers, self._seed), numbers)
        present = {
            name: set(numbers[part.rows].tolist()) for name, part in population.parts.items()
        }
        groups = []
        for number, rows in enumerate(group_rows(numbers)):
            modules = [module for module in present if number in present[module]]
            values = tuple(labels.iloc[number])
            groups.append(self._group(values, rows, _only(tally, number), modules, keep_draws))
        return groups

    def _group(
        self,
        labels: tuple[str, ...],
        rows: Ints,
        tally: Tally,
        modules: list[str],
        keep_draws: bool,
    ) -> Group:
        population = self._population
        stillbirths = tally.deaths[0, np.isin(tally.causes, population.stillbirths)].sum()
        tally = tally.without([*population.stillbirths, UNDETERMINED])
        deaths, listed = tally.deaths.sum(), Counter(population.first_causes[rows].tolist())
        draws = dict(zip(tally.causes, normalise(tally.draws[0]).T, strict=True))
        return Group(
            labels=labels,
            counted=len(rows),
            deaths=deaths,
            stillbirths=stillbirths,
            undetermined=max(0.0, round(len(rows) - deaths - stillbirths, 3)),
            read=tally.read[0],
            listed=listed,
            listed_stillbirths=sum(listed[cause] for cause in population.stillbirths),
            causes=_shares(tally),
            broad_groups=_shares(tally.pooled(self._broad_groups)),
            main_groups=_shares(tally.pooled(self._main_groups)),
            unchecked=unchecked_causes(population, modules),
            draws=draws if keep_draws else {},
        )

    def _with_unread_groups(self, tally: Tally, numbers: Ints) -> Tally:
        """Give a group with nothing to read the deaths that the total counts for it.

        It still has no fractions. A published method leaves such deaths out of its total too.
        """
        if tally.read.all() or self._population.estimator is None:
            return tally
        deaths, probabilities = tally.deaths.copy(), self._population.probabilities()
        for number in np.flatnonzero(tally.read == 0):
            shared = probabilities[numbers == number].sum(axis=0, dtype=float)
            deaths[number, : len(shared)] = shared
        return replace(tally, deaths=deaths)


def _only(tally: Tally, number: int) -> Tally:
    """One group's tally. Pooling the causes of all groups at once would copy all their draws."""
    row = slice(number, number + 1)
    arrays = tally.deaths[row], tally.draws[row], tally.read[row], tally.possible[row]
    return Tally(tally.causes, *arrays)


def _shares(tally: Tally) -> dict[str, Share]:
    """Those that are possible in the tally's one group."""
    deaths = dict(zip(tally.causes, tally.deaths[0].tolist(), strict=True))
    if not tally.read[0] or sum(deaths.values()) < 0.5:
        return {name: Share(name, nan, nan, nan, count) for name, count in deaths.items() if count}
    return {
        cause: Share(cause, fraction, lower, upper, deaths[cause])
        for cause, fraction, lower, upper, _ in tally.rows()
        if upper > 0
    }
