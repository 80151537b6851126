from pathlib import Path
from typing import Any

import click

from narrative.cli.data import data_options
from narrative.cli.options import compute_options, model_options, out_option, seed_option


@click.command("robustness")
@data_options
@out_option("Folder for the tables and report.html.")
@model_options
@click.option(
    "--repeats",
    type=click.IntRange(1),
    default=20,
    show_default=True,
    help="Disturbed probbases for each of the six settings.",
)
@seed_option
@compute_options
def command(
    data: Path,
    reading: dict[str, Any],
    out: Path,
    repeats: int,
    seed: int | None,
    workers: int | None,
    cluster: str | None,
    **choice: Any,
) -> None:
    """See how far cause fractions move when the probbase is disturbed."""
    from narrative.jobs.reading import options_for
    from narrative.jobs.robustness import robustness
    from narrative.model.loading import load
    from narrative.records.reader import read
    from narrative.runtime.parallel import Compute

    model = load(**choice)
    robustness(
        model,
        read(data, **options_for(model, reading)),
        out,
        repeats,
        seed or 0,
        Compute(workers, cluster),
    )
    click.echo(f"Open {out / 'report.html'}")


# The usual default, the narrative model, has no probbase.
next(option for option in command.params if option.name == "model").default = "interva5"
