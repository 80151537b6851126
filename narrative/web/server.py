"""Run either web application, on loopback unless it asks who is calling."""

import ipaddress
import logging
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from narrative.runtime.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Address:
    """Where a server listens, and the names by which clients may reach it."""

    host: str = "127.0.0.1"
    port: int = 8000  # 0: any free port
    aliases: tuple[str, ...] = ()
    certificate: Path | None = None  # a PEM file with the certificate and its key, for HTTPS

    @property
    def loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def names(self) -> tuple[str, ...]:
        """The values of the Host header to accept; the first is the one to show in links."""
        own = () if self.host in ("0.0.0.0", "::") else (self.host,)
        return tuple(
            f"[{name}]" if name.count(":") > 1 and "[" not in name else name
            for name in (*self.aliases, *own)
        )

    def check(self, authenticated: bool) -> None:
        """Refuse an unsafe or unusable address. Call it before slow preparations."""
        if (self.aliases or not self.loopback) and not authenticated:
            raise InputError(
                f"Other machines could reach a server at {(*self.aliases, self.host)[0]}, and this "
                "one has no authentication. Give it a token, or leave out --host and --allow-host."
            )
        if not self.names:
            raise InputError(
                f"--host {self.host} does not say what clients will call this machine. "
                "Add --allow-host with its name or address."
            )
        for name in self.names:
            if "*" in name or "/" in name or name.count(":") == 1:
                raise InputError(
                    f"'{name}' is not a host name. Give one name or address, with no scheme, "
                    "port or wildcard."
                )


def _listen(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        listener = socket.create_server((address.host, address.port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {address.host}, port {address.port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from error
    # asyncio leaves Nagle's algorithm on for sockets made this way, at 40 ms a response.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(
    app: ASGIApp,
    address: Address,
    *,
    authenticated: bool,
    ready: Callable[[str], None] | None = None,
) -> None:
    """Serve until interrupted. `ready` is given the server's URL once the port is open."""
    address.check(authenticated)
    config = uvicorn.Config(
        app,
        access_log=False,  # paths hold personal links
        log_level="warning",
        server_header=False,
        ws="none",
        ssl_certfile=address.certificate,
    )
    try:
        config.load()
    except OSError as error:
        raise InputError(
            f"Cannot use {address.certificate} for HTTPS: {error.strerror}. Give one PEM file "
            "that holds the certificate and its private key."
        ) from error
    with _listen(address) as listener, suppress(KeyboardInterrupt):
        scheme = "https" if address.certificate else "http"
        url = f"{scheme}://{address.names[0]}:{listener.getsockname()[1]}"
        if not (address.loopback or address.certificate):
            log.warning("Traffic is not encrypted. Outside a trusted network, add --certificate.")
        log.info("Serving at %s (Ctrl+C stops it)", url)
        if ready:
            ready(url)
        uvicorn.Server(config).run([listener])
