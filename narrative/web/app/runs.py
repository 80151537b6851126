"""The runs on disk. Each is a folder with one export, its state and what was made from it."""

import logging
import re
import secrets
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from narrative.jobs.check import FileCheck
from narrative.jobs.concerns import Concern
from narrative.runtime.errors import InputError
from narrative.runtime.outputs import OWNER_ONLY_FOLDER, whole_file
from narrative.web.app.choices import Choices

log = logging.getLogger(__name__)

Step = Literal["check", "report", "review"]
_STATE = "run.json"
_ID = "[0-9a-f]" * 12  # as a glob
_UNWANTED = ".unwanted-"  # starts the name of a run that is still arriving, or was deleted
_NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)
_LONGEST_FILE_NAME = 60  # characters; a path on Windows holds 260


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Checked(_Frozen):
    """How the file was read. If it could not be, the one concern says why."""

    headings: list[str]
    concerns: list[Concern]
    summary: str = ""
    files: list[FileCheck] = []

    @property
    def passed(self) -> bool:
        return all(concern.level != "problem" for concern in self.concerns)


class LeadingCause(_Frozen):
    cause: str
    fraction: float
    lower: float | None
    upper: float | None
    unchecked: bool  # it rests on knowledge alone


class Results(_Frozen):
    """A finished report."""

    folder: str  # within the run's
    choices: Choices  # those that it was made with
    model: str  # the fingerprint
    about: dict[str, str]
    highlights: list[str]
    leading: list[LeadingCause]
    deaths: int


class Stop(_Frozen):
    """Why the last step did not finish."""

    step: Step
    reason: Literal["cancelled", "interrupted", "failed"]
    message: str = ""


class AppRun(_Frozen):
    id: str
    name: str  # of the file, as the user knows it
    added: datetime
    demo: bool = False
    choices: Choices = Choices()
    checked: Checked | None = None
    results: Results | None = None
    review_port: int | None = None  # once there is a review; 0 until it is first served
    step: Step | None = None  # the one that is under way
    stop: Stop | None = None


def file_name(name: str) -> str:
    """A name that every system can store. Its end is kept, since that tells the format."""
    safe = _NOT_IN_FILE_NAMES.sub("_", name)[-_LONGEST_FILE_NAME:].strip(". ")
    return f"_{safe}" if not safe or _WINDOWS_DEVICE.match(safe) else safe


class RunFolder:
    """Where a run keeps each thing."""

    def __init__(self, runs: Path, run: AppRun, prefix: str = "") -> None:
        self.path = runs / f"{prefix}{run.id}"
        self.export = self.path / "export" / file_name(run.name)
        self.progress = self.path / "progress.txt"
        self.study = self.path / "review.db"

    def new_results(self) -> Path:
        """Earlier results stay until these are whole."""
        folder = self.path / f"results-{secrets.token_hex(4)}"
        folder.mkdir()
        return folder

    def keep_only(self, results: Results | None) -> None:
        """Remove results that were replaced or never finished. What is in use goes next time."""
        for folder in self.path.glob("results-*"):
            if results is None or folder.name != results.folder:
                shutil.rmtree(folder, ignore_errors=True)


class NoSuchRun(LookupError):
    """It never existed, or was deleted."""


class Runs:
    """Every run in a folder. States are read once, and written whenever they change."""

    def __init__(self, folder: Path) -> None:
        self.path = folder
        self._lock = threading.RLock()
        self._runs: dict[str, AppRun] = {}
        for leftover in folder.glob(_UNWANTED + _ID):
            shutil.rmtree(leftover, ignore_errors=True)
        for state in folder.glob(f"{_ID}/{_STATE}"):
            self._resume(state)

    def _resume(self, state: Path) -> None:
        try:
            run = AppRun.model_validate_json(state.read_bytes())
        except ValidationError:
            log.warning("%s is damaged or of another version, so that run is not shown.", state)
            return
        run = self._runs[state.parent.name] = run.model_copy(update={"id": state.parent.name})
        if run.step:
            self.update(run.id, step=None, stop=Stop(step=run.step, reason="interrupted"))
        self.folder(run).keep_only(run.results)

    def __getitem__(self, run_id: str) -> AppRun:
        try:
            return self._runs[run_id]
        except KeyError:
            raise NoSuchRun from None

    def newest_first(self) -> list[AppRun]:
        with self._lock:
            return sorted(self._runs.values(), key=lambda run: run.added, reverse=True)

    def folder(self, run: AppRun) -> RunFolder:
        return RunFolder(self.path, run)

    @contextmanager
    def adding(self, name: str, demo: bool = False) -> Iterator[tuple[AppRun, Path]]:
        """Yield a new run and the path for its export. It exists once the block has succeeded."""
        run = AppRun(
            id=secrets.token_hex(6), name=name, added=datetime.now().astimezone(), demo=demo
        )
        draft = RunFolder(self.path, run, _UNWANTED)
        draft.path.mkdir(OWNER_ONLY_FOLDER)
        try:
            draft.export.parent.mkdir()
            yield run, draft.export
            _save(run, draft)
            draft.path.rename(self.folder(run).path)
        finally:
            shutil.rmtree(draft.path, ignore_errors=True)
        with self._lock:
            self._runs[run.id] = run

    def update(self, run_id: str, **changes: Any) -> AppRun:
        with self._lock:
            # First in memory, so that a full disk cannot leave a run looking busy for ever.
            run = self._runs[run_id] = self[run_id].model_copy(update=changes)
            _save(run, self.folder(run))
        return run

    def delete(self, run: AppRun) -> None:
        """All or nothing: Windows does not rename a folder while a file in it is open."""
        unwanted = RunFolder(self.path, run, _UNWANTED).path
        with self._lock:
            try:
                self.folder(run).path.rename(unwanted)
            except FileNotFoundError:
                pass  # it was removed by hand
            except PermissionError as error:
                raise InputError(
                    "A file of this run is open in another program, so nothing was deleted. "
                    "Close it, and try again."
                ) from error
            self._runs.pop(run.id, None)
        shutil.rmtree(unwanted, ignore_errors=True)


def _save(run: AppRun, folder: RunFolder) -> None:
    with whole_file(folder.path / _STATE, private=True) as draft:
        draft.write_bytes(run.model_dump_json().encode())
