"""The list of deaths, with the columns by which they are grouped."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from narrative.fractions.age_bands import UNKNOWN, Bands, age_bands
from narrative.fractions.grouping import categories, group_columns
from narrative.fractions.population import Population
from narrative.reports.mortality.causes import CODES

OTHER_AREAS = "other areas"
MOST_AREAS = 200
PLACE_NAMED_FROM = 10  # deaths; a place that was typed for fewer may be somebody's address
COLUMNS = (
    *("row", "id", "age", "age_band", "sex", "year", "area", "cause", *CODES),
    *("status", "interviewer", "to_check"),
)
_FAULTS = {"copied": "copied narrative", "duplicate": "duplicate", "contradictory": "contradiction"}


def areas_of(interviews: pd.DataFrame) -> pd.Categorical:
    """Each record's area as its column names it, or else the place that was typed in the form.

    Spellings that differ in case are one area, under the commonest of them.
    """
    typed = interviews["area"].eq("").all()
    written = interviews["place" if typed else "area"]
    spellings = written.value_counts().index.to_series()
    commonest = spellings.groupby(spellings.str.casefold()).transform("first")
    areas = written.map(commonest)
    distinct = interviews["status"].eq("") & ~interviews["duplicate"]
    deaths = areas[distinct & areas.ne("")].value_counts()
    if typed:
        deaths = deaths[deaths >= PLACE_NAMED_FROM]
        if len(deaths) < 2:  # there is nothing to compare, so no reason to name a place
            return categories(np.full(len(areas), "", dtype=object))
        return _keeping(areas, deaths.index[:MOST_AREAS])
    return _keeping(areas, areas[areas.ne("")].value_counts().index[:MOST_AREAS])


def largest_areas(areas: pd.Series, most: int) -> pd.Categorical:
    """The same areas with all but the largest pooled."""
    return _keeping(areas.astype("str"), areas.value_counts().index[:most])


def _keeping(areas: pd.Series, kept: pd.Index) -> pd.Categorical:
    named = areas.isin([*kept, "", UNKNOWN])
    return categories(areas.where(named, OTHER_AREAS).to_numpy(object), last=(OTHER_AREAS,))


def list_deaths(
    population: Population,
    interviews: pd.DataFrame,
    causes: pd.DataFrame,
    bands: Bands,
    by: Sequence[str],
) -> pd.DataFrame:
    """A row of `COLUMNS` for each counted death, and then the user's own grouping columns.

    `interviews` holds the same deaths, and `causes` is the population's `cause_table`.
    """
    records = population.records
    years = interviews["date_of_death"].dt.year.astype("Int64").astype("str").fillna("")
    if "year" in records.extra:
        years = years.where(records.extra["year"].eq(""), records.extra["year"])
    numbers, names = pd.factorize(population.first_causes)
    codes = causes[list(CODES)].reindex(names, fill_value="").astype("category")
    deaths = pd.DataFrame(
        {
            "row": interviews["row"],
            "id": interviews["id"],
            "age": np.where(records.infants, 0, records.ages.round(3)),
            "age_band": age_bands(records, bands),
            "sex": categories(records.sexes),
            "year": categories(years.to_numpy(object)),
            "area": interviews["area"],
            "cause": population.first_causes,
            **{code: codes[code].array[numbers] for code in CODES},
            "status": population.statuses,
            "interviewer": interviews["interviewer"],
            "to_check": _faults(interviews),
        }
    )
    return deaths.join(group_columns(records, [name for name in by if name not in deaths]))


def _faults(interviews: pd.DataFrame) -> pd.Series:
    faults = pd.Series("", index=interviews.index)
    for column, wording in _FAULTS.items():
        faults[interviews[column]] += f"; {wording}"
    return faults.str.removeprefix("; ")
