"""The page of the perturbation experiment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

from narrative.reports import plots
from narrative.reports.render import render
from narrative.runtime.arrays import Floats, Ints
from narrative.validation.metrics import csmf_accuracy
from narrative.validation.robustness import SENSITIVE, SETTINGS, Experiment

_PLOTTED = 15
_LABELS = [
    f"{share:.0%} of cells, {size} {'step' if size == 1 else 'steps'}" for share, size in SETTINGS
]


def robustness_page(model: str, experiments: Mapping[str, Experiment], seed: int) -> str:
    sections = [_section(module, experiment) for module, experiment in experiments.items()]
    return render(
        "robustness.html",
        model=model,
        sections=sections,
        seed=seed,
        labels=_LABELS,
        threshold=SENSITIVE,
    )


def _section(module: str, experiment: Experiment) -> dict[str, Any]:
    original, kept = experiment.original, experiment.kept
    settings = [
        {
            "label": label,
            "kept": _spread(kept_in_runs),
            "agreement": _spread(csmf_accuracy(original, runs)),
            "undetermined": _spread(runs[:, -1]),
            "shift": np.abs(runs - original)[:, :-1].max(),
        }
        for label, runs, kept_in_runs in zip(_LABELS, experiment.runs, kept, strict=True)
    ]
    causes = [_cause(experiment, cause) for cause in range(len(original))]
    sensitive = [causes[cause] for cause in experiment.sensitive()]
    ordered = [causes[cause] for cause in np.argsort(experiment.original_ranks)]
    top = int(experiment.top_at_first.sum())
    return {
        "module": module,
        "deaths": experiment.deaths,
        "repeats": experiment.runs.shape[1],
        "runs": kept.size,
        "top": top,
        "kept": _spread(kept),
        "kept_all": int((kept == top).sum()),
        "undetermined": original[-1],
        "settings": settings,
        "causes": ordered,
        "leading": [cause for cause in ordered if cause["leading"] or cause in sensitive],
        "leavers": [cause for cause in sensitive if cause["leading"]],
        "entrants": [cause for cause in sensitive if not cause["leading"]],
        "steady": [cause for cause in ordered if cause["leading"] and not cause["crossings"]],
        "range_plot": _range_plot(experiment),
    }


def _spread(values: Floats | Ints) -> dict[str, Any]:
    """The median is the lower one, so that it is a value that some run gave."""
    median = np.quantile(values, 0.5, method="lower")
    return {"median": median, "least": values.min(), "most": values.max()}


def _cause(experiment: Experiment, cause: int) -> dict[str, Any]:
    fractions, run_ranks = experiment.runs[..., cause], experiment.run_ranks[..., cause]
    return {
        "name": experiment.causes[cause],
        "original": experiment.original[cause],
        "rank": experiment.original_ranks[cause],
        "leading": experiment.top_at_first[cause],
        "crossings": experiment.crossings[cause],
        "ranges": [(runs.mean(), runs.min(), runs.max()) for runs in fractions],
        "in_top": experiment.top_in_runs[..., cause].sum(axis=1).tolist(),
        "ranks": [_spread(in_runs) for in_runs in run_ranks],
    }


def _range_plot(experiment: Experiment) -> Markup:
    """Each leading cause's original fraction, and its mean and range under each setting."""
    largest = np.maximum(experiment.original, experiment.runs.mean(axis=1).max(axis=0))[:-1]
    shown = np.argsort(-largest, kind="stable")[:_PLOTTED]
    shown = shown[np.argsort(-experiment.original[shown], kind="stable")]
    rows = np.arange(len(shown))
    with plots.figure(9, 1.3 + 0.5 * len(shown)) as drawing:
        axes = drawing.subplots()
        for number, runs in enumerate(100 * experiment.runs[..., shown]):
            heights, colour = rows + (number - 2.5) / 8, plots.COLOURS[number]
            axes.hlines(heights, runs.min(axis=0), runs.max(axis=0), colour, linewidth=1.4)
            axes.plot(runs.mean(axis=0), heights, "o", c=colour, ms=3.5, label=_LABELS[number])
        original = 100 * experiment.original[shown]
        axes.vlines(original, rows - 0.42, rows + 0.42, plots.INK, label="Original probbase")
        axes.set_yticks(rows, [experiment.causes[cause] for cause in shown])
        axes.set(xlabel="Share of deaths (%)", xlim=(0, None), ylim=(len(shown) - 0.5, -0.5))
        axes.grid(axis="x")
        drawing.legend(loc="outside upper center", ncols=4)
        return plots.svg(drawing)
