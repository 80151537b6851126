"""Groups side by side, as the columns of a table whose rows are causes."""

from typing import NamedTuple

from narrative.reports.mortality.about import MARKS
from narrative.reports.mortality.contents import Contents, Grouping
from narrative.reports.mortality.groups import Group

_SEXES = {"female": "Female", "male": "Male", "unknown": "Sex unknown"}


class Panel(NamedTuple):
    """Some columns under one title. Where the first is a total, the others add up to it."""

    title: str
    columns: list[tuple[str, Group]]  # each with its heading


def _marked(heading: str, group: Group) -> str:
    return f"{heading} {MARKS[group.caution]}".strip()


def by_sex_and_age(contents: Contents, age: str = "age") -> list[Panel]:
    """Both sexes and then each, with all ages and then each band of the grouping `age`."""
    everyone = [contents.everyone, *contents.groups.get((age,), [])]
    panels = [_panel("Both sexes", everyone, "All ages")]
    for sex in contents.groups.get(("sex",), []):
        bands = [g for g in contents.groups.get(("sex", age), []) if g.labels[0] == sex.name]
        panels.append(_panel(_SEXES[sex.name], [sex, *bands], "All ages"))
    return panels


def by_columns(contents: Contents, grouping: Grouping) -> list[Panel]:
    """The values of the grouping's last column, in a panel for each value of the others."""
    groups = contents.groups[grouping]
    if len(grouping) == 1:
        return [_panel(f"By {grouping[0]}", [contents.everyone, *groups], "All")]
    titled: dict[tuple[str, ...], list[Group]] = {}
    for group in groups:
        titled.setdefault(group.labels[:-1], []).append(group)
    return [_panel(", ".join(title), members) for title, members in titled.items()]


def _panel(title: str, groups: list[Group], total: str = "") -> Panel:
    """`total` heads the first group, if that is the total of the others."""
    headings = [total or groups[0].labels[-1], *(group.labels[-1] for group in groups[1:])]
    pairs = zip(headings, groups, strict=True)
    return Panel(title, [(_marked(heading, group), group) for heading, group in pairs])
