"""`narrative demo`"""

from pathlib import Path

import click

from narrative.cli.options import PATH


@click.command("demo")
@click.option(
    "--out", type=PATH, default="narrative-demo", show_default=True, help="The folder to write."
)
def command(out: Path) -> None:
    """Train, score and explain on bundled, made-up deaths."""
    from narrative.jobs.demo import demo

    click.echo(demo(out))
