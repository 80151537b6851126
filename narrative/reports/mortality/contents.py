"""All that a report holds, before it is laid out as a page, a workbook or CSV files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from narrative.fractions.age_bands import BROAD, FIVE_YEAR, UNKNOWN, Bands, age_bands
from narrative.fractions.grouping import MOST_GROUPS, categories
from narrative.fractions.population import Population
from narrative.learners.contracts import UNDETERMINED
from narrative.quality.interviews import REPEATED
from narrative.quality.measures import contradictions_found, quality_by
from narrative.records.consent import NO_CONSENT
from narrative.records.rejection import REJECTED
from narrative.reports.mortality.causes import cause_table
from narrative.reports.mortality.deaths import areas_of, largest_areas, list_deaths
from narrative.reports.mortality.groups import Group, Tabulator

Grouping = tuple[str, ...]  # the names of some columns; none for everyone
MOST_AREA_YEARS = 200
_COMPARED: tuple[Grouping, ...] = ((), ("year",), ("area",))  # highlights read their draws
_LEFT_OUT = {
    NO_CONSENT: "Left out: no consent",
    REJECTED: "Left out: rejected by a supervisor",
    REPEATED: "Left out: repeats of an earlier record",
}


class Account(NamedTuple):
    """One line of the way from the records of the source to the deaths with a cause."""

    records: str
    listed: int  # as in the lists of deaths and of records left out
    estimated: float
    is_total: bool = False


@dataclass(frozen=True, eq=False)
class Contents:
    population: Population
    causes: pd.DataFrame  # see `cause_table`
    groups: Mapping[Grouping, list[Group]]  # a grouping that the data cannot give is absent
    chosen: list[Grouping]  # those that the user added
    deaths: pd.DataFrame  # see `list_deaths`
    dates: pd.DataFrame  # date_of_death and started, of the same deaths
    left_out: pd.DataFrame  # row, id and reason
    quality: Mapping[str, pd.DataFrame]  # by "interviewer" and by "area": see `quality_by`
    contradictions: pd.DataFrame

    @property
    def everyone(self) -> Group:
        return self.groups[()][0]

    @property
    def causes_of_death(self) -> pd.DataFrame:
        """The rows of `causes` that are possible in this population, and are no stillbirths."""
        return self.causes[self.causes.index.isin(self.everyone.causes)]

    @property
    def shared_out(self) -> int:
        """How many of the list's undetermined deaths the estimates share among the causes."""
        if self.population.estimator is None:
            return 0
        return round(self.everyone.listed[UNDETERMINED] - self.everyone.undetermined)

    def accounts(self) -> list[Account]:
        everyone, reasons = self.everyone, self.left_out["reason"].value_counts().to_dict()
        total, undetermined = everyone.counted + len(self.left_out), everyone.listed[UNDETERMINED]
        lines = [Account("Records in the source", total, total, is_total=True)]
        for reason, count in (dict.fromkeys(_LEFT_OUT, 0) | reasons).items():
            wording = _LEFT_OUT.get(reason, f"Left out: {reason.replace('_', ' ')}")
            lines.append(Account(wording, count, count))
        with_cause = everyone.counted - everyone.listed_stillbirths - undetermined
        return [
            *lines,
            Account("Counted", everyone.counted, everyone.counted, is_total=True),
            Account("Stillbirths", everyone.listed_stillbirths, everyone.stillbirths),
            Account(UNDETERMINED, undetermined, everyone.undetermined),
            Account("Deaths with a cause", with_cause, everyone.deaths),
        ]


def gather(
    population: Population,
    interviews: pd.DataFrame,
    bands: Bands,
    by: Sequence[str],
    seed: int,
    on_table: Callable[[int, int], None],
) -> Contents:
    """`interviews` is the `InterviewLog.table` of the records that gave the population.

    `on_table` is told how many of how many groupings are done.
    """
    interviews = interviews.assign(
        area=areas_of(interviews),
        interviewer=categories(interviews["interviewer"].to_numpy(object)),
        undetermined=float("nan"),
    )
    counts = interviews["status"] == ""
    if population.model.scores_deaths:
        undetermined = population.first_causes == UNDETERMINED
        interviews.loc[counts, "undetermined"] = undetermined.astype(float)
    counted, causes = interviews[counts].reset_index(drop=True), cause_table(population)
    deaths = list_deaths(population, counted, causes, bands, by)

    usual = _usual_groupings(population, deaths, bands)
    if not population.model.scores_deaths:  # such a method refuses small groups
        usual = {names: columns for names, columns in usual.items() if set(names) <= set(by)}
    chosen = {name: columns for name, columns in _chosen(deaths, by).items() if name not in usual}
    tabulator, groups = Tabulator(population, causes, seed), {}
    for name, columns in (usual | chosen).items():
        groups[name] = tabulator.groups(columns, keep_draws=name in _COMPARED)
        on_table(len(groups), len(usual) + len(chosen))
    left_out = interviews.loc[~counts, ["row", "id", "status"]].reset_index(drop=True)
    return Contents(
        population=population,
        causes=causes,
        groups=groups,
        chosen=list(chosen),
        deaths=deaths,
        dates=counted[["date_of_death", "started"]],
        left_out=left_out.rename(columns={"status": "reason"}),
        quality={column: quality_by(interviews, column) for column in ("interviewer", "area")},
        contradictions=contradictions_found(interviews),
    )


def _usual_groupings(
    population: Population, deaths: pd.DataFrame, bands: Bands
) -> dict[Grouping, pd.DataFrame]:
    """The columns of each grouping that every report has, where the data holds them."""
    columns = deaths[["sex", "year", "area"]].assign(
        age=deaths["age_band"],
        broad_age=age_bands(population.records, BROAD),
        five_year_age=age_bands(population.records, FIVE_YEAR),
    )
    groupings: list[Grouping] = [(), ("age",), ("sex",), ("sex", "age"), ("broad_age",)]
    if bands != FIVE_YEAR and pd.notna(population.records.ages).any():
        groupings += [("five_year_age",), ("sex", "five_year_age")]
    groupings += [("year",), ("area",)]
    known = {name for name, column in columns.items() if column.ne(UNKNOWN).any()}
    found = {names: columns[list(names)] for names in groupings if known.issuperset(names)}
    years = columns["year"].nunique()
    if years > 1 and columns["area"].nunique() > 1:
        areas = largest_areas(columns["area"], max(1, MOST_AREA_YEARS // years))
        found["area", "year"] = pd.DataFrame({"area": areas, "year": columns["year"]})
    return found


def _chosen(deaths: pd.DataFrame, by: Sequence[str]) -> dict[Grouping, pd.DataFrame]:
    """Each of the user's columns alone, and all of them together unless that makes too many."""
    columns = deaths.assign(age=deaths["age_band"])[list(by)]
    found: dict[Grouping, pd.DataFrame] = {(name,): columns[[name]] for name in by}
    if len(by) > 1 and len(columns.drop_duplicates()) <= MOST_GROUPS:
        found[tuple(by)] = columns
    return found
