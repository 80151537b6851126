"""The review server: sign-in by personal link, the reviewers' pages and the coordinator's."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, FastAPI, Form, Path, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from jinja2 import ChoiceLoader, PackageLoader
from starlette.exceptions import HTTPException

from narrative.learners.contracts import UNDETERMINED
from narrative.reports.render import environment
from narrative.runtime.errors import InputError
from narrative.web.review import people, views, workflow
from narrative.web.review.schema import Person
from narrative.web.review.statistics import summarise
from narrative.web.review.store import Store
from narrative.web.security import hash_token, protect, token_matches

log = logging.getLogger(__name__)

MAX_BODY = 64 * 1024
_LARGEST = 2**31 - 1  # of a database integer
Number = Annotated[int, Path(ge=1, le=_LARGEST)]
Saved = Annotated[int | None, Query(ge=1, le=_LARGEST)]

router = APIRouter()
_templates = environment().overlay(
    loader=ChoiceLoader([PackageLoader("narrative.web.review"), PackageLoader("narrative.reports")])
)


def _page(template: str, status: int = 200, **context: Any) -> HTMLResponse:
    return HTMLResponse(_templates.get_template(template).render(context), status)


def _go(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)


@dataclass(frozen=True)
class Visit:
    """A signed-in person's request."""

    store: Store
    person: Person
    csrf: str

    def page(self, template: str, status: int = 200, **context: Any) -> HTMLResponse:
        return _page(template, status, visit=self, study=self.store.study, **context)

    def death_page(self, number: int, status: int = 200, **changes: Any) -> HTMLResponse:
        view = views.death_view(self.store, self.person, number)
        return self.page(
            "death.html",
            status,
            undetermined=UNDETERMINED,
            ratings=workflow.RATINGS,
            longest_comment=workflow.LONGEST_COMMENT,
            **view | changes,
        )


def _signed_in(request: Request) -> Visit:
    state = request.app.state
    token = request.cookies.get(state.cookie, "")
    if not (person := people.identify(state.store, token)):
        raise HTTPException(401, "Open your personal link to sign in. The coordinator has it.")
    return Visit(state.store, person, hash_token(f"form {token}"))


Anyone = Annotated[Visit, Depends(_signed_in)]


def _reviewer(visit: Anyone) -> Visit:
    if visit.person.coordinator:
        raise HTTPException(403, "The coordinator's link does not code. Use a reviewer's link.")
    return visit


def _check_form(visit: Anyone, csrf: Annotated[str, Form()] = "") -> None:
    """Also stops a page left open by one reviewer from being saved in the next one's name."""
    if not token_matches(csrf, hash_token(visit.csrf)):
        raise HTTPException(403, "Not saved: this form (csrf) was not made for your link.")


Reviewer = Annotated[Visit, Depends(_reviewer)]
_OWN_FORM = [Depends(_check_form)]


@router.get("/enter/{token}")
def enter(request: Request, token: str) -> Response:
    """Move the token to a cookie, so that no page's address holds it."""
    state = request.app.state
    if not people.identify(state.store, token):
        raise HTTPException(401, "This link is wrong or was revoked. Ask the coordinator for one.")
    response = _go("/")
    response.set_cookie(state.cookie, token, httponly=True, secure=request.url.scheme == "https")
    return response


@router.post("/leave", dependencies=_OWN_FORM)
def leave(request: Request) -> Response:
    response = _page("message.html", heading="Signed out", text="Open your link to come back.")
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
        return visit.page("progress.html", summary=summarise(visit.store))
    return visit.page(
        "home.html",
        done=done,
        saved=views.saved_view(visit.store, visit.person, saved),
        **views.home_view(visit.store, visit.person, page),
    )


@router.get("/next")
def next_death(visit: Reviewer, saved: Saved = None) -> Response:
    number = workflow.take_next(visit.store, visit.person)
    if number is None:
        return _go(f"/?done=yes&saved={saved}" if saved else "/?done=yes")
    return _go(f"/deaths/{number}?saved={saved}" if saved else f"/deaths/{number}")


@router.get("/deaths/{number}")
def death(visit: Reviewer, number: Number, saved: Saved = None) -> Response:
    return visit.death_page(number, saved=views.saved_view(visit.store, visit.person, saved))


@router.post("/deaths/{number}", dependencies=_OWN_FORM)
def decide(
    visit: Reviewer,
    number: Number,
    seen: Annotated[int, Form()],
    cause: Annotated[str, Form()] = "",
    comment: Annotated[str, Form()] = "",
    rating: Annotated[int | None, Form()] = None,
    then: Annotated[Literal["next", "model"], Form()] = "next",
) -> Response:
    choice = workflow.Choice(cause, comment.replace("\r\n", "\n").strip(), rating)
    try:
        workflow.decide(visit.store, visit.person, number, choice, seen)
    except (workflow.Invalid, workflow.Stale) as refusal:
        status = 409 if isinstance(refusal, workflow.Stale) else 422
        return visit.death_page(number, status, problem=str(refusal), choice=choice)
    if then == "next":
        return _go(f"/next?saved={number}")
    workflow.reveal(visit.store, visit.person, number)
    return _go(f"/deaths/{number}?saved={number}")


@router.get("/review.js")
def script() -> Response:
    source = files("narrative.web.review") / "templates" / "review.js"
    return Response(source.read_bytes(), media_type="text/javascript")


def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, text = 422, f"{first['loc'][-1]}: {first['msg']}."
    elif isinstance(error, HTTPException):
        status, text = error.status_code, error.detail
    elif isinstance(error, InputError):
        log.error("%s", error)
        status, text = 503, "The database cannot be used. Tell the coordinator, then reload."
    else:
        status, text = 404, str(error)
    heading = {401: "Not signed in", 404: "Not found"}.get(status, "That did not work")
    return _page("message.html", status, heading=heading, text=text, back=status != 401)


def create_app(store: Store, names: Sequence[str] = ()) -> FastAPI:
    """The application, answering to loopback and to the host `names`."""
    app = FastAPI(openapi_url=None)
    app.include_router(router)
    app.state.store = store
    # Browsers share cookies between the ports of a host, so each study names its own.
    app.state.cookie = f"review-{store.study.created_at:%Y%m%d%H%M%S%f}"
    for kind in (HTTPException, RequestValidationError, InputError, workflow.NotYours):
        app.add_exception_handler(kind, _refuse)
    frame = _templates.get_template("frame.html").render()
    styles = re.findall(r"<style>(.*?)</style>", frame, re.DOTALL)
    protect(app, max_body=MAX_BODY, names=names, styles=styles)
    return app
