"""`narrative explain`"""

from pathlib import Path
from typing import Any

import click

from narrative.cli.data import data_options
from narrative.cli.options import compute_options, model_options, out_option, seed_option


@click.command("explain")
@data_options
@out_option("The folder for the pages.")
@model_options
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the first N deaths.")
@seed_option
@compute_options
def command(
    data: Path,
    reading: dict[str, Any],
    out: Path,
    limit: int | None,
    seed: int | None,
    workers: int | None,
    cluster: str | None,
    **choice: Any,
) -> None:
    """Write a page of evidence for each death."""
    from narrative.jobs.explain import write_explanations
    from narrative.jobs.reading import options_for
    from narrative.model.loading import load
    from narrative.records.reader import read
    from narrative.runtime.parallel import Compute

    model = load(**choice)
    records = read(data, **options_for(model, reading))
    index = write_explanations(
        model, records, out, limit=limit, seed=seed or 0, compute=Compute(workers, cluster)
    )
    click.echo(f"Open {index}")
