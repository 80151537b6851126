"""How the time and memory of `narrative predict` grow with the archive."""

import tempfile
from pathlib import Path

import click
import pandas as pd

from pipelines.benchmarks.archives import real_deaths, write_archive
from pipelines.benchmarks.measuring import NARRATIVE, measure


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--deaths", default=1_000_000, show_default=True, help="In the large archive.")
@click.option("--model", default="who", show_default=True)
def main(data: Path, deaths: int, model: str) -> None:
    """Score an archive and one a tenth of its size. DATA holds phmrc/narratives.csv."""
    real, costs = real_deaths(data), []
    with tempfile.TemporaryDirectory() as scratch:
        source, out = Path(scratch, "archive.csv"), Path(scratch, "causes.csv")
        for size in (deaths // 10, deaths):
            write_archive(real, size, source, seed=size)
            cost = measure(
                *NARRATIVE, "predict", source, "--model", model, "--out", out, memory=True
            )
            if (rows := len(pd.read_csv(out, usecols=["id"]))) != size:
                raise click.ClickException(f"{size} deaths went in and {rows} came out.")
            click.echo(
                f"{size:>9,} deaths: {cost.seconds:6.1f} s ({cost.cpu_seconds:.1f} s of CPU), "
                f"{size / cost.seconds:,.0f} a second, largest process {cost.peak_mb:,.0f} MB"
            )
            costs.append(cost)
    small, large = costs
    click.echo(
        f"Large over small: {large.seconds / small.seconds:.2f} times the time, "
        f"{large.peak_mb / small.peak_mb:.2f} times the memory"
    )


if __name__ == "__main__":
    main()
