"""`narrative evaluate`"""

from pathlib import Path
from typing import Any

import click

from narrative.cli.data import data_options
from narrative.cli.options import loading_options, out_option, seed_option


@click.command("evaluate")
@data_options
@out_option("Folder for metrics.json, the tables and report.html.")
@click.option(
    "--model",
    "models",
    multiple=True,
    default=["who"],
    help="A model folder, or who, phmrc, interva4, interva5 or insilicova. Repeatable [who].",
)
@loading_options
@seed_option
def command(
    data: Path, reading: dict[str, Any], out: Path, seed: int | None, **choices: Any
) -> None:
    """Compare existing models on deaths with known causes."""
    from narrative.jobs.evaluate import evaluate
    from narrative.reports.standings import evaluation_text

    summary = evaluate(data, out, seed=seed or 0, **choices, **reading)
    click.echo(f"{evaluation_text(summary)}\nOpen {out / 'report.html'}")
