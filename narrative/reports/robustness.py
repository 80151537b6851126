"""The page of the perturbation experiment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

from narrative.reports import plots
from narrative.reports.render import render
from narrative.validation.metrics import csmf_accuracy
from narrative.validation.robustness import SETTINGS, TOP, Experiment, leaders, ranks

_PLOTTED = 15
_LABELS = [f"{share:.0%} of cells, {size} step{'s' * (size > 1)}" for share, size in SETTINGS]


def robustness_page(model: str, experiments: Mapping[str, Experiment], seed: int) -> str:
    sections = [_section(module, experiment) for module, experiment in experiments.items()]
    return render("robustness.html", model=model, sections=sections, seed=seed, labels=_LABELS)


def _section(module: str, experiment: Experiment) -> dict[str, Any]:
    original, top = experiment.original, leaders(experiment.original)
    settings = [
        {
            "label": label,
            "kept": len(np.intersect1d(top, leaders(runs.mean(axis=0)))),
            "agreement": np.median([csmf_accuracy(original, run) for run in runs]),
            "mean_shift": np.abs(runs.mean(axis=0) - original).max(),
            "run_shift": np.abs(runs - original).max(),
        }
        for label, runs in zip(_LABELS, experiment.runs, strict=True)
    ]
    causes = [
        {
            "name": experiment.causes[cause],
            "original": original[cause],
            "ranges": [(own.mean(), own.min(), own.max()) for own in experiment.runs[..., cause]],
        }
        for cause in np.argsort(-original, kind="stable")
    ]
    return {
        "module": module,
        "deaths": experiment.deaths,
        "repeats": experiment.runs.shape[1],
        "top": len(top),
        "settings": settings,
        "causes": causes,
        "range_plot": _range_plot(experiment),
        "rank_plot": _rank_plot(experiment),
    }


def _range_plot(experiment: Experiment) -> Markup:
    """Each leading cause's original fraction, and its mean and range under each setting."""
    largest = np.maximum(experiment.original, experiment.means.max(axis=0))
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


def _rank_plot(experiment: Experiment) -> Markup:
    """The rank under each setting of every cause that is ever in the top ten."""
    columns = np.vstack([experiment.original, experiment.means])
    shown = np.unique(np.concatenate([leaders(column) for column in columns]))
    places = ranks(columns)[:, shown].T
    order = places[:, 0].argsort()
    shown, places = shown[order], places[order]
    crossed = (places <= TOP) != (places[:, :1] <= TOP)
    colours = np.select([crossed, places != places[:, :1]], ["#f3c9a0", "#ffffff"], "#cfe3f1")
    with plots.figure(9, 0.9 + 0.3 * len(shown)) as drawing:
        axes = drawing.subplots()
        for row, (own, shades) in enumerate(zip(places, colours, strict=True)):
            axes.barh(row, 1, 1, np.arange(len(own)) - 0.5, color=shades, edgecolor=plots.LINE)
            for column, place in enumerate(own):
                axes.text(column, row, place, ha="center", va="center")
        axes.set_xticks(
            range(len(columns)), ["Original", *(x.replace(", ", "\n") for x in _LABELS)]
        )
        axes.set_yticks(range(len(shown)), [experiment.causes[cause] for cause in shown])
        axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(shown) - 0.5, -0.5))
        axes.xaxis.tick_top()
        return plots.svg(drawing)
