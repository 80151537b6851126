"""Every figure of a report as plain tables, each under the name of its CSV file."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from narrative.learners.contracts import UNDETERMINED
from narrative.reports.mortality.causes import CHECKED, CODES, KNOWLEDGE
from narrative.reports.mortality.contents import Contents, Grouping
from narrative.reports.mortality.groups import Group, Share

LEADING = 10
ESTIMATES = ("fraction", "lower", "upper", "deaths")
CAUSE_COLUMNS = ("cause", *CODES, *ESTIMATES, "fraction_of_all", "listed", "basis", "caution")
Row = dict[str, Any]


def tables(contents: Contents, about: Mapping[str, str]) -> dict[str, pd.DataFrame]:
    """`about` holds the report's words, by topic."""
    facts = contents.causes[list(CODES)].to_dict("index")
    found = {
        "about": pd.DataFrame(list(about.items()), columns=["topic", "text"]),
        "records": pd.DataFrame(contents.accounts()).drop(columns="is_total").round(3),
    }
    for grouping, groups in contents.groups.items():
        rows = [
            dict(zip(grouping, group.labels, strict=True)) | _cause_row(share, group, facts)
            for group in groups
            for share in group.causes.values()
        ]
        found[_file_name(grouping, found)] = pd.DataFrame(rows, columns=[*grouping, *CAUSE_COLUMNS])
    more = contents.causes[["broad_group", "main_group", "checked_in"]]
    found["causes"] = found["causes"].join(more, on="cause")

    leading = [
        names | {"rank": rank} | _cause_row(share, group, facts)
        for names, group in _every_group(contents)
        for rank, share in enumerate(group.leading(LEADING), 1)
    ]
    broad = [
        names | {"level": level, "causes": share.cause} | _estimates(share, group)
        for names, group in _every_group(contents)
        for level, shares in {"main": group.main_groups, "broad": group.broad_groups}.items()
        for share in shares.values()
    ]
    return found | {
        "leading_causes": pd.DataFrame(leading, columns=["by", "group", "rank", *CAUSE_COLUMNS]),
        "broad_groups": pd.DataFrame(
            broad, columns=["by", "group", "level", "causes", *ESTIMATES, "caution"]
        ),
        "groups": pd.DataFrame([names | _sizes(group) for names, group in _every_group(contents)]),
        **{f"quality_by_{column}": table for column, table in contents.quality.items()},
        "contradictions": contents.contradictions,
        "deaths": contents.deaths,
        "left_out": contents.left_out,
    }


def _file_name(grouping: Grouping, taken: Mapping[str, object]) -> str:
    """A user's heading may hold anything, and a file's name may not."""
    if not grouping:
        return "causes"
    name = "causes_by_" + re.sub(r"\W+", "_", "_and_".join(grouping).casefold())[:50].strip("_")
    while name in taken:
        name += "_"
    return name


def _every_group(contents: Contents) -> Iterator[tuple[Row, Group]]:
    for grouping, groups in contents.groups.items():
        for group in groups:
            yield {"by": " and ".join(grouping) or "all", "group": group.name}, group


def _estimates(share: Share, group: Group) -> Row:
    return {
        "fraction": share.fraction,
        "lower": share.lower,
        "upper": share.upper,
        "deaths": round(share.deaths, 3),
        "caution": group.caution,
    }


def _cause_row(share: Share, group: Group, facts: Mapping[Any, Mapping[Any, str]]) -> Row:
    return {
        "cause": share.cause,
        **facts[share.cause],
        **_estimates(share, group),
        "fraction_of_all": round(share.fraction * group.deaths / group.counted, 9),
        "listed": group.listed[share.cause],
        "basis": basis(share.cause, group),
    }


def basis(cause: str, group: Group) -> str:
    return KNOWLEDGE if cause in group.unchecked else CHECKED


def _sizes(group: Group) -> Row:
    return {
        "counted": group.counted,
        "deaths": round(group.deaths, 3),
        "stillbirths": round(group.stillbirths, 3),
        "undetermined": group.undetermined,
        "listed_stillbirths": group.listed_stillbirths,
        "listed_undetermined": group.listed[UNDETERMINED],
        "caution": group.caution,
    }
