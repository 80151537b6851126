"""Matplotlib figures in the pages' style, as inline SVG."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib import rcsetup, style
from matplotlib.figure import Figure

from narrative.runtime.arrays import Floats, Ints, normalise

INK, MUTED, LINE, ACCENT, WARN = "#1d2730", "#55626e", "#d5dbe0", "#17608f", "#c8651b"
COLOURS = (ACCENT, WARN, "#2a8a6c", "#9c4f96", "#6aaed6", "#a88a12", MUTED)
_STYLE: dict[Any, Any] = {
    "axes.edgecolor": LINE,
    "axes.labelcolor": MUTED,
    "axes.prop_cycle": rcsetup.cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 9,
    "grid.color": LINE,
    "legend.frameon": False,
    "svg.fonttype": "none",  # labels stay text: small, searchable, and in any script
    "svg.hashsalt": "narrative",  # the same figure gives the same bytes
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a cause's name is no formula
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}


@contextmanager
def figure(width: float, height: float) -> Iterator[Figure]:
    """A figure, sized in inches. Draw on it and call `svg` inside the block."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield Figure(figsize=(width, height), layout="constrained")


def svg(drawing: Figure) -> Markup:
    """The figure as an `<svg>` element. Matplotlib escapes its labels."""
    text = io.StringIO()
    drawing.savefig(
        text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    document = text.getvalue()
    return Markup(document[document.index("<svg") :])


def confusion_matrix(counts: Ints | Floats, causes: Sequence[str]) -> Markup:
    """Where the deaths of each true cause (a row) were assigned."""
    side = 3 + 0.17 * len(causes)
    with figure(side + 1, side) as drawing:
        axes = drawing.subplots()
        shares = normalise(counts.astype(float))
        image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
        axes.set_xticks(range(len(causes)), causes, rotation=90, fontsize=8)
        axes.set_yticks(range(len(causes)), causes, fontsize=8)
        axes.set(xlabel="Assigned cause", ylabel="True cause")
        drawing.colorbar(image, shrink=0.5, label="Share of the true cause's deaths")
        return svg(drawing)


def learning_curves(curves: Mapping[str, Mapping[str, Sequence[float]]]) -> Markup:
    """One panel for each learner, with a line for each quantity recorded per epoch."""
    with figure(3.2 * len(curves), 2.8) as drawing:
        panels = drawing.subplots(1, len(curves), squeeze=False)[0]
        for axes, (learner, lines) in zip(panels, curves.items(), strict=True):
            for name, values in lines.items():
                axes.plot(np.arange(len(values)) + 1, values, marker=".", label=name)
            axes.set(title=learner, xlabel="Epoch")
            axes.locator_params(axis="x", integer=True)
            axes.legend()
        return svg(drawing)
