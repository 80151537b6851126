"""Who is asking: sign-in by cookie, the check of forms, and the pages made for that person."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Form, Request
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from narrative.learners.contracts import UNDETERMINED
from narrative.reports.render import environment_with
from narrative.web.review import additions, people, workflow
from narrative.web.review.schema import Person
from narrative.web.review.store import Store
from narrative.web.security import hash_token, token_matches

templates = environment_with("narrative.web.review")
_CONSTANTS = {
    "undetermined": UNDETERMINED,
    "ratings": workflow.RATINGS,
    "longest_comment": workflow.LONGEST_COMMENT,
    "longest_cause": additions.LONGEST_CAUSE,
}


def render_page(template: str, status: int = 200, **context: Any) -> HTMLResponse:
    return HTMLResponse(templates.get_template(template).render(_CONSTANTS | context), status)


@dataclass(frozen=True)
class Visit:
    """A signed-in person's request."""

    store: Store
    person: Person
    csrf: str

    @property
    def draft_key(self) -> str:
        """Names this person's unsaved work in the browser. A renewed link does not change it."""
        return hash_token(f"{self.store.study.created_at} {self.person.id}")

    def page(self, template: str, status: int = 200, **context: Any) -> HTMLResponse:
        return render_page(template, status, visit=self, study=self.store.study, **context)


def _signed_in(request: Request) -> Visit:
    state = request.app.state
    token = request.cookies.get(state.cookie, "")
    if not (person := people.identify(state.store, token)):
        raise HTTPException(
            401, "Open your personal link to sign in. If it has ended, ask the coordinator for one."
        )
    return Visit(state.store, person, hash_token(f"form {token}"))


Anyone = Annotated[Visit, Depends(_signed_in)]


def _reviewer(visit: Anyone) -> Visit:
    if visit.person.coordinator:
        raise HTTPException(403, "The coordinator's link does not code. Use a reviewer's link.")
    return visit


def _coordinator(visit: Anyone) -> Visit:
    if not visit.person.coordinator:
        raise HTTPException(403, "Only the coordinator can do this. Ask the coordinator.")
    return visit


def _check_form(visit: Anyone, csrf: Annotated[str, Form()] = "") -> None:
    """Also stops a page left open by one reviewer from being saved in the next one's name."""
    if not token_matches(csrf, hash_token(visit.csrf)):
        raise HTTPException(
            403, "That page was opened with another link than the present one. Open it again."
        )


AsReviewer = Annotated[Visit, Depends(_reviewer)]
AsCoordinator = Annotated[Visit, Depends(_coordinator)]
CHECKED_FORM = [Depends(_check_form)]
