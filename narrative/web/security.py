"""What every server does to every request, and the tokens that it accepts."""

import logging
import re
import secrets
import traceback
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256

from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

log = logging.getLogger(__name__)

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def new_token() -> str:
    return secrets.token_urlsafe(32)


def hash_token(token: str) -> str:
    """What is kept in place of a token. Tokens are random, so a fast hash is enough."""
    return sha256(token.encode(errors="replace")).hexdigest()


def token_matches(token: str, hashed: str) -> bool:
    return secrets.compare_digest(hash_token(token), hashed)


def log_failure(what: str, error: Exception) -> None:
    """An exception's message may quote a narrative, so only its kind and place are logged."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s failed with %s:\n%s", what, type(error).__name__, frames)


def protect(
    app: Starlette,
    *,
    max_body: int,
    names: Sequence[str] = (),
    styles: Sequence[str] = (),
    fetches: bool = False,
) -> None:
    """Add the Host and cross-site checks, the body limit and the security headers.

    Args:
        max_body: The largest request, in bytes.
        names: The host names to answer to, beside loopback's.
        styles: The exact texts of the `<style>` elements that pages may hold. No other inline
            style, and no inline script, is run.
        fetches: Whether the pages' scripts may call this server.
    """
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=max_body)
    app.add_middleware(
        TrustedHostMiddleware, allowed_hosts=[*LOOPBACK_NAMES, *names], www_redirect=False
    )
    app.add_middleware(_Guard, policy=content_policy(styles, fetches))


def styles_in(page: str) -> list[str]:
    """The texts of a page's `<style>` elements."""
    return re.findall(r"<style>(.*?)</style>", page, re.DOTALL)


def content_policy(styles: Sequence[str], fetches: bool = False) -> str:
    """A Content-Security-Policy. The arguments are those of `protect`."""
    hashes = (b64encode(sha256(style.encode()).digest()).decode() for style in styles)
    allowed = " ".join(f"'sha256-{digest}'" for digest in hashes) or "'none'"
    policy = (
        f"default-src 'none'; script-src 'self'; style-src {allowed}; img-src data:; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
    return f"{policy}; connect-src 'self'" if fetches else policy


def _from_another_site(headers: Headers) -> bool:
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    # Under our referrer policy, browsers give our own forms the origin "null".
    origin = headers.get("origin", "null")
    return origin != "null" and origin.partition("://")[2] != headers.get("host")


class _Guard:
    """Refuses other sites' writes, sets the headers, and keeps failures' contents out of logs."""

    def __init__(self, app: ASGIApp, policy: str) -> None:
        self.app = app
        self.policy = policy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started = False

        async def send_guarded(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Content-Security-Policy", self.policy)
            await send(message)

        app = self.app
        if scope["method"] not in ("GET", "HEAD") and _from_another_site(Headers(scope=scope)):
            app = JSONResponse({"detail": "Origin: another site may not send this request."}, 403)
        try:
            await app(scope, receive, send_guarded)
        except Exception as error:
            log_failure("A request", error)
            if not started:
                failure = JSONResponse({"detail": "The server failed. Its log says where."}, 500)
                await failure(scope, receive, send_guarded)
