"""The work behind the buttons: the commands' own jobs, each in a process that can be ended."""

import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from logging.handlers import BufferingHandler
from typing import Any

import pandas as pd

from narrative.jobs.check import check
from narrative.jobs.concerns import Concern, concerns, summary
from narrative.jobs.reading import options_for
from narrative.jobs.report import report
from narrative.model.loading import load
from narrative.model.model import Model
from narrative.records.reader import headings, read_chunks
from narrative.records.records import Records
from narrative.reports.mortality.causes import KNOWLEDGE
from narrative.runtime.errors import InputError
from narrative.runtime.parallel import SERIAL
from narrative.web.app import deaths, progress
from narrative.web.app.choices import Choices
from narrative.web.app.runs import AppRun, Checked, LeadingCause, Results, RunFolder
from narrative.web.review.creation import Design, create_study
from narrative.web.review.store import Store
from narrative.web.security import log_failure

REPORT = "report"  # a folder among the results
_ABOUT_TRAINING = ("answers_like_label", "rare_causes", "unknown_causes")


@dataclass(frozen=True)
class StepInput:
    """What every step is given."""

    run: AppRun
    folder: RunFolder
    model: str  # as `load` takes it


@dataclass(frozen=True)
class StepOutcome:
    changes: dict[str, Any] = field(default_factory=dict)  # to the run
    failure: str = ""
    tokens: dict[str, str] = field(default_factory=dict)  # of a new review's people, by name


Work = Callable[[StepInput], StepOutcome]


def load_with(model: str, choices: Choices) -> Model:
    return load(model, choices.hiv or None, choices.malaria or None)


def attempt(work: Work, task: StepInput) -> StepOutcome:
    """Do a step, and put any failure into words that quote no data."""
    logging.getLogger("narrative").setLevel(logging.WARNING)
    try:
        return work(task)
    except InputError as error:
        return StepOutcome(failure=_without_paths(error, task))
    except MemoryError:
        return StepOutcome(
            failure="This computer ran out of memory. Split the file into smaller ones."
        )
    except OSError as error:
        return StepOutcome(failure=f"A file could not be read or written: {error.strerror}.")
    except Exception as error:
        log_failure("A run", error)
        fault = f"There is a fault in narrative ({type(error).__name__})."
        return StepOutcome(failure=f"{fault} The window in which the app was started says where.")


def _without_paths(error: InputError, task: StepInput) -> str:
    """The user knows the file by its name, and not by where our copy is."""
    return str(error).replace(f"{task.folder.export.parent}{os.sep}", "")


def check_file(task: StepInput) -> StepOutcome:
    return StepOutcome({"checked": _checked(task, load(task.model))})


def _checked(task: StepInput, model: Model) -> Checked:
    progress.note(task.folder.progress, "Reading")
    export, choices = task.folder.export, task.run.choices
    names: list[str] = []
    try:
        found_in = headings(export, sheet=choices.sheet or None, encoding=choices.encoding or None)
        names = list(dict.fromkeys(filter(None, found_in)))
        with _logged_warnings() as logged:
            found = check(export, model, for_report=True, **choices.as_options(task.folder.path))
    except InputError as error:
        why = _without_paths(error, task)
        refusal = Concern("problem", "unread", "The file cannot be read as it is.", advice=why)
        return Checked(headings=names, concerns=[refusal])
    relevant = [concern for concern in concerns(found) if concern.kind not in _ABOUT_TRAINING]
    relevant += [Concern("warning", "logged", record.getMessage()) for record in logged]
    return Checked(headings=names, concerns=relevant, summary=summary(found), files=found.files)


@contextmanager
def _logged_warnings() -> Iterator[list[logging.LogRecord]]:
    """What `narrative check` would print beside its findings, such as answers that go unread."""
    handler, logger = BufferingHandler(capacity=sys.maxsize), logging.getLogger("narrative")
    handler.setLevel(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logger.removeHandler(handler)


def make_report(task: StepInput) -> StepOutcome:
    """Check the file first if it is now read in another way, and stop there if it has a problem."""
    export, choices = task.folder.export, task.run.choices
    model = load_with(task.model, choices)
    checked = task.run.checked or _checked(task, model)
    if not checked.passed:
        return StepOutcome({"checked": checked})
    folder, reading = task.folder.new_results(), choices.as_options(task.folder.path)
    tell = partial(progress.note, task.folder.progress)
    made = report(
        model,
        export,
        folder / REPORT,
        by=[choices.by] if choices.by else [],
        ages=choices.ages or None,
        title=choices.title.strip() or None,
        on_progress=tell,
        compute=SERIAL,
        **reading,
    )
    listed = made.tables["deaths"]
    rows = len(listed) + len(made.tables["left_out"])
    pieces = read_chunks(export, deaths.PIECE, for_report=True, **options_for(model, reading))
    with closing(pieces):
        deaths.write_deaths(folder, listed, _counting(pieces, partial(tell, "Listing"), rows))
    results = Results(
        folder=folder.name,
        choices=choices,
        model=model.fingerprint,
        about=made.about,
        highlights=made.highlights,
        leading=_leading(made.tables["leading_causes"]),
        deaths=len(listed),
    )
    return StepOutcome({"checked": checked, "results": results})


def _counting(
    pieces: Iterator[Records], tell: Callable[[int, int], None], total: int
) -> Iterator[Records]:
    done = 0
    for records in pieces:
        tell(done, total)
        yield records
        done += len(records)


def _leading(table: pd.DataFrame) -> list[LeadingCause]:
    overall = table[table["by"] == "all"]
    overall = overall.assign(unchecked=overall["basis"] == KNOWLEDGE)
    return [LeadingCause.model_validate(row) for row in overall.to_dict("records")]


def make_review(design: Design, reviewers: Sequence[str], task: StepInput) -> StepOutcome:
    """A study of the deaths as they were read and scored for the report."""
    assert task.run.results
    choices = task.run.results.choices
    progress.note(task.folder.progress, "Choosing")
    # One that is here was cut off before anybody had a link to it.
    for unused in task.folder.path.glob(f"{task.folder.study.name}*"):
        unused.unlink()
    with Store(task.folder.study) as store:
        tokens = create_study(
            store,
            load_with(task.model, choices),
            task.folder.export,
            replace(design, title=choices.title.strip() or design.title),
            reviewers,
            SERIAL,
            **choices.as_options(task.folder.path),
        )
    return StepOutcome({"review_port": 0}, tokens=tokens)
