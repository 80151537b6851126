"""The printable page. It holds no single death, so that it can be published as it is."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from narrative.fractions.age_bands import BROAD, UNKNOWN, band_names
from narrative.quality.measures import MEASURES
from narrative.reports.mortality import about, crosstabs
from narrative.reports.mortality.causes import MAIN_GROUPS, abridged
from narrative.reports.mortality.contents import Contents
from narrative.reports.mortality.groups import Group, Share
from narrative.reports.mortality.highlights import comparable
from narrative.reports.render import render

LEADING = 15
BY_YEAR = 10
CHARTED = 6
COLUMNS_ON_PAPER = 9
MOST_YEAR_LABELS = 6
_TITLES = {
    "0-27 days": "Newborn (0-27 days)",
    "0-4 years": "Under five (0-4 years)",
    "under 1": "Under 1 year",
    "female": "Female",
    "male": "Male",
}


class Point(NamedTuple):
    """A year on a chart. `place` runs from 0 to 1 along the axis of time."""

    year: str
    place: float
    share: Share
    labelled: bool


def page(
    contents: Contents, title: str, facts: Mapping[str, str], highlights: Sequence[str]
) -> str:
    everyone, groups = contents.everyone, contents.groups
    dated = [year for year in groups.get(("year",), []) if year.name != UNKNOWN]
    trends = _trends(comparable(dated))
    area_years = [g for g in groups.get(("area", "year"), []) if g.labels[1] != UNKNOWN]
    return render(
        "mortality/page.html",
        title=title,
        facts=facts,
        highlights=highlights,
        everyone=everyone,
        leading=everyone.leading(LEADING),
        causes=contents.causes_of_death.to_dict("index"),
        main_groups=[name for name in MAIN_GROUPS if name in everyone.main_groups],
        colours={name: number for number, name in enumerate(MAIN_GROUPS)},
        ages=_ages(contents),
        sexes=groups.get(("sex",), []),
        years=crosstabs.by_columns(contents, ("year",))[0] if ("year",) in groups else None,
        trends=trends,
        by_year=_largest(dated, BY_YEAR),
        titles=_TITLES,
        trend_top=axis_end([point.share for points in trends.values() for point in points]),
        areas=groups.get(("area",), []),
        area_years=[group for group in area_years if not group.caution],
        small_area_years=sum(bool(group.caution) for group in area_years),
        chosen={" and ".join(names): groups[names] for names in contents.chosen},
        shared_out=contents.shared_out,
        accounts=contents.accounts(),
        scores_deaths=contents.population.model.scores_deaths,
        undetermined_note=about.undetermined_note(contents),
        quality={name: table.to_dict("records") for name, table in contents.quality.items()},
        measures={name: about.QUALITY[name] for name in MEASURES},
        outliers_note=about.OUTLIERS,
        contradictions=contents.contradictions.query("interviews > 0").to_numpy().tolist(),
        panels=crosstabs.by_sex_and_age(contents),
        notes=about.notes(contents),
        legend=about.LEGEND,
        dagger=about.UNCHECKED_MARK,
        abridged=abridged,
        axis_end=axis_end,
        columns_on_paper=COLUMNS_ON_PAPER,
    )


def axis_end(shares: Sequence[Share]) -> float:
    """A fraction that no interval passes, and whose half is a whole percentage."""
    highest = max((share.upper for share in shares if share.upper > 0), default=1)
    step = 0.1 if highest > 0.2 else 0.02
    return step * math.ceil(highest / step - 1e-9)


def _ages(contents: Contents) -> list[Group]:
    """Under five, which is always asked for, and then each band."""
    bands, under_five = contents.groups.get(("age",), []), band_names(BROAD)[0]
    if any(band.name == under_five for band in bands):
        return bands
    broad = contents.groups.get(("broad_age",), [])
    return [*(group for group in broad if group.name == under_five), *bands]


def _largest(groups: Sequence[Group], most: int) -> list[str]:
    """The leading causes of these groups together."""
    deaths: Counter[str] = Counter()
    for group in groups:
        deaths.update({share.cause: share.deaths for share in group.causes.values()})
    return [cause for cause, _ in deaths.most_common(most)]


def _trends(years: Sequence[Group]) -> dict[str, list[Point]]:
    """The points of each leading cause."""
    if len(years) < 2:
        return {}
    first, last = int(years[0].name), int(years[-1].name)
    step = math.ceil((last - first + 1) / MOST_YEAR_LABELS)
    return {
        cause: [
            Point(
                year.name,
                (int(year.name) - first) / (last - first),
                year.causes.get(cause, Share(cause, 0, 0, 0, 0)),
                labelled=(int(year.name) - first) % step == 0,
            )
            for year in years
        ]
        for cause in _largest(years, CHARTED)
    }
