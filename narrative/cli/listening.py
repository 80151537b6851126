"""The options that say where a server listens."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from narrative.cli.options import PATH, Decorator, together


def port_option(default: int) -> Decorator:
    return click.option(
        "--port",
        type=click.IntRange(0, 65535),
        default=default,
        show_default=True,
        help="0 takes any free port.",
    )


def address_options(default_port: int) -> Decorator:
    """Add the options, and pass the command one `address`."""

    def gather(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def command(
            host: str, port: int, allow_host: tuple[str, ...], certificate: Path | None, **rest: Any
        ) -> Any:
            from narrative.web.server import Address

            return function(address=Address(host, port, allow_host, certificate), **rest)

        return command

    return together(
        click.option("--host", default="127.0.0.1", show_default=True, help="Listen here."),
        port_option(default_port),
        click.option(
            "--allow-host", multiple=True, metavar="NAME", help="A name that clients call it by."
        ),
        click.option("--certificate", type=PATH, help="For HTTPS: certificate and key, as PEM."),
        gather,
    )
