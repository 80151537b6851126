"""The pages of a finished run: its report, downloads, deaths and their explanations."""

import math
from pathlib import Path as FilePath
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Path, Query
from fastapi.responses import FileResponse, HTMLResponse, Response
from starlette.exceptions import HTTPException

from narrative.jobs.report import PAGE
from narrative.reports.mortality.about import LEGEND, UNCHECKED_MARK
from narrative.runtime.errors import InputError
from narrative.web.app import deaths
from narrative.web.app.desk import AtDesk, TheResults, TheRun
from narrative.web.app.steps import REPORT
from narrative.web.security import content_policy, styles_in

Number = Annotated[int, Path(ge=1, le=10**9)]

router = APIRouter(prefix="/runs/{run_id}")


def _folder(desk: AtDesk, run: TheRun, results: TheResults) -> FilePath:
    folder = desk.runs.folder(run).path / results.folder
    if not folder.is_dir():
        raise InputError("These results were removed from the disk. Run the file again.")
    return folder


Folder = Annotated[FilePath, Depends(_folder)]


@router.get("/results")
def results(desk: AtDesk, run: TheRun, results: TheResults) -> Response:
    return desk.page(
        "results.html", run=run, results=results, mark=UNCHECKED_MARK, legend=LEGEND[UNCHECKED_MARK]
    )


@router.get("/files/report")
def report(folder: Folder) -> Response:
    """Beside the downloads, since it links to the workbook by its name alone."""
    page = (folder / REPORT / PAGE).read_text("utf-8")
    return HTMLResponse(page, headers={"Content-Security-Policy": content_policy(styles_in(page))})


@router.get("/files/{name}")
def download(
    desk: AtDesk,
    run: TheRun,
    folder: Folder,
    name: Literal["report.xlsx", "report.html", "deaths.csv", "causes.csv"],
) -> Response:
    source = desk.runs.folder(run).export.name.partition(".")[0]
    return FileResponse(folder / REPORT / name, filename=f"{source}-{name}")


@router.get("/deaths")
def search(
    desk: AtDesk,
    run: TheRun,
    folder: Folder,
    words: str = "",
    cause: str = "",
    page: Annotated[int, Query(ge=1, le=10**9)] = 1,
) -> Response:
    found = deaths.search(folder, words, cause, page)
    pages = math.ceil(found.total / deaths.PAGE)
    return desk.page(
        "deaths.html", run=run, found=found, words=words, cause=cause, page=page, pages=pages
    )


@router.get("/deaths/{row}")
def explanation(
    desk: AtDesk, run: TheRun, results: TheResults, folder: Folder, row: Number
) -> Response:
    death = deaths.fetch(folder, row)
    if death is None:
        raise HTTPException(404, f"Record {row:,} is not among the deaths that were counted.")
    return desk.page("death.html", run=run, row=row, e=desk.explain(results, death))
