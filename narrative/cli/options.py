"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
PATH = click.Path(path_type=Path)


def together(*decorators: Decorator) -> Decorator:
    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def out_option(what: str) -> Decorator:
    return click.option("--out", type=PATH, required=True, help=what)


seed_option = click.option("--seed", type=click.IntRange(0, 2**31 - 1), help="Random seed [0].")
config_option = click.option(
    "--config", default="default", help="default, quick, accurate, paper, or a YAML file."
)
compute_options = together(
    click.option(
        "--workers", type=click.IntRange(1), help="Processes [one for each core; 1 for report]."
    ),
    click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler."),
)


def _levels_by_cause(context: object, option: object, pairs: tuple[str, ...]) -> dict[str, str]:
    levels: dict[str, str] = {}
    for pair in pairs:
        cause, _, level = (part.strip() for part in pair.rpartition("="))
        if not (cause and level) or levels.setdefault(cause, level) != level:
            raise click.BadParameter(f"give each cause once, as in Measles=none, not '{pair}'.")
    return levels


loading_options = together(
    click.option("--hiv", metavar="LEVEL", help="HIV here: high, low, very-low or none [high]."),
    click.option("--malaria", metavar="LEVEL", help="The same for malaria."),
    click.option(
        "--prevalence",
        metavar="CAUSE=LEVEL",
        multiple=True,
        callback=_levels_by_cause,
        help="The same for any cause. Repeatable.",
    ),
    click.option("--probbase", type=PATH, help="InterVA, InSilicoVA: use this file."),
)
model_options = together(
    click.option(
        "--model",
        default="who",
        show_default=True,
        help="A model folder, or who, phmrc, interva4, interva5 or insilicova.",
    ),
    loading_options,
)
