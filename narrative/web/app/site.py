"""The app as a whole: who may enter, which pages there are, and what a refusal says.

Entering takes the secret in the link, which becomes a cookie. Browsers send a host's cookies to all
of its ports, where other users may listen. So the pages lie under a random path, and the cookie is
sent to that path alone.
"""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from narrative.model.loading import WHO
from narrative.runtime.errors import InputError
from narrative.web.app import result_pages, review_pages, run_pages
from narrative.web.app.desk import Desk, templates
from narrative.web.app.runs import NoSuchRun
from narrative.web.security import hash_token, protect, styles_in, token_matches

COOKIE = "narrative-app"
_OUTSIDE = "Open the link in the window where the app was started. Each start has a new one."


def entrance(token: str) -> str:
    """The path of the link."""
    return f"/enter/{token}"


def create_app(folder: Path, token: str, model: str = WHO) -> FastAPI:
    """The app for the runs in `folder`, which only the holder of `token` can enter."""
    desk, hashed = Desk(folder, model, base=f"/{secrets.token_hex(12)}"), hash_token(token)

    def is_inside(request: Request) -> bool:
        return token_matches(request.cookies.get(COOKIE, ""), hashed)

    async def require_cookie(request: Request) -> None:
        if not is_inside(request):
            raise HTTPException(401)

    def refuse(request: Request, error: Exception) -> Response:
        if not is_inside(request):
            page = templates.get_template("outside.html").render(text=_OUTSIDE)
            return Response(page, 401, media_type="text/html")
        status, text = _in_words(error)
        if request.headers.get("accept") == "application/json":
            return JSONResponse({"detail": text}, status)
        return desk.page("message.html", status, text=text)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        desk.reviews.open_all()
        yield
        desk.close()

    app = FastAPI(openapi_url=None, lifespan=lifespan, redirect_slashes=False)
    app.state.desk = desk

    @app.get(entrance("{given}"))
    def enter(given: str) -> Response:
        if not token_matches(given, hashed):
            raise HTTPException(401)
        response = desk.go()
        response.set_cookie(COOKIE, given, path=f"{desk.base}/", httponly=True)
        return response

    for router in (run_pages.router, result_pages.router, review_pages.router, _scripts):
        app.include_router(router, prefix=desk.base, dependencies=[Depends(require_cookie)])
    refusals = (HTTPException, RequestValidationError, InputError, NoSuchRun)
    for kind in (*refusals, OSError, ClientDisconnect):
        app.add_exception_handler(kind, refuse)
    styles = styles_in(templates.get_template("outside.html").render(text=""))
    protect(app, max_body=run_pages.MAX_UPLOAD, styles=styles, fetches=True)
    return app


_scripts = APIRouter()


@_scripts.get("/{name}.js")
def script(name: Literal["upload", "working", "links"]) -> Response:
    source = files("narrative.web.app") / "scripts" / f"{name}.js"
    return Response(source.read_bytes(), media_type="text/javascript")


def _in_words(error: Exception) -> tuple[int, str]:
    """A refusal's status and text."""
    if isinstance(error, NoSuchRun):
        return 404, "There is no such run. It may have been deleted."
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return 422, f"{first['loc'][-1]}: {first['msg']}. Go back and try again."
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, OSError):
        return 507, f"A file could not be read or written: {error.strerror}."
    if isinstance(error, ClientDisconnect):
        return 400, "The file did not arrive whole, and nothing of it was kept."
    return 409, str(error)
