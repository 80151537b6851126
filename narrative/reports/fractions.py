"""The report on a population's cause fractions."""

import textwrap
from collections import Counter

import numpy as np
import pandas as pd
from markupsafe import Markup

from narrative.fractions.population import Population
from narrative.learners.contracts import CODED, UNDETERMINED
from narrative.model.model import Model
from narrative.reports import plots
from narrative.reports.render import render
from narrative.runtime.arrays import Strings

PLOTTED_CAUSES = 20
COMPARED_CAUSES = 8


def _label(values: pd.Series | tuple[object, ...]) -> str:
    return ", ".join(map(str, values))


def _plot(tables: dict[str, pd.DataFrame], causes: list[str]) -> Markup:
    """A dot and an interval for each cause in each table."""
    with plots.figure(5, 0.8 + len(causes) * (0.2 + 0.1 * len(tables))) as drawing:
        axes = drawing.subplots()
        for number, table in enumerate(tables.values()):
            own = 100 * table.set_index("cause").loc[causes, ["fraction", "lower", "upper"]]
            places = np.arange(len(causes)) + 0.8 * ((number + 0.5) / len(tables) - 0.5)
            spans = own["fraction"] - own["lower"], own["upper"] - own["fraction"]
            axes.errorbar(own["fraction"], places, xerr=spans, fmt="osD^vPX"[number], ms=4)
        axes.set_yticks(range(len(causes)), [textwrap.fill(cause, 28) for cause in causes])
        axes.set(xlabel="Per cent of deaths", xlim=(0, None), ylim=(len(causes) - 0.5, -0.5))
        axes.grid(axis="x")
        if len(tables) > 1:
            handles = [container[0] for container in axes.containers]
            drawing.legend(handles, list(tables), loc="outside upper center", ncols=2)
        return plots.svg(drawing)


def fractions_report(
    model: Model,
    population: Population,
    statuses: Strings,
    overall: pd.DataFrame,
    table: pd.DataFrame,
    strata: pd.DataFrame,
    labelled: int,
) -> str:
    by, causes = [name for name in table if name not in overall], list(overall["cause"])
    groups = {_label(key): own for key, own in table.groupby(by, sort=False)} if by else {}
    compared = 1 < len(groups) <= len(plots.COLOURS)
    shifts = [
        (_label((module, *strata.iloc[stratum])), shift)
        for module, grouped in population.modules.items()
        for stratum, shift in grouped.shifts.items()
    ]
    return render(
        "fractions.html",
        method=model.method,
        rows=len(statuses),
        counted=round(population.deaths.sum()),
        uncoded=Counter(statuses[statuses != CODED]).most_common(),
        own_row=UNDETERMINED in causes,
        labelled=labelled,
        overall=overall,
        overall_plot=_plot({"": overall}, causes[:PLOTTED_CAUSES]),
        by=by,
        groups=groups,
        groups_plot=_plot(groups, causes[:COMPARED_CAUSES]) if compared else None,
        shifts=shifts,
        diagnostics={
            name: own.diagnostics for name, own in population.modules.items() if own.diagnostics
        },
    )
