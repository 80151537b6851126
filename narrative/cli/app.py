"""`narrative app`"""

from pathlib import Path

import click

from narrative.cli.listening import port_option
from narrative.cli.options import PATH


@click.command("app")
@port_option(0)
@click.option("--folder", type=PATH, help="Where runs are kept [narrative-app, in your home].")
@click.option("--model", default="who", show_default=True, help="A model folder, who or phmrc.")
@click.option("--browser/--no-browser", default=True, help="Open the page, or only print its link.")
def command(port: int, folder: Path | None, model: str, browser: bool) -> None:
    """Go from an export to a report, in your browser."""
    from narrative.web.app.launch import serve_app

    serve_app(folder, port, model, browser)
