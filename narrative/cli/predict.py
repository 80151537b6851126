"""`narrative predict`"""

from pathlib import Path
from typing import Any

import click

from narrative.cli.data import data_options
from narrative.cli.options import compute_options, model_options, out_option


@click.command("predict")
@data_options
@out_option("The table to write: .csv, .tsv, .xlsx or .parquet.")
@model_options
@click.option(
    "--prior",
    default="training",
    show_default=True,
    metavar="training|uniform|FILE",
    help="The mix of causes to expect.",
)
@click.option("--probabilities", is_flag=True, help="Add a p_<cause> column for every cause.")
@click.option(
    "--format",
    "layout",
    type=click.Choice(["narrative", "openva"], case_sensitive=False),
    default="narrative",
    show_default=True,
    help="Whose columns to write.",
)
@compute_options
def command(
    data: Path,
    reading: dict[str, Any],
    out: Path,
    prior: str,
    probabilities: bool,
    layout: str,
    workers: int | None,
    cluster: str | None,
    **choice: Any,
) -> None:
    """Give each death its likeliest causes.

    DATA is a file or a folder of files, of any size. If a run is interrupted, the same command
    resumes it.
    """
    from narrative.jobs.predict import predict, summary
    from narrative.model.loading import load
    from narrative.runtime.destinations import check_not_input
    from narrative.runtime.parallel import Compute

    check_not_input(out, [choice["probbase"]])
    model, compute = load(**choice), Compute(workers, cluster)
    statuses = predict(
        model, data, out, prior, probabilities, layout == "openva", compute, **reading
    )
    click.echo(f"{summary(statuses)} Wrote {out}")
