"""The quality of the interviews of each interviewer or area, with outliers marked."""

import numpy as np
import pandas as pd

from narrative.quality.contradictions import CHECKS
from narrative.quality.interviews import REPEATED
from narrative.quality.outliers import Margin, stands_out
from narrative.records.consent import NO_CONSENT
from narrative.records.rejection import REJECTED

ALL, UNKNOWN = "all", "unknown"
# Each is a share of the interviews, but for the first (of the questions) and the minutes.
MEASURES = (
    "dont_know",
    "blank_narratives",
    "copied_narratives",
    "median_minutes",
    "contradictions",
    "duplicates",
    "undetermined",
)
SHARE_MARGIN = Margin(0.05, 0.25)
LENGTH_MARGIN = Margin(np.log(1.5), np.log(3))  # times as long or as short


def quality_by(interviews: pd.DataFrame, column: str) -> pd.DataFrame:
    """A row for all interviews, and then one for each category of `column`.

    Args:
        interviews: An `InterviewLog.table`, with `undetermined` (NaN where a method codes no single
            deaths), and with `column` as an ordered categorical.

    Returns:
        `column`, first_row, interviews, no_consent, rejected, the `MEASURES` (NaN where the data
        cannot tell), and outliers: the measures on which the group stands out, joined by "; ".
    """
    everyone = pd.Series(ALL, index=interviews.index, name=column)
    overall = _summary(interviews, everyone).assign(outliers="")
    groups = interviews[column]
    if groups.eq(UNKNOWN).all():
        return overall.reset_index()
    table = _summary(interviews, groups)
    marks = _outliers(interviews, groups, table)
    table["outliers"] = ["; ".join(marks.columns[marked]) for marked in marks.to_numpy()]
    table.index = table.index.astype("str")
    return pd.concat([overall, table]).reset_index()


def _values(interviews: pd.DataFrame) -> dict[str, pd.Series]:
    """Each measure's value in those interviews that have one."""
    counted = interviews[interviews["status"] == ""]
    with_repeats = interviews[interviews["status"].isin(["", REPEATED])]
    asked = counted[counted["asked"] > 0]
    return {
        "dont_know": asked["dont_know"] / asked["asked"],
        "blank_narratives": counted["blank"],
        "copied_narratives": counted["copied"],
        "median_minutes": counted["minutes"].dropna(),
        "contradictions": counted["contradictory"],
        "duplicates": with_repeats["duplicate"] | (with_repeats["status"] == REPEATED),
        "undetermined": counted["undetermined"].dropna().astype(bool),
    }


def _summary(interviews: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    statuses = interviews["status"]
    table = interviews["row"].groupby(groups, observed=True).min().to_frame("first_row")
    for name, status in {"interviews": "", NO_CONSENT: NO_CONSENT, REJECTED: REJECTED}.items():
        table[name] = (statuses == status).groupby(groups, observed=True).sum()
    for name, values in _values(interviews).items():
        grouped = values.groupby(groups, observed=True)
        table[name] = grouped.median() if name == "median_minutes" else grouped.mean()
    counts = interviews.loc[statuses == "", ["asked", "dont_know"]]
    questions = counts.groupby(groups, observed=True).sum()
    table["dont_know"] = questions["dont_know"] / questions["asked"]
    return table.round(6)


def _outliers(interviews: pd.DataFrame, groups: pd.Series, table: pd.DataFrame) -> pd.DataFrame:
    marks = {}
    for name, values in _values(interviews).items():
        if name == "median_minutes":
            marks[name] = _unusual_length(np.log(values), groups, np.log(table[name]))
        else:
            marks[name] = stands_out(values, groups, table[name], SHARE_MARGIN)
    return pd.DataFrame(marks)


def _unusual_length(logs: pd.Series, groups: pd.Series, levels: pd.Series) -> pd.Series:
    quick = stands_out(-logs, groups, -levels, LENGTH_MARGIN)
    slow = stands_out(logs, groups, levels, LENGTH_MARGIN)
    # Where half of the groups are quick, it is not the others that are slow.
    slow &= levels > levels.quantile(0.5, interpolation="higher") + LENGTH_MARGIN.least
    return quick | slow


def contradictions_found(interviews: pd.DataFrame) -> pd.DataFrame:
    """How many of the counted interviews hold each contradiction, the commonest first."""
    counts = interviews.loc[interviews["status"] == "", list(CHECKS)].sum()
    table = counts.rename_axis("contradiction").reset_index(name="interviews")
    return table.sort_values("interviews", ascending=False, kind="stable", ignore_index=True)
