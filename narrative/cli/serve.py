"""`narrative serve`"""

import os
from typing import TYPE_CHECKING, Any

import click

from narrative.cli.listening import address_options
from narrative.cli.options import model_options

if TYPE_CHECKING:
    from narrative.web.server import Address


@click.command("serve")
@model_options
@address_options(8000)
def command(address: "Address", **choice: Any) -> None:
    """Score and explain deaths over HTTP.

    To require a bearer token, set NARRATIVE_TOKEN. Any address but loopback needs one.
    """
    from narrative.runtime.tasks import ONE_THREAD

    # Before the numerical libraries load: each request computes on one thread, as each task does.
    os.environ.update(ONE_THREAD)
    from narrative.web.service import serve

    serve(address, os.environ.get("NARRATIVE_TOKEN"), **choice)
