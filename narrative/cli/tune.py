from pathlib import Path
from typing import Any

import click

from narrative.cli.data import data_options
from narrative.cli.options import compute_options, config_option, out_option, seed_option


@click.command("tune")
@data_options
@out_option("The YAML file to write, for --config.")
@config_option
@click.option(
    "--learner",
    "learners",
    multiple=True,
    help="Tune on this network only: cnn, lstm or dense [all in the config].",
)
@click.option(
    "--trials", type=click.IntRange(1), default=20, show_default=True, help="Settings to try."
)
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
    """Search for better network settings."""
    from narrative.jobs.tune import tune
    from narrative.reports.standings import headline_text
    from narrative.runtime.parallel import Compute

    tuned = tune(data, out, compute=Compute(workers, cluster), **choices, **reading)
    click.echo("The networks alone, on the quarter of the deaths that the search did not see:")
    click.echo(f"{headline_text(tuned.held_out)}\nTrain with --config {out}")
