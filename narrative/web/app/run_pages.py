"""The pages from an export to its run: adding a file, checking it, running and deleting it."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import Response

from narrative.records.writing import write_table
from narrative.web.app import choices, progress, steps
from narrative.web.app.demo import DEMO_NAME, demo_export
from narrative.web.app.desk import AtDesk, TheRun

MAX_UPLOAD = 500_000_000  # bytes

router = APIRouter()


@router.get("/")
def home(desk: AtDesk) -> Response:
    runs = desk.runs.newest_first()
    return desk.page("home.html", runs=runs, folder=desk.runs.path, limit=MAX_UPLOAD)


@router.post("/runs", status_code=201)
async def upload(
    desk: AtDesk, request: Request, name: Annotated[str, Query(min_length=1, max_length=1_000)]
) -> dict[str, str]:
    """The body is the file itself. A form would first be copied to a folder that is not ours."""
    with desk.runs.adding(name) as (run, export), export.open("wb") as file:
        async for piece in request.stream():
            await run_in_threadpool(file.write, piece)
    desk.worker.start(run, "check", steps.check_file)
    return {"page": f"{desk.base}/runs/{run.id}"}


@router.post("/demo")
def demo(desk: AtDesk) -> Response:
    with desk.runs.adding(DEMO_NAME, demo=True) as (run, export):
        write_table(demo_export(), export)
    desk.worker.start(run, "check", steps.check_file)
    return desk.go(run)


@router.get("/runs/{run_id}")
def overview(desk: AtDesk, run: TheRun) -> Response:
    """Whatever matters now: the progress, the results, or else how the file was read."""
    if run.step:
        now = progress.latest(desk.runs.folder(run).progress)
        return desk.page("working.html", run=run, progress=now)
    if run.stop and run.stop.step == "review":
        return desk.go(run, "/review")
    if run.results and run.checked and run.checked.passed and not run.stop:
        return desk.go(run, "/results")
    return desk.go(run, "/file")


@router.get("/runs/{run_id}/progress")
def how_far(desk: AtDesk, run: TheRun) -> progress.Progress | None:
    """Null once the step has ended."""
    return progress.latest(desk.runs.folder(run).progress) if run.step else None


@router.get("/runs/{run_id}/file")
def how_read(desk: AtDesk, run: TheRun) -> Response:
    return desk.go(run) if run.step else desk.page("file.html", run=run, offer=choices)


@router.post("/runs/{run_id}/check")
def check(desk: AtDesk, run: TheRun, made: Annotated[choices.Choices, Form()]) -> Response:
    desk.worker.start(run, "check", steps.check_file, choices=made, checked=None)
    return desk.go(run)


@router.post("/runs/{run_id}/report")
def report(desk: AtDesk, run: TheRun, made: Annotated[choices.Choices, Form()]) -> Response:
    read_alike = made.for_reading() == run.choices.for_reading()
    checked = run.checked if read_alike else None
    desk.worker.start(run, "report", steps.make_report, choices=made, checked=checked)
    return desk.go(run)


@router.post("/runs/{run_id}/cancel")
def cancel(desk: AtDesk, run: TheRun) -> Response:
    desk.worker.cancel(run.id)
    return desk.go(run)


@router.get("/runs/{run_id}/delete")
def ask_to_delete(desk: AtDesk, run: TheRun) -> Response:
    return desk.page("delete.html", run=run)


@router.post("/runs/{run_id}/delete")
def delete(desk: AtDesk, run: TheRun) -> Response:
    desk.delete(run)
    return desk.go()
