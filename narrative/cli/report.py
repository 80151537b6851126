from pathlib import Path
from typing import Any

import click

from narrative.cli.data import data_options
from narrative.cli.options import PATH, compute_options, model_options, out_option, seed_option


@click.command("report")
@data_options
@out_option("The folder for report.html, report.xlsx and the CSV files.")
@model_options
@click.option(
    "--by",
    metavar="COLUMN",
    multiple=True,
    help="Also group by this, besides age, sex, year and area. Repeatable.",
)
@click.option(
    "--ages",
    metavar="BANDS",
    help="standard, broad, five-year, or each band's start, as 0,28d,1,5,15,60 [standard].",
)
@click.option("--title", help="The report's heading.")
@click.option("--interviewer", metavar="COLUMN", help="The column of interviewers [detected].")
@click.option("--labelled", type=PATH, help="A random sample of local deaths with known causes.")
@click.option("--estimator", metavar="NAME", help="As for csmf.")
@seed_option
@compute_options
def command(
    data: Path,
    reading: dict[str, Any],
    out: Path,
    by: tuple[str, ...],
    ages: str | None,
    title: str | None,
    interviewer: str | None,
    labelled: Path | None,
    estimator: str | None,
    seed: int | None,
    workers: int | None,
    cluster: str | None,
    **model: Any,
) -> None:
    """Make the tables to publish, and check the interviews."""
    from narrative.jobs.report import PAGE, WORKBOOK, report
    from narrative.model.loading import load
    from narrative.runtime.parallel import Compute

    reading["interviewer"] = interviewer
    choices = by, ages, title, labelled, estimator, seed or 0
    made = report(load(**model), data, out, *choices, compute=Compute(workers, cluster), **reading)
    click.echo("\n".join(made.highlights))
    click.echo(f"Open {out / PAGE} in a browser, or {out / WORKBOOK} in a spreadsheet.")
