"""The pages that compare methods (`validate`) and existing models (`evaluate`)."""

from typing import Any

import numpy as np

from narrative.reports import plots
from narrative.reports.render import render
from narrative.reports.standings import EVALUATION_HEADLINE, STRICT, lead_sentence
from narrative.validation.classes import OUTSIDE, CauseClasses
from narrative.validation.comparison import RESAMPLES, ModelComparison
from narrative.validation.protocols import BY_SITE, RESAMPLED
from narrative.validation.runner import ValidationPlan
from narrative.validation.standings import best_first, leads
from narrative.validation.summary import HEADLINE, MethodResults, paired_difference

_MOST_POINTS = 100  # for each cause; the line is fitted on all
_MOST_CAUSES = 80  # more cannot be read in a confusion matrix


def validation_report(
    pooled: list[MethodResults], plan: ValidationPlan, deaths: int, seed: int
) -> str:
    by_site, sections = plan.protocol in BY_SITE, []
    for module, methods in _by_module(pooled).items():
        named = {name: results for name, results in methods.items() if name in plan.methods}
        members = {name: results for name, results in methods.items() if name not in named}
        sections.append(_section(module, named, members, "accuracy", by_site))
    return render(
        "validation.html",
        modules=sections,
        headline=HEADLINE,
        plan=plan,
        by_site=by_site,
        resampled=plan.protocol in RESAMPLED,
        deaths=deaths,
        seed=seed,
    )


def evaluation_report(
    pooled: list[MethodResults], comparison: ModelComparison, deaths: int, seed: int
) -> str:
    sections = [
        _section(module, models, {}, STRICT, by_site=False) | _matching(comparison.classes[module])
        for module, models in _by_module(pooled).items()
    ]
    return render(
        "evaluation.html",
        modules=sections,
        headline=EVALUATION_HEADLINE,
        refusals=comparison.refusals,
        resamples=RESAMPLES,
        deaths=deaths,
        seed=seed,
    )


def _by_module(pooled: list[MethodResults]) -> dict[str, dict[str, MethodResults]]:
    modules: dict[str, dict[str, MethodResults]] = {}
    for results in pooled:
        modules.setdefault(results.module, {})[results.method] = results
    return modules


def _sorted(methods: dict[str, MethodResults], accuracy: str) -> list[MethodResults]:
    summaries = {name: results.summary for name, results in methods.items()}
    return [methods[name] for name in best_first(summaries, accuracy)]


def _section(
    module: str,
    methods: dict[str, MethodResults],
    members: dict[str, MethodResults],
    accuracy: str,
    by_site: bool,
) -> dict[str, Any]:
    """One module's part of a page. `accuracy` is the metric that the rows are sorted by."""
    best, *others = _sorted(methods, accuracy) + _sorted(members, accuracy)
    compared = (accuracy, "ccc", "csmf_accuracy")
    return {
        "name": module,
        "leads": _leads(methods, members, accuracy),
        "methods": [
            _details(results, by_site) | {"member": results.method in members}
            for results in [best, *others]
        ],
        "compared": compared,
        "pairs": [
            {"method": best.method, "other": other.method}
            | {metric: paired_difference(best, other, metric) for metric in compared}
            for other in others
        ],
    }


def _leads(
    methods: dict[str, MethodResults], members: dict[str, MethodResults], accuracy: str
) -> list[dict[str, Any]]:
    """Who leads, and the paired difference. A lone ensemble is set against its own members."""
    if len(methods) > 1:
        found = leads({name: results.summary for name, results in methods.items()}, accuracy)
    else:
        methods = methods | members
        every = leads({name: results.summary for name, results in methods.items()}, accuracy)
        found = [lead for lead in every if lead.metric == accuracy]  # they share an estimator
    return [
        {
            "sentence": lead_sentence(lead),
            "gap": paired_difference(methods[lead.best], methods[lead.runner_up], lead.metric),
        }
        for lead in found
    ]


def _details(results: MethodResults, by_site: bool) -> dict[str, Any]:
    confusion = None
    if results.scores_deaths and len(results.causes) <= _MOST_CAUSES:
        confusion = plots.confusion_matrix(results.tally("confusion"), results.causes)
    return {
        "name": results.method,
        "scores_deaths": results.scores_deaths,
        "summary": results.summary,
        "causes": results.cause_table.to_dict("records"),
        "sites": _site_means(results) if by_site else [],
        "confusion": confusion,
        "panels": _panels(results) if len(results.split_table) > 1 else [],
    }


def _site_means(results: MethodResults) -> list[dict[Any, Any]]:
    """Each site's means over its draws."""
    means = results.split_table.groupby("split", sort=False).mean(numeric_only=True)
    return means.astype({"test_deaths": int}).reset_index().to_dict("records")


def _panels(results: MethodResults) -> list[dict[str, Any]]:
    """For each cause, estimated against true fraction on a scale of 0 to 100.

    The page draws these itself: as separate small pictures they reflow on a phone, and hundreds
    of Matplotlib axes would take longer than a cheap method's whole validation.
    """
    true, estimated = results.by_cause("true"), results.by_cause("estimated")
    shown = np.linspace(0, len(true) - 1, min(len(true), _MOST_POINTS)).astype(int)
    points = np.stack([true[shown].T, estimated[shown].T], axis=-1)
    tops = np.maximum(np.ceil(points.max(axis=(1, 2)) * 20), 1) / 20  # in steps of 5%
    panels = []
    for row, pairs, top in zip(results.cause_table.itertuples(), points, tops, strict=True):
        start = 100 * row.intercept / top
        line = None if np.isnan(start) else (start, start + 100 * row.slope)
        scaled = (100 * pairs / top).round().astype(int).tolist()
        panels.append({"cause": row.cause, "top": top, "points": scaled, "line": line})
    return panels


def _matching(classes: CauseClasses) -> dict[str, Any]:
    """How the labels met the models' causes."""
    table = classes.table()
    shown = table["class"][table["pooled"] | (table["class"] == OUTSIDE)]
    pooled = [
        rows.iloc[0].to_dict() | {"causes": rows["causes"].tolist()}
        for _, rows in table[table["class"].isin(shown)].groupby("class", sort=False)
    ]
    return {
        "deaths": classes.deaths.total(),
        "class_count": len(classes.names),
        "models": list(classes.of_cause),
        "pooled": pooled,
        "unmatched": [
            {"label": label, "deaths": classes.deaths[label], "models": models}
            for label, models in classes.unmatched().items()
        ],
    }
