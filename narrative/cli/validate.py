from pathlib import Path
from typing import Any

import click

from narrative.cli.data import data_options
from narrative.cli.options import compute_options, config_option, out_option, seed_option

_COUNT = click.IntRange(1)


@click.command("validate")
@data_options
@out_option("Folder for metrics.json, the tables and report.html.")
@click.option(
    "--method",
    "methods",
    multiple=True,
    default=["ensemble"],
    help="A method to measure; repeat it to compare several [ensemble].",
)
@config_option
@click.option(
    "--protocol",
    type=click.Choice(["site-mix", "site", "dirichlet", "holdout"]),
    default="dirichlet",
    show_default=True,
    help="site leaves each site out; dirichlet resamples the test mix; site-mix does both.",
)
@click.option("--splits", type=_COUNT, help="Train/test splits [500 for cheap methods, else 5].")
@click.option("--draws", type=_COUNT, help="Test mixes for each split [enough for 500 in all].")
@click.option("--train-size", type=_COUNT, help="Training deaths of each module [75%].")
@click.option("--test-size", type=_COUNT, help="Test deaths of each module [25%].")
@seed_option
@compute_options
def command(
    data: Path,
    reading: dict[str, Any],
    out: Path,
    workers: int | None,
    cluster: str | None,
    **choices: Any,
) -> None:
    """Measure and compare methods on labelled deaths."""
    from narrative.jobs.validate import validate
    from narrative.reports.standings import validation_text
    from narrative.runtime.parallel import Compute

    summary = validate(data, out, compute=Compute(workers, cluster), **choices, **reading)
    click.echo(validation_text(summary, choices["methods"]))
    click.echo(f"These are medians. Open {out / 'report.html'}")
