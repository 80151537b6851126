from pathlib import Path
from typing import Any

import click

from narrative.cli.data import data_options
from narrative.cli.options import compute_options, config_option, out_option, seed_option


@click.command("train")
@data_options
@out_option("The model folder to write.")
@click.option(
    "--method",
    default="ensemble",
    show_default=True,
    help="ensemble, one of its learners, interva, insilicova, tariff, ssp, symptom-pattern, "
    "king-lu, forest or naive-bayes.",
)
@click.option("--from", "source", metavar="MODEL", help="Adapt this model, such as who.")
@config_option
@seed_option
@compute_options
@click.option("--devices", type=click.IntRange(1), help="GPUs for fine-tuning a transformer [1].")
def command(
    data: Path,
    reading: dict[str, Any],
    out: Path,
    method: str,
    source: str | None,
    config: str,
    seed: int | None,
    workers: int | None,
    cluster: str | None,
    devices: int | None,
) -> None:
    """Train a model on deaths with known causes."""
    from narrative.jobs.train import train
    from narrative.learners.settings import load_settings
    from narrative.runtime.parallel import Compute

    settings = load_settings(config, seed)
    if devices:
        settings = settings.changed(devices=devices)
    train(data, out, method, settings, None, Compute(workers, cluster), source, **reading)
    click.echo(f"Wrote the model to {out}. Its README.md gives its accuracy and limits.")
