"""The coordinator's pages: start a physician review of a run, hand out links, take its results."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form
from fastapi.responses import Response
from pydantic import BaseModel, Field

from narrative.runtime.errors import InputError
from narrative.web.app import steps
from narrative.web.app.desk import AtDesk, Desk, TheResults, TheRun
from narrative.web.app.runs import AppRun
from narrative.web.review import export, people, statistics
from narrative.web.review.creation import COORDINATOR, Design
from narrative.web.review.store import Store

router = APIRouter(prefix="/runs/{run_id}/review")


class Wishes(BaseModel):
    """The form that starts a review."""

    reviewers: str = ""  # a name on each line
    limit: int = Field(default=100, ge=1, le=10**9)
    coders: int = Field(default=1, ge=1, le=2)
    blind: bool = False

    def names(self) -> list[str]:
        names = [line.strip() for line in self.reviewers.splitlines() if line.strip()]
        if len(names) < self.coders:
            wanted = "two physicians, since each death gets two codes"
            raise InputError(f"Name at least {wanted if self.coders == 2 else 'one physician'}.")
        _check_distinct([COORDINATOR], names)
        people.check_names(names)
        return names


def _check_distinct(present: list[str], added: list[str]) -> None:
    """In the page's terms: the study's own refusal names a command."""
    taken = {name.casefold() for name in present}
    for name in added:
        if name.casefold() in taken:
            raise InputError(f"'{name}' is already in the review. Give each person their own name.")
        taken.add(name.casefold())


def _store(desk: AtDesk, run: TheRun) -> Store:
    if run.review_port is None:
        raise InputError("This run has no review yet.")
    return desk.reviews.of(run).store


TheStudy = Annotated[Store, Depends(_store)]


def _links_page(desk: Desk, run: AppRun, status: int = 200, problem: str = "") -> Response:
    review = desk.reviews.of(run)
    return desk.page(
        "review.html",
        status,
        run=run,
        review=review,
        summary=statistics.summarise(review.store),
        links=desk.reviews.links(run),
        coordinator=COORDINATOR,
        problem=problem,
    )


@router.get("")
def review(desk: AtDesk, run: TheRun, results: TheResults) -> Response:
    if run.review_port is not None:
        return _links_page(desk, run)
    if run.step:
        return desk.go(run)
    wishes = Wishes(limit=min(Wishes().limit, max(results.deaths, 1)))
    return desk.page("new_review.html", run=run, wishes=wishes, problem="")


@router.post("")
def start(
    desk: AtDesk, run: TheRun, results: TheResults, wishes: Annotated[Wishes, Form()]
) -> Response:
    if run.review_port is not None:
        raise InputError("This run already has a review, and it was kept as it is.")
    try:
        names = wishes.names()
        desk.model_of(results)
    except InputError as error:
        return desk.page("new_review.html", 422, run=run, wishes=wishes, problem=str(error))
    design = Design(coders=wishes.coders, blind=wishes.blind, limit=wishes.limit)
    work = partial(steps.make_review, design, names)
    desk.worker.start(
        run, "review", work, lambda run, outcome: desk.reviews.remember(run, outcome.tokens)
    )
    return desk.go(run)


@router.post("/add")
def add(desk: AtDesk, run: TheRun, store: TheStudy, name: Annotated[str, Form()] = "") -> Response:
    present = [COORDINATOR, *(reviewer.name for reviewer in statistics.summarise(store).reviewers)]
    try:
        _check_distinct(present, [name.strip()])
        desk.reviews.remember(run, people.add(store, [name.strip()]))
    except InputError as error:
        return _links_page(desk, run, 422, str(error))
    return desk.go(run, "/review")


@router.post("/renew")
def renew(desk: AtDesk, run: TheRun, store: TheStudy, name: Annotated[str, Form()]) -> Response:
    desk.reviews.remember(run, {name: people.renew(store, name)})
    return desk.go(run, "/review")


@router.get("/{table}.csv")
def download(
    desk: AtDesk, run: TheRun, store: TheStudy, table: Literal["final-causes", "decisions"]
) -> Response:
    with tempfile.TemporaryDirectory(dir=desk.runs.folder(run).path) as folder:
        file = Path(folder) / f"{table}.csv"
        export.write_export(store, file, every_decision=table == "decisions")
        content = file.read_bytes()
    attachment = {"Content-Disposition": f'attachment; filename="review-{table}.csv"'}
    return Response(content, headers=attachment, media_type="text/csv")
