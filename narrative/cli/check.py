"""`narrative check`."""

import textwrap
from pathlib import Path
from typing import Any

import click

from narrative.cli.data import data_options
from narrative.runtime.errors import with_flags


@click.command()
@data_options
@click.option("--model", help="Also compare with this model: a folder, or a name such as who.")
@click.option("--probbase", type=click.Path(path_type=Path), help="For InterVA and InSilicoVA.")
@click.option("--all", "everything", is_flag=True, help="List every column, with the ignored ones.")
def command(
    data: Path, reading: dict[str, Any], model: str | None, probbase: Path | None, everything: bool
) -> None:
    """Show what in a table may spoil a result, and how it is read."""
    from narrative.jobs.check import check
    from narrative.jobs.concerns import describe

    loaded = None
    if model:
        from narrative.model.loading import load

        loaded = load(model, probbase=probbase)
    text = with_flags(describe(check(data, loaded, **reading), everything), {})
    for line in text.splitlines():
        click.echo(textwrap.fill(line, 100, subsequent_indent="    ", break_on_hyphens=False))
