"""Serves each run's physician review on a port of its own, for as long as the app is open."""

import logging
import threading
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from urllib.parse import urlsplit

from narrative.runtime.errors import InputError
from narrative.web.app.runs import AppRun, Runs
from narrative.web.review import pages, people
from narrative.web.review.store import Store
from narrative.web.server import in_background

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OpenReview:
    store: Store
    url: str
    moved: bool  # its earlier port was taken, so earlier links name the wrong one
    resources: ExitStack


class Reviews:
    def __init__(self, runs: Runs) -> None:
        self._runs, self._lock = runs, threading.Lock()
        self._open: dict[str, OpenReview] = {}
        # By run and name. The study keeps only hashes, so a link can be shown until the app closes.
        self._tokens: dict[str, dict[str, str]] = defaultdict(dict)

    def open_all(self) -> None:
        """Make the links that were handed out work again."""
        for run in self._runs.newest_first():
            if run.review_port is not None:
                try:
                    self.of(run)
                except InputError as error:
                    log.warning("%s", error)

    def of(self, run: AppRun) -> OpenReview:
        with self._lock:
            if run.id not in self._open:
                self._open[run.id] = self._start(run)
            return self._open[run.id]

    def _start(self, run: AppRun) -> OpenReview:
        with ExitStack() as resources:
            store = resources.enter_context(Store.open(self._runs.folder(run).study))
            app, moved = pages.create_app(store), False
            try:
                url = resources.enter_context(in_background(app, run.review_port or 0))
            except InputError:
                url, moved = resources.enter_context(in_background(app, 0)), True
            self._runs.update(run.id, review_port=urlsplit(url).port)
            return OpenReview(store, url, moved, resources.pop_all())

    def remember(self, run: AppRun, tokens: dict[str, str]) -> None:
        self._tokens[run.id] |= tokens

    def links(self, run: AppRun) -> dict[str, str]:
        """Those that were made since the app was opened, by name."""
        url = self.of(run).url
        return {name: people.link(url, token) for name, token in self._tokens[run.id].items()}

    def close(self, run_id: str) -> None:
        with self._lock:
            if review := self._open.pop(run_id, None):
                review.resources.close()

    def close_all(self) -> None:
        for run_id in list(self._open):
            self.close(run_id)
