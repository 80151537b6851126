"""The words that the page and the workbook share: source, period, model and notes."""

from importlib.metadata import version

import pandas as pd

from narrative.fractions.age_bands import UNKNOWN
from narrative.fractions.corrected import CorrectedPart
from narrative.quality.interviews import COPIED_FROM_CHARACTERS
from narrative.quality.outliers import LEAST_INTERVIEWS
from narrative.reports.mortality.contents import Contents
from narrative.reports.mortality.deaths import MOST_AREAS, OTHER_AREAS, PLACE_NAMED_FROM
from narrative.reports.mortality.groups import FEWEST_DEATHS, NOTHING_READ, TOO_FEW
from narrative.reports.mortality.highlights import counted

UNCHECKED_MARK = "†"
MARKS = {"": "", TOO_FEW: "*", NOTHING_READ: "‡"}
LEGEND = {
    "*": f"Too few to trust: under {FEWEST_DEATHS} deaths with a cause.",
    UNCHECKED_MARK: "Rests on knowledge alone: no real death of these ages has checked this cause.",
    "‡": "Nothing could be read, so the group has no fractions. Any deaths by cause are those "
    "that the total assumes from age and sex.",
}
# The heading and the meaning of each measure of quality.
QUALITY = {
    "dont_know": ("Don't know", "of the closed questions that were asked"),
    "blank_narratives": ("Blank narrative", "no written narrative"),
    "copied_narratives": (
        "Copied narrative",
        f"the words of an earlier death's, if they fill {COPIED_FROM_CHARACTERS} characters",
    ),
    "median_minutes": ("Minutes", "the median, from start to end"),
    "contradictions": ("Contradictory answers", "at least one pair that cannot both be true"),
    "duplicates": ("Duplicates", "the ID or the whole content of an earlier record"),
    "undetermined": ("Undetermined", "the model could give no cause"),
}
OUTLIERS = (
    "A marked figure differs from the others' by more than chance and by more than they usually "
    f"differ, in at least {LEAST_INTERVIEWS} interviews. It is a reason to look, and no proof of a "
    "fault. Interviewers are numbered in order of appearance: the record at their first row in the "
    "source tells who each is."
)
_LAYOUTS = {"who2016": "WHO 2016 form", "who2022": "WHO 2022 form", "phmrc": "PHMRC form"}


def about(contents: Contents, source: str, layout: str) -> dict[str, str]:
    """The source, period, model and method, each in a line."""
    population, model = contents.population, contents.population.model
    form = _LAYOUTS.get(layout.partition("-")[0])
    records = counted(len(contents.deaths) + len(contents.left_out), "record")
    facts = {
        "Source": f"{source}: {records}" + (f", {form}" if form else ""),
        "Period": _period(contents),
        "Model": f"{model.name or model.method} ({model.method} method, version "
        f"{model.fingerprint[:8]}), in narrative {version('narrative-va')}",
    }
    if model.prevalence:
        facts["Stated prevalence"] = "; ".join(map(": ".join, model.prevalence.items()))
    parts = [part for part in population.parts.values() if isinstance(part, CorrectedPart)]
    if labelled := sum(part.labelled for part in parts):
        facts["Calibrated on"] = f"{counted(labelled, 'death')} with known causes"
    return facts


def _period(contents: Contents) -> str:
    years, dates = contents.deaths["year"], contents.dates["date_of_death"].dropna()
    known = years[years != UNKNOWN].astype("str")
    if known.empty:
        held = contents.dates["started"].dropna()
        said = "The source gives no dates of death"
        return f"{said}; interviews {_span(held)}" if len(held) else said
    if len(dates) == len(known):
        said = f"Deaths {_span(dates)}"
    elif known.min() == known.max():
        said = f"Deaths in {known.min()}"
    else:
        said = f"Deaths from {known.min()} to {known.max()}"
    undated = len(years) - len(known)
    return f"{said}; the year is unknown for {undated:,}" if undated else said


def _span(moments: pd.Series) -> str:
    first, last = (
        f"{day.day} {day.month_name()} {day.year}" for day in moments.agg(["min", "max"])
    )
    return f"on {first}" if first == last else f"from {first} to {last}"


def undetermined_note(contents: Contents) -> str:
    """Why the list of deaths and the estimates count differently."""
    population = contents.population
    said = "Stillbirths and undetermined deaths are never among the causes of death. "
    if not population.model.scores_deaths:
        return said + "This method gives fractions only, so the list names no death's cause."
    said += "The list gives each death its likeliest cause, and the estimates weigh every cause. "
    if population.estimator is None:
        return said + "The method decides how much of each death is undetermined."
    if shared := contents.shared_out:
        said += (
            f"They share out {counted(shared, 'undetermined death')} like the other deaths of the "
            "same age and sex, which is right if interviews fail whatever the cause."
        )
    return said.strip()


def notes(contents: Contents) -> dict[str, str]:
    """How to read the figures, by topic."""
    estimator = contents.population.estimator
    if estimator:
        method = (
            f"Fractions come from the model and {estimator.summary}. Their 95% intervals include "
            "the model's own error, and not only chance."
        )
    else:
        method = (
            "Fractions are the method's own. Their 95% intervals show chance alone, so the real "
            "uncertainty is larger."
        )
    if contents.population.model.on_population or not contents.population.model.scores_deaths:
        method += " It fits each group apart, so groups need not add up to the total."
    found = {
        "Estimates": f"{method} Rounded deaths may not add up exactly.",
        "Shares, not rates": "Every fraction is a share of the interviewed deaths that have a "
        "cause. Years and areas also differ in which deaths were interviewed, and in their ages.",
        "What was checked": _checked(contents),
    }
    if contents.deaths["area"].eq(OTHER_AREAS).any():
        found["Other areas"] = (
            f"These pool all but the {MOST_AREAS} largest, and any place that was typed in the "
            f"form for under {PLACE_NAMED_FROM} deaths, since it may be an address."
        )
    return found


def _checked(contents: Contents) -> str:
    everyone = contents.everyone
    unchecked = [share for share in everyone.causes.values() if share.cause in everyone.unchecked]
    if not unchecked:
        return "The model learnt every cause here from real deaths with known causes."
    if len(unchecked) == len(everyone.causes):
        return "Every cause rests on experts' probabilities. The model learnt from no real death."
    fraction = sum(share.deaths for share in unchecked) / everyone.deaths
    checked = len(everyone.causes) - len(unchecked)
    return (
        f"{checked} of the {len(everyone.causes)} causes were checked on real deaths with known "
        f"causes. The other {len(unchecked)}, marked {UNCHECKED_MARK}, rest on model-written "
        f"clinical knowledge alone. They hold {fraction:.0%} of the deaths, and their intervals "
        "have not been checked either."
    )
