"""The review server: its routes, and what it says when it refuses."""

import logging
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Annotated, Any, Literal

from fastapi import APIRouter, FastAPI, Form, Path, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse, Response
from starlette.exceptions import HTTPException

from narrative.runtime.errors import InputError
from narrative.web.review import additions, people, views, workflow
from narrative.web.review.store import Store
from narrative.web.review.visits import (
    CHECKED_FORM,
    Anyone,
    AsCoordinator,
    AsReviewer,
    Visit,
    render_page,
    templates,
)
from narrative.web.security import protect, styles_in
from narrative.web.server import Address, run

log = logging.getLogger(__name__)

MAX_BODY = 64 * 1024
_LARGEST = 2**31 - 1  # of a database integer
_DATABASE_FAILED = "The study's database cannot be used. Tell the coordinator, then try again."
Number = Annotated[int, Path(ge=1, le=_LARGEST)]
Saved = Annotated[int | None, Query(ge=1, le=_LARGEST)]
Text = Annotated[str, Form()]

router = APIRouter()


def _go(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)


def _death_page(visit: Visit, number: int, status: int = 200, **changes: Any) -> Response:
    view = views.death_view(visit.store, visit.person, number)
    return visit.page("death.html", status, **view | changes)


@router.get("/enter/{token}")
def enter(request: Request, token: str) -> Response:
    """Move the token to a cookie, so that no page's address holds it."""
    state = request.app.state
    if not people.identify(state.store, token):
        raise HTTPException(401, "This link is wrong or was revoked. Ask the coordinator for one.")
    response = _go("/")
    response.set_cookie(state.cookie, token, httponly=True, secure=request.url.scheme == "https")
    return response


@router.post("/leave", dependencies=CHECKED_FORM)
def leave(request: Request) -> Response:
    response = render_page("message.html", heading="Signed out", text="Open your link to return.")
    response.delete_cookie(request.app.state.cookie)
    return response


@router.get("/")
def home(
    visit: Anyone,
    page: Annotated[int, Query(ge=1, le=10**6)] = 1,
    saved: Saved = None,
    done: bool = False,
) -> Response:
    if visit.person.coordinator:
        return visit.page("progress.html", **views.progress_view(visit.store))
    return visit.page(
        "home.html",
        done=done,
        saved=views.saved_view(visit.store, visit.person, saved),
        **views.home_view(visit.store, visit.person, page),
    )


@router.post("/causes", dependencies=CHECKED_FORM)
def add_cause(visit: AsCoordinator, name: Text = "", icd10: Text = "") -> Response:
    try:
        additions.add_cause(visit.store, name, icd10)
    except additions.BadCause as refusal:
        view = views.progress_view(visit.store)
        return visit.page(
            "progress.html", 422, problem=str(refusal), name=name, icd10=icd10, **view
        )
    return _go("/#added")


@router.get("/next")
def next_death(visit: AsReviewer, saved: Saved = None) -> Response:
    number = workflow.take_next(visit.store, visit.person)
    if number is None:
        return _go(f"/?done=yes&saved={saved}" if saved else "/?done=yes")
    return _go(f"/deaths/{number}?saved={saved}" if saved else f"/deaths/{number}")


@router.get("/deaths/{number}")
def death(visit: AsReviewer, number: Number, saved: Saved = None) -> Response:
    return _death_page(visit, number, saved=views.saved_view(visit.store, visit.person, saved))


@router.post("/deaths/{number}", dependencies=CHECKED_FORM)
def decide(
    visit: AsReviewer,
    number: Number,
    seen: Annotated[int, Form()],
    cause: Text = "",
    comment: Text = "",
    rating: Annotated[int | None, Form()] = None,
    confirmed: Text = "",
    then: Annotated[Literal["next", "model"], Form()] = "next",
) -> Response:
    choice = workflow.Choice(cause, comment.replace("\r\n", "\n").strip(), rating)

    def again(status: int, problem: object, **more: Any) -> Response:
        return _death_page(visit, number, status, problem=str(problem), choice=choice, **more)

    try:
        workflow.decide(visit.store, visit.person, number, choice, seen, confirmed)
    except workflow.InvalidField as refusal:
        return again(422, refusal)
    except workflow.Unconfirmed as refusal:
        return again(422, refusal, to_confirm=cause)
    except workflow.Stale as refusal:
        return again(409, refusal)
    except InputError as error:
        log.error("%s", error)
        return again(503, _DATABASE_FAILED)
    if then == "next":
        return _go(f"/next?saved={number}")
    try:
        workflow.reveal(visit.store, visit.person, number)
    except InputError as error:  # the decision is saved all the same, and the page must say so
        log.error("%s", error)
    return _go(f"/deaths/{number}?saved={number}")


@router.get("/{name}.js")
def script(name: Literal["decision", "drafts", "search"]) -> Response:
    source = files("narrative.web.review") / "scripts" / f"{name}.js"
    return Response(source.read_bytes(), media_type="text/javascript")


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, text = 422, f"{first['loc'][-1]}: {first['msg']}. Go back and try again."
    elif isinstance(error, HTTPException):
        status, text = error.status_code, error.detail
    elif isinstance(error, InputError):
        log.error("%s", error)
        status, text = 503, _DATABASE_FAILED
    else:
        status, text = 404, str(error)
    heading = {401: "Not signed in", 404: "Not found"}.get(status, "That did not work")
    saving = request.method == "POST" and request.url.path != "/leave"
    number = request.path_params.get("number", "")
    return render_page(
        "message.html",
        status,
        heading="Nothing was saved" if saving else heading,
        text=text,
        signed_in=status != 401,
        unsaved_death=number if saving and number.isdecimal() and status != 404 else None,
    )


def create_app(store: Store, names: Sequence[str] = ()) -> FastAPI:
    """The application, answering to loopback and to the host `names`."""
    app = FastAPI(openapi_url=None)
    app.include_router(router)
    app.state.store = store
    # Browsers share cookies between the ports of a host, so each study names its own.
    app.state.cookie = f"review-{store.study.created_at:%Y%m%d%H%M%S%f}"
    for kind in (HTTPException, RequestValidationError, InputError, workflow.NotYours):
        app.add_exception_handler(kind, _refuse)
    frame = templates.get_template("frame.html").render()
    styles = styles_in(frame)
    protect(app, max_body=MAX_BODY, names=names, styles=styles)
    return app


def serve_study(store: Store, address: Address, ready: Callable[[str], None] | None = None) -> None:
    """Serve until interrupted. `ready` is given the server's URL once the port is open."""
    run(create_app(store, address.names), address, authenticated=True, ready=ready)
