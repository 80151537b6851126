"""From expected deaths to a table of fractions with intervals."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from narrative.fractions.intervals import interval
from narrative.fractions.population import Population
from narrative.learners.contracts import UNDETERMINED
from narrative.records.records import Records
from narrative.runtime.arrays import Floats, Strings, normalise
from narrative.runtime.errors import InputError

UNKNOWN = "unknown"
MOST_GROUPS = 500
DEMOGRAPHIC = ("sex", "age", "age_band")
_NAMED = ("sex", "age", "site")  # by an option of the same name
_BAND_STARTS = [0, 27.99 / 365.25, 1, 5, 15, 50, 65]
_BANDS = [
    "0-27 days",
    "1-11 months",
    *(f"{y} years" for y in ("1-4", "5-14", "15-49", "50-64", "65+")),
]


def column_key(name: str) -> str:
    return name.strip().casefold().replace("-", "_").replace(" ", "_")


def columns_to_keep(by: Sequence[str]) -> list[str]:
    """Those of the grouping columns that `Records` does not hold anyway."""
    return [name for name in by if column_key(name) not in (*DEMOGRAPHIC, "site", "module")]


def _column(records: Records, name: str) -> pd.Categorical:
    own = {"sex": records.sexes, "site": records.sites, "module": records.known_modules()}
    if column_key(name) in ("age", "age_band"):
        bands = pd.cut(records.ages, [*_BAND_STARTS, np.inf], right=False, labels=_BANDS)
        return bands.add_categories(UNKNOWN).fillna(UNKNOWN)
    if column_key(name) in own:
        values: Strings = own[column_key(name)]
    elif name in records.extra:
        values = records.extra[name].to_numpy(object)
    else:
        raise InputError(f"The records lack the column '{name}'. Read them with keep=['{name}'].")
    values = np.where(values == "", UNKNOWN, values)
    return pd.Categorical(values, categories=sorted(set(values), key=_natural_order))


def _natural_order(value: str) -> tuple[bool, str, str]:
    """Round 2 comes before round 10, and the unknown last."""
    return value == UNKNOWN, re.sub(r"\d+", lambda number: number[0].zfill(20), value), value


def group_columns(records: Records, by: Sequence[str]) -> pd.DataFrame:
    """The value of each grouping column for each death."""
    if clash := {"cause", "fraction", "lower", "upper", "deaths"}.intersection(by):
        raise InputError(
            f"The output has its own column '{clash.pop()}'. Rename yours to use --by."
        )
    columns = {name: _column(records, name) for name in by}
    for name, column in columns.items():
        if (column == UNKNOWN).all():
            option = column_key(name).removesuffix("_band")
            advice = f"Name its column with --{option}" if option in _NAMED else "Fill it in"
            raise InputError(
                f"--by {name}: the column '{name}' is missing or blank for every death. {advice}, "
                "or group by another column."
            )
    return pd.DataFrame(columns, index=range(len(records)))


def number_groups(columns: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """The group of each death, and a row of values for each group."""
    if columns.columns.empty:
        return np.zeros(len(columns), dtype=np.int64), columns[:1]
    numbers = columns.groupby(list(columns), observed=True).ngroup().to_numpy()
    if numbers.max() >= MOST_GROUPS:
        raise InputError(
            f"--by {' and '.join(columns)} makes {numbers.max() + 1:,} groups, and the limit is "
            f"{MOST_GROUPS}. Choose columns with fewer values."
        )
    return numbers, columns.iloc[np.unique(numbers, return_index=True)[1]].reset_index(drop=True)


def fraction_table(
    population: Population, groups: pd.DataFrame | None, merged: Mapping[str, str]
) -> pd.DataFrame:
    """Each group's causes, largest first; without `groups`, those of all deaths together."""
    renamed = [merged.get(cause, cause) for cause in population.causes]
    names = np.array(list(dict.fromkeys(renamed)), dtype=object)
    pooling = (np.array(renamed, dtype=object)[:, None] == names).astype(np.float32)
    deaths, draws = population.deaths @ pooling, population.draws @ pooling
    if groups is None:
        deaths, draws = deaths.sum(axis=0)[None], draws.sum(axis=0)[None]
    used = {merged.get(cause, cause) for own in population.modules.values() for cause in own.causes}
    shown = np.array([name in used for name in names]) | (names == UNDETERMINED) & deaths.any(
        axis=0
    )
    tables = []
    for number in np.flatnonzero(deaths.sum(axis=1) > 0):
        table = _fractions(names, deaths[number], draws[number])[shown]
        table = table.sort_values("fraction", ascending=False, kind="stable")
        values = {} if groups is None else groups.iloc[number].to_dict()
        tables.append(table.assign(**values)[[*values, *table]])
    return pd.concat(tables, ignore_index=True)


def _fractions(causes: Strings, deaths: Floats, draws: Floats) -> pd.DataFrame:
    fractions = normalise(deaths)
    lower, upper = interval(fractions, normalise(draws.astype(float)))
    shares = {"fraction": fractions, "lower": lower, "upper": upper}
    rounded = {name: values.round(9) for name, values in shares.items()}
    return pd.DataFrame({"cause": causes, **rounded, "deaths": deaths.round(1)})
