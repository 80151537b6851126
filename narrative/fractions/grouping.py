"""Sort deaths into groups by their sex, age band, site or any column."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from narrative.fractions.age_bands import UNKNOWN, age_bands
from narrative.fractions.tally import COLUMNS
from narrative.records.records import Records
from narrative.runtime.arrays import Ints, Strings
from narrative.runtime.errors import InputError, option

MOST_GROUPS = 500
_AGE = ("age", "age_band")


def columns_to_keep(by: Sequence[str]) -> list[str]:
    """Those of the grouping columns that `Records` does not hold anyway."""
    return [name for name in by if _key(name) not in (*_AGE, "sex", "site", "module")]


def group_columns(records: Records, by: Sequence[str]) -> pd.DataFrame:
    """The value of each grouping column for each death."""
    if clash := set(COLUMNS).intersection(by):
        raise InputError(
            f"The output has its own column '{clash.pop()}'. Rename yours to use {option('by')}."
        )
    columns = {name: _column(records, name) for name in by}
    for name, column in columns.items():
        if (column == UNKNOWN).all():
            role = _key(name).removesuffix("_band")
            advice = "Fill it in"
            if role in ("sex", "age", "site"):
                advice = f"Name its column with {option(role)}"
            raise InputError(
                f"The column '{name}' is missing or blank for every death. {advice}, or group by "
                "another column."
            )
    return pd.DataFrame(columns, index=range(len(records)))


def number_groups(columns: pd.DataFrame) -> tuple[Ints, pd.DataFrame]:
    """The group of each death, and a row of values for each group."""
    if columns.columns.empty:
        return np.zeros(len(columns), dtype=np.int64), columns[:1]
    numbers = columns.groupby(list(columns), observed=True).ngroup().to_numpy()
    if numbers.max() >= MOST_GROUPS:
        raise InputError(
            f"Grouping by {' and '.join(columns)} makes {numbers.max() + 1:,} groups, and the "
            f"limit is {MOST_GROUPS}. Choose columns with fewer values."
        )
    return numbers, columns.iloc[np.unique(numbers, return_index=True)[1]].reset_index(drop=True)


def _key(name: str) -> str:
    return name.strip().casefold().replace("-", "_").replace(" ", "_")


def _column(records: Records, name: str) -> pd.Categorical:
    if _key(name) in _AGE:
        return age_bands(records)
    held = {"sex": records.sexes, "site": records.sites, "module": records.known_modules()}
    if _key(name) in held:
        values: Strings = held[_key(name)]
    elif name in records.extra:
        values = records.extra[name].to_numpy(object)
    else:
        raise InputError(f"The records lack the column '{name}'. Read them with keep=['{name}'].")
    return categories(values)


def categories(values: Strings, last: Sequence[str] = ()) -> pd.Categorical:
    """Texts in their natural order, but for the `last` ones. A blank is unknown, and ends it."""
    values, endings = np.where(values == "", UNKNOWN, values), [*last, UNKNOWN]
    order = sorted(set(values).difference(endings), key=_natural_order)
    return pd.Categorical(values, categories=[*order, *endings]).remove_unused_categories()


def _natural_order(value: str) -> tuple[str, str]:
    """Round 2 comes before round 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), value), value
