"""What stands out, in sentences. A difference is named only if it is beyond chance and error."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from narrative.fractions.age_bands import BROAD, UNKNOWN, band_names
from narrative.learners.contracts import UNDETERMINED
from narrative.reports.mortality.causes import UNGROUPED
from narrative.reports.mortality.contents import Contents
from narrative.reports.mortality.deaths import OTHER_AREAS
from narrative.reports.mortality.groups import Group, Share
from narrative.reports.render import percent

LEAST_DIFFERENCE = 0.03  # between two fractions, for it to be worth a sentence
LEAST_ERRORS = 3.5  # standard errors, since many causes and groups are searched for it
SURE = 0.975  # the share of the draws in which a cause must lead the next, to be said to lead
MANY_UNDETERMINED = 0.1


class Difference(NamedTuple):
    size: float
    cause: str
    group: Group


def highlights(contents: Contents) -> list[str]:
    """The first is always on the leading cause."""
    everyone = contents.everyone
    return [
        _leading_cause(everyone),
        *_main_group(everyone),
        *_under_five(contents.groups.get(("broad_age",), []), everyone),
        *_trend(comparable(contents.groups.get(("year",), [])), everyone),
        *_area(comparable(contents.groups.get(("area",), [])), everyone),
        *_undetermined(contents),
        *_interviewers(contents),
    ]


def comparable(groups: Sequence[Group]) -> list[Group]:
    """Those that are one known year or area, and large enough to trust."""
    return [g for g in groups if not g.caution and g.name not in (UNKNOWN, OTHER_AREAS)]


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}" if round(number) == 1 else f"{number:,.0f} {noun}s"


def _with_interval(share: Share) -> str:
    return (
        f"{percent(share.fraction, 1)} (95% interval {percent(share.lower, 1)} to "
        f"{percent(share.upper, 1)})"
    )


def _named(share: Share, group: Group) -> str:
    unchecked = share.cause in group.unchecked and not group.unchecked.issuperset(group.causes)
    return f"{share.cause} (which rests on knowledge alone)" if unchecked else share.cause


def _leading_cause(everyone: Group) -> str:
    leading = everyone.leading(2)
    if not leading:
        return "No death has a cause: all are stillbirths or undetermined."
    first, deaths = leading[0], counted(everyone.deaths, "death")
    said = f"{_named(first, everyone)}, with {_with_interval(first)} of {deaths}"
    if round(everyone.stillbirths):
        said += ", without stillbirths"
    if everyone.caution:
        return f"There are too few deaths to rank causes with confidence. The largest is {said}."
    if len(leading) == 1:
        return f"The leading cause is {said}."
    second = leading[1]
    following = f"{_named(second, everyone)} follows with {percent(second.fraction, 1)}"
    if np.mean(everyone.draws[first.cause] > everyone.draws[second.cause]) < SURE:
        following += ", and the order of the two is uncertain"
    return f"The leading cause is {said}. {following}."


def _main_group(everyone: Group) -> Iterator[str]:
    shares = list(everyone.main_groups.values())
    if len(shares) > 1 and not everyone.caution and shares[0].cause != UNGROUPED:
        yield f"The largest group of causes, with {_with_interval(shares[0])}: {shares[0].cause}."


def _under_five(groups: Sequence[Group], everyone: Group) -> Iterator[str]:
    for group in comparable(groups):
        if group.name == band_names(BROAD)[0] and len(groups) > 1:
            (first,) = group.leading(1)
            yield (
                f"Children under five are {percent(group.deaths / everyone.deaths)} of the deaths. "
                f"Their largest cause is {_named(first, group)}, with {percent(first.fraction, 1)}."
            )


def _differences(group: Group, other: Group) -> Iterator[Difference]:
    """The causes whose fraction in the group clearly differs from that in the other.

        |mean of √f - √f'| > LEAST_ERRORS · sqrt(its variance + (1 - f) / 4n + (1 - f') / 4n')

    The draws give the mean and variance, in which the model's shared error mostly cancels. They are
    of these very deaths, so binomial chance among n deaths is added, by the delta method. Roots
    keep that finite for a cause that one group lacks.
    """
    for cause in (cause for cause in group.causes if cause in other.causes):
        size = group.causes[cause].fraction - other.causes[cause].fraction
        if abs(size) < LEAST_DIFFERENCE:
            continue
        gaps = np.sqrt(group.draws[cause]) - np.sqrt(other.draws[cause])
        chance = sum((1 - g.causes[cause].fraction) / (4 * g.deaths) for g in (group, other))
        if np.sign(size) * gaps.mean() > LEAST_ERRORS * np.sqrt(gaps.var() + chance):
            yield Difference(size, cause, group)


def _trend(years: Sequence[Group], everyone: Group) -> Iterator[str]:
    """Where most deaths are undated, a change may only be in which deaths got a date."""
    if len(years) < 2 or sum(year.counted for year in years) < everyone.counted / 2:
        return
    first, last = years[0], years[-1]
    changes = list(_differences(last, first))
    if not changes:
        yield f"No cause's share changed clearly between {first.name} and {last.name}."
        return
    change = max(changes, key=lambda change: abs(change.size))
    before, after = (percent(year.causes[change.cause].fraction, 1) for year in (first, last))
    yield (
        f"The largest change is in {change.cause}, which {'rose' if change.size > 0 else 'fell'} "
        f"from {before} of deaths in {first.name} to {after} in {last.name}."
    )


def _area(areas: Sequence[Group], everyone: Group) -> Iterator[str]:
    excesses = [found for area in areas for found in _differences(area, everyone) if found.size > 0]
    if len(areas) > 1 and excesses:
        _, cause, area = max(excesses, key=lambda excess: excess.size)
        there, overall = (percent(group.causes[cause].fraction, 1) for group in (area, everyone))
        yield f"{area.name} stands out for {cause}: {there} of its deaths, and {overall} of all."


def _undetermined(contents: Contents) -> Iterator[str]:
    everyone = contents.everyone
    share = everyone.listed[UNDETERMINED] / everyone.counted
    if share >= MANY_UNDETERMINED and contents.population.model.scores_deaths:
        yield (
            f"{percent(share)} of the interviews gave no cause, so the fractions rest on the other "
            f"{everyone.counted - everyone.listed[UNDETERMINED]:,}."
        )


def _interviewers(contents: Contents) -> Iterator[str]:
    table = contents.quality["interviewer"]
    if marked := table["outliers"].ne("").sum():
        yield f"The work of {counted(marked, 'interviewer')} stands out: see Interview quality."
