"""The page that compares methods."""

from typing import Any

import numpy as np
import pandas as pd

from narrative.reports import plots
from narrative.reports.render import render
from narrative.validation.protocols import BY_SITE
from narrative.validation.runner import Plan
from narrative.validation.summary import HEADLINE, Pooled

_MOST_POINTS = 100  # for each cause; the line is fitted on all
_MOST_CAUSES = 80  # more cannot be read in a confusion matrix


def headline_text(summary: dict[str, Any]) -> str:
    """The main medians of metrics.json, as a table for a terminal."""
    rows = {
        f"{method} {module}": [values[name] for name in HEADLINE]
        for method, entry in summary.items()
        for module, values in ({"": entry} if "accuracy" in entry else entry).items()
    }
    table = pd.DataFrame.from_dict(rows, orient="index", columns=HEADLINE, dtype=float)
    return table.to_string(float_format="%.3f", na_rep="-")


def _panels(pooled: Pooled) -> list[dict[str, Any]]:
    """For each cause, estimated against true fraction on a scale of 0 to 100.

    The page draws these itself: as separate small pictures they reflow on a phone, and hundreds
    of Matplotlib axes would take longer than a cheap method's whole validation.
    """
    true, estimated = pooled.by_cause("true"), pooled.by_cause("estimated")
    shown = np.linspace(0, len(true) - 1, min(len(true), _MOST_POINTS)).astype(int)
    points = np.stack([true[shown].T, estimated[shown].T], axis=-1)
    tops = np.maximum(np.ceil(points.max(axis=(1, 2)) * 20), 1) / 20
    panels = []
    for row, pairs, top in zip(pooled.cause_table.itertuples(), points, tops, strict=True):
        start = 100 * row.intercept / top
        line = None if np.isnan(start) else (start, start + 100 * row.slope)
        scaled = (100 * pairs / top).round().astype(int).tolist()
        panels.append({"cause": row.cause, "top": top, "points": scaled, "line": line})
    return panels


def _by_site(pooled: Pooled) -> list[dict[Any, Any]]:
    """Each site's means over its draws."""
    means = pooled.split_table.groupby("split", sort=False).mean(numeric_only=True)
    return means.astype({"test_deaths": int}).reset_index().to_dict("records")


def _details(pooled: Pooled, protocol: str) -> dict[str, Any]:
    matrix = pooled.individual and len(pooled.causes) <= _MOST_CAUSES
    return {
        "name": pooled.method,
        "individual": pooled.individual,
        "summary": pooled.summary,
        "causes": pooled.cause_table.to_dict("records"),
        "sites": _by_site(pooled) if protocol in BY_SITE else [],
        "confusion": matrix and plots.confusion_matrix(pooled.tally("confusion"), pooled.causes),
        "fractions": _panels(pooled),
    }


def _pairs(differences: pd.DataFrame) -> list[dict[str, Any]]:
    """The first method against each other one; differences.csv has every pair."""
    first = differences[differences["method"].isin(differences["method"].head(1))]
    return [
        {"method": method, "other": other} | rows.set_index("metric").to_dict("index")
        for (method, other), rows in first.groupby(["method", "other"], sort=False)
    ]


def validation_report(
    pooled: list[Pooled], differences: pd.DataFrame, plan: Plan, deaths: int, seed: int
) -> str:
    modules = [
        {
            "name": module,
            "methods": [_details(each, plan.protocol) for each in pooled if each.module == module],
            "pairs": _pairs(differences[differences["module"] == module]),
        }
        for module in dict.fromkeys(each.module for each in pooled)
    ]
    return render("validation.html", modules=modules, plan=plan, deaths=deaths, seed=seed)
