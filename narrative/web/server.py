"""Run a web application, on loopback unless it asks who is calling."""

import ipaddress
import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from narrative.runtime.errors import InputError, option

log = logging.getLogger(__name__)

_GRACE = 5  # seconds that requests may take to end, once a server is told to stop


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
        listened = () if self.host in ("0.0.0.0", "::") else (self.host,)
        return tuple(
            f"[{name}]" if name.count(":") > 1 and "[" not in name else name
            for name in (*self.aliases, *listened)
        )

    def check(self, authenticated: bool) -> None:
        """Refuse an unsafe or unusable address. Call it before slow preparations."""
        if (self.aliases or not self.loopback) and not authenticated:
            raise InputError(
                f"Other machines could reach a server at {(*self.aliases, self.host)[0]}, and this "
                f"one has no authentication. Give it a token, or leave out {option('host')} and "
                f"{option('allow_host')}."
            )
        if not self.names:
            raise InputError(
                f"The host {self.host} does not say what clients will call this machine. "
                f"Add {option('allow_host')} with its name or address."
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
            f"Change {option('port')}."
        ) from error
    # asyncio leaves Nagle's algorithm on for sockets made this way, at 40 ms a response.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _server(app: ASGIApp, address: Address) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        access_log=False,  # paths hold personal links
        log_level="warning",
        server_header=False,
        ws="none",
        ssl_certfile=address.certificate,
        timeout_graceful_shutdown=_GRACE,
    )
    try:
        config.load()
    except OSError as error:
        raise InputError(
            f"Cannot use {address.certificate} for HTTPS: {error.strerror}. Give one PEM file "
            "that holds the certificate and its private key."
        ) from error
    return uvicorn.Server(config)


def _url(address: Address, listener: socket.socket) -> str:
    scheme = "https" if address.certificate else "http"
    return f"{scheme}://{address.names[0]}:{listener.getsockname()[1]}"


def run(
    app: ASGIApp,
    address: Address,
    *,
    authenticated: bool,
    ready: Callable[[str], None] | None = None,
    path: str = "",
) -> None:
    """Serve until interrupted.

    Args:
        authenticated: Whether the application asks who is calling.
        ready: Is given the server's URL once the port is open.
        path: Ends that URL, where visitors do not start at the root.
    """
    address.check(authenticated)
    server = _server(app, address)
    with _listen(address) as listener, suppress(KeyboardInterrupt):
        url = _url(address, listener) + path
        if not (address.loopback or address.certificate):
            log.warning(
                "Traffic is not encrypted. Outside a trusted network, add %s.",
                option("certificate"),
            )
        log.info("Serving at %s (Ctrl+C stops it)", url)
        if ready:
            ready(url)
        server.run([listener])


@contextmanager
def in_background(app: ASGIApp, port: int) -> Iterator[str]:
    """Serve on loopback from another thread while the block lasts. Yield the URL."""
    address = Address(port=port)
    server = _server(app, address)
    with _listen(address) as listener:
        url = _url(address, listener)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()
