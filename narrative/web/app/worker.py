"""Starts, cancels and records the steps of runs."""

import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from narrative.runtime.errors import InputError
from narrative.runtime.pools import local_pool
from narrative.runtime.tasks import unpack
from narrative.web.app import progress
from narrative.web.app.runs import AppRun, Runs, Step, Stop
from narrative.web.app.steps import StepInput, StepOutcome, Work, attempt
from narrative.web.security import log_failure

AT_ONCE = 2  # steps; each may hold a whole export in memory
_GLANCE = 0.1  # seconds between looks at whether a step was cancelled
_KILLED = "The system ended the work, most likely for lack of memory. Close other programs."
_NOT_STARTED = "The work could not start. The window in which the app was started says why."

Finished = Callable[[AppRun, StepOutcome], None]


@dataclass
class _Job:
    cancelled: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)


class Worker:
    """A run has one step at a time. Each has a process, and a thread that waits for it."""

    def __init__(self, runs: Runs, model: str) -> None:
        self._runs, self._model = runs, model
        self._jobs: dict[str, _Job] = {}
        self._lock, self._turns = threading.Lock(), threading.Semaphore(AT_ONCE)
        self._closing = False

    def start(
        self, run: AppRun, step: Step, work: Work, finished: Finished | None = None, **changes: Any
    ) -> None:
        """Make these changes to the run, and begin. `finished` is called if the step succeeds."""
        with self._lock:
            if self._runs[run.id].step:
                raise InputError("This run is already at work. Wait for it, or cancel it.")
            progress.begin(self._runs.folder(run).progress)
            job = self._jobs[run.id] = _Job()
            try:
                self._runs.update(run.id, step=step, stop=None, **changes)
            finally:
                task = StepInput(self._runs[run.id], self._runs.folder(run), self._model)
                watch = partial(self._see_through, job, step, work, task, finished)
                threading.Thread(target=watch, daemon=True).start()

    def cancel(self, run_id: str) -> None:
        """Return once the step's process has ended, and so has closed its files."""
        if job := self._jobs.get(run_id):
            job.cancelled.set()
            job.ended.wait()

    def close(self) -> None:
        self._closing = True
        for run_id in list(self._jobs):
            self.cancel(run_id)

    def _see_through(
        self, job: _Job, step: Step, work: Work, task: StepInput, finished: Finished | None
    ) -> None:
        try:
            try:
                outcome = self._in_turn(job, work, task)
            except Exception as error:
                log_failure("A run", error)
                outcome = StepOutcome(failure=_NOT_STARTED)
            self._record(step, task, outcome, finished)
        finally:
            job.ended.set()

    def _in_turn(self, job: _Job, work: Work, task: StepInput) -> StepOutcome | None:
        """The step's outcome, or None if it was cancelled."""
        while not self._turns.acquire(timeout=_GLANCE):
            if job.cancelled.is_set():
                return None
        try:
            progress.note(task.folder.progress, "Starting")
            return _in_process(job, work, task)
        finally:
            self._turns.release()

    def _record(
        self, step: Step, task: StepInput, outcome: StepOutcome | None, finished: Finished | None
    ) -> None:
        changes: dict[str, Any]
        if outcome is None:
            stop = Stop(step=step, reason="interrupted" if self._closing else "cancelled")
            changes = {"stop": stop}
        elif outcome.failure:
            changes = {"stop": Stop(step=step, reason="failed", message=outcome.failure)}
        else:
            changes = outcome.changes
            if finished:
                finished(task.run, outcome)
        with self._lock:  # so that the next step's results are not taken for unfinished ones
            run = self._runs.update(task.run.id, step=None, **changes)
            task.folder.keep_only(run.results)


def _in_process(job: _Job, work: Work, task: StepInput) -> StepOutcome | None:
    with local_pool(partial(attempt, work), 1) as pool:
        future = pool.submit(task)
        while not job.cancelled.is_set():
            try:
                return unpack(future.result(_GLANCE))
            except TimeoutError:
                continue
            except BrokenExecutor:
                return StepOutcome(failure=_KILLED)
    return None
