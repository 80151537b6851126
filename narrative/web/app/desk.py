"""What the pages work with: the runs, their worker and reviews, and the model."""

import threading
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from narrative.explain.explainer import explain_chunk
from narrative.explain.explanation import Explanation
from narrative.model.model import Model
from narrative.records.records import Records
from narrative.reports.render import environment_with
from narrative.runtime.errors import InputError
from narrative.runtime.tasks import call
from narrative.web.app import choices
from narrative.web.app.reviews import Reviews
from narrative.web.app.runs import AppRun, Results, Runs
from narrative.web.app.steps import load_with
from narrative.web.app.worker import Worker

templates = environment_with("narrative.web.app")


class Desk:
    """One for each app. Every page's address starts with `base`."""

    def __init__(self, folder: Path, model: str, base: str) -> None:
        self.base = base
        self.runs = Runs(folder)
        self.worker = Worker(self.runs, model)
        self.reviews = Reviews(self.runs)
        self._model_name, self._loading = model, threading.Lock()
        self._models = lru_cache(maxsize=2)(self._load)

    def page(self, template: str, status: int = 200, **context: Any) -> HTMLResponse:
        common = {"base": self.base, "in_page_words": choices.in_page_words}
        return HTMLResponse(templates.get_template(template).render(common | context), status)

    def go(self, run: AppRun | None = None, page: str = "") -> RedirectResponse:
        """To one of a run's pages, or else to the list of runs."""
        return RedirectResponse(f"{self.base}/runs/{run.id}{page}" if run else f"{self.base}/", 303)

    def _load(self, hiv: str, malaria: str) -> Model:
        return load_with(self._model_name, choices.Choices(hiv=hiv, malaria=malaria))

    def model_of(self, results: Results) -> Model:
        """The very model that gave these results. No other could explain or review them."""
        with self._loading:
            model = self._models(results.choices.hiv, results.choices.malaria)
        if model.fingerprint != results.model:
            raise InputError(
                "These results came from another model than the app now has. Run the file again, "
                "under “The file”."
            )
        return model

    def explain(self, results: Results, death: Records) -> Explanation:
        model = self.model_of(results)
        return call(lambda records: explain_chunk(model, records, seed=0), death)[0]

    def delete(self, run: AppRun) -> None:
        self.worker.cancel(run.id)
        self.reviews.close(run.id)
        self.runs.delete(run)

    def close(self) -> None:
        self.worker.close()
        self.reviews.close_all()


def _desk(request: Request) -> Desk:
    return request.app.state.desk


AtDesk = Annotated[Desk, Depends(_desk)]


def _run(desk: AtDesk, run_id: str) -> AppRun:
    return desk.runs[run_id]


TheRun = Annotated[AppRun, Depends(_run)]


def _results(run: TheRun) -> Results:
    if run.results is None:
        raise InputError("This file has no results yet. Run it first.")
    return run.results


TheResults = Annotated[Results, Depends(_results)]
