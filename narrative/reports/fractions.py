"""The report on a population's cause fractions."""

import textwrap
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from narrative.fractions.corrected import CorrectedPart
from narrative.fractions.population import Population
from narrative.fractions.tally import Tally
from narrative.learners.contracts import CODED, UNDETERMINED
from narrative.reports import plots
from narrative.reports.render import render

PLOTTED_CAUSES = 20
COMPARED_CAUSES = 8


def fractions_report(
    population: Population,
    overall: Tally,
    by_group: Tally,
    labels: pd.DataFrame,
    pools: Mapping[str, str],
) -> str:
    """`labels` has a row for each group of `by_group`, and `pools` renames causes."""
    (everyone,) = _sections(population, overall, [""], pools)
    groups = []
    if len(labels.columns):
        names = [", ".join(map(str, values)) for values in labels.to_numpy()]
        groups = _sections(population, by_group, names, pools)
    causes = list(everyone["table"]["cause"])
    compared = {group["name"]: group["table"] for group in groups if len(group["table"])}
    comparable = 1 < len(compared) <= len(plots.COLOURS)
    corrected = {
        module: part for module, part in population.parts.items() if isinstance(part, CorrectedPart)
    }
    model = population.model
    return render(
        "fractions.html",
        method=model.method,
        estimator=population.estimator,
        prevalence=model.prevalence,
        deaths=len(population),
        counted=round(overall.deaths.sum()),
        left_out=population.left_out.most_common(),
        uncoded=Counter(population.statuses[population.statuses != CODED]).most_common(),
        labelled=round(sum(part.labelled for part in corrected.values())),
        everyone=everyone,
        overall_plot=_plot({"": everyone["table"]}, causes[:PLOTTED_CAUSES]) if causes else None,
        by=list(labels),
        groups=groups,
        groups_plot=_plot(compared, causes[:COMPARED_CAUSES]) if comparable else None,
        modules=[_how_estimated(module, part) for module, part in corrected.items()],
        unchecked=_unchecked(population).difference(pools).intersection(causes),
        diagnostics=overall.diagnostics,
    )


def _sections(
    population: Population, tally: Tally, names: list[str], pools: Mapping[str, str]
) -> list[dict[str, Any]]:
    """Each group's causes of death, with its stillbirths and undetermined deaths set apart."""
    of_death = tally.without([*population.stillbirths, UNDETERMINED]).pooled(pools)
    stillborn = tally.pooled(dict.fromkeys(population.stillbirths, "Stillbirths"))
    sections = []
    for group, name in enumerate(names):
        rows = {row.cause: row for row in stillborn.of_group(group).itertuples()}
        sections.append(
            {
                "name": name,
                "size": tally.deaths[group].sum(),
                "read": tally.read[group],
                "explained": of_death.deaths[group].sum(),
                "table": of_death.of_group(group),
                "apart": [
                    rows[kind]
                    for kind in ("Stillbirths", UNDETERMINED)
                    if kind in rows and rows[kind].fraction > 0
                ],
            }
        )
    return sections


def _how_estimated(module: str, part: CorrectedPart) -> dict[str, Any]:
    read = part.weights[part.evidence.read].sum()
    return {
        "name": module,
        "deaths": part.weights.sum(),
        "read": read,
        "new_site": read > 0 and part.evidence.new_site,
        "corrected": 1 - part.correction.pull,
    }


def _unchecked(population: Population) -> set[str]:
    """The causes that no training death had, in any age group of this population."""
    submodels = [population.model.submodels[module] for module in population.parts]
    unchecked = {cause for submodel in submodels for cause in submodel.knowledge_only}
    for submodel in submodels:
        unchecked -= set(submodel.causes) - submodel.knowledge_only
    return unchecked


def _plot(tables: dict[str, pd.DataFrame], causes: list[str]) -> Markup:
    """A dot and an interval for each cause in each table."""
    with plots.figure(5, 0.8 + len(causes) * (0.2 + 0.1 * len(tables))) as drawing:
        axes = drawing.subplots()
        for number, table in enumerate(tables.values()):
            shown = 100 * table.set_index("cause").loc[causes, ["fraction", "lower", "upper"]]
            places = np.arange(len(causes)) + 0.8 * ((number + 0.5) / len(tables) - 0.5)
            spans = shown["fraction"] - shown["lower"], shown["upper"] - shown["fraction"]
            axes.errorbar(shown["fraction"], places, xerr=spans, fmt="osD^vPX"[number], ms=4)
        axes.set_yticks(range(len(causes)), [textwrap.fill(cause, 28) for cause in causes])
        axes.set(xlabel="Per cent of deaths", xlim=(0, None), ylim=(len(causes) - 0.5, -0.5))
        axes.grid(axis="x")
        if len(tables) > 1:
            handles = [container[0] for container in axes.containers]
            drawing.legend(handles, list(tables), loc="outside upper center", ncols=2)
        return plots.svg(drawing)
