"""`narrative check`."""

import sys
from pathlib import Path
from typing import Any

import click

from narrative.cli.data import data_options


@click.command()
@data_options
@click.option("--model", help="Also compare with this model: a folder, or a name such as phmrc.")
@click.option("--probbase", type=click.Path(path_type=Path), help="For InterVA and InSilicoVA.")
@click.option("--all", "everything", is_flag=True, help="List every name, not the first 20.")
def command(
    data: Path, reading: dict[str, Any], model: str | None, probbase: Path | None, everything: bool
) -> None:
    """Show how a table is read, and what may spoil a result."""
    from narrative.jobs.check import check, describe

    loaded = None
    if model:
        from narrative.model.loading import load

        loaded = load(model, probbase=probbase)
    click.echo(describe(check(data, loaded, **reading), sys.maxsize if everything else 20))
