"""Tariff's speed: against the R package on its sample, and over 500 splits of the adults."""

import tempfile
import timeit
from pathlib import Path

import click
import numpy as np
import pandas as pd

from narrative.features.inputs import Inputs
from narrative.learners.base import Task
from narrative.learners.classic.tariff import Tariff
from narrative.learners.settings import Settings
from pipelines.benchmarks.measuring import NARRATIVE, measure

R_SECONDS = 11  # Tariff 1.0.5 with its defaults, on one core; not timed by this script
TRAINING_FROM = 200


def sample_seconds(sample: Path) -> float:
    """The median time to train on the last 200 deaths and code the first 200."""
    deaths = pd.read_csv(sample, index_col=0)
    answers = (deaths.drop(columns="cause") == "Y").to_numpy(np.float32)
    test, train = map(Inputs.of_items, np.split(answers, [TRAINING_FROM]))
    labels, causes = pd.factorize(deaths["cause"][TRAINING_FROM:])

    def run() -> None:
        learner = Tariff(Task(tuple(causes), Settings()))
        learner.fit(train, labels, seed=0)
        learner.fractions(test, learner.score(test))

    return float(np.median(timeit.repeat(run, number=1, repeat=11)))


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("sample", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--splits", default=500, show_default=True)
def main(data: Path, sample: Path, splits: int) -> None:
    """DATA holds phmrc/adult_indicators.csv. SAMPLE is the R package's RandomVA3 as CSV."""
    seconds = sample_seconds(sample)
    click.echo(
        f"200 + 200 deaths: {seconds:.3f} s, {R_SECONDS / seconds:.0f} times as fast as the R "
        f"package's {R_SECONDS} s"
    )
    with tempfile.TemporaryDirectory() as scratch:
        adults, out = data / "phmrc" / "adult_indicators.csv", Path(scratch, "validation")
        cost = measure(
            *NARRATIVE, "validate", adults, "--method", "tariff", "--splits", splits, "--out", out
        )
    click.echo(f"{splits} splits of the adults: {cost.seconds:.0f} s")


if __name__ == "__main__":
    main()
