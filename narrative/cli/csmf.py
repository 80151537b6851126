from pathlib import Path
from typing import Any

import click

from narrative.cli.data import data_options
from narrative.cli.options import PATH, compute_options, model_options, out_option, seed_option


@click.command("csmf")
@data_options
@out_option("The folder for csmf.csv and report.html.")
@model_options
@click.option(
    "--by",
    metavar="COLUMN",
    multiple=True,
    help="sex, age (in bands), site, module, year or any column. Repeatable.",
)
@click.option("--labelled", type=PATH, help="A random sample of local deaths with known causes.")
@click.option("--groups", metavar="FILE", help="Pool causes: a table of cause and group, or broad.")
@click.option(
    "--estimator",
    metavar="NAME",
    help="adaptive, counting, averaging or em [adaptive, or a published method's own].",
)
@seed_option
@compute_options
def command(
    data: Path,
    reading: dict[str, Any],
    out: Path,
    by: tuple[str, ...],
    labelled: Path | None,
    groups: str | None,
    estimator: str | None,
    seed: int | None,
    workers: int | None,
    cluster: str | None,
    **model: Any,
) -> None:
    """Estimate a population's cause fractions, with intervals."""
    from narrative.jobs.csmf import csmf
    from narrative.model.loading import load
    from narrative.runtime.parallel import Compute

    compute = Compute(workers, cluster)
    csmf(load(**model), data, out, by, labelled, groups, seed or 0, estimator, compute, **reading)
    click.echo(f"Wrote {out / 'csmf.csv'}. Open {out / 'report.html'} in a browser.")
