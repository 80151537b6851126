"""From an export to what a ministry publishes: a page, a workbook and their tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from narrative.fractions.age_bands import parse_bands
from narrative.fractions.grouping import columns_to_keep
from narrative.fractions.population import Population
from narrative.jobs.csmf import labelled_sample, population_of, streamed
from narrative.jobs.reading import options_for
from narrative.model.model import Model
from narrative.quality.interviews import InterviewLog
from narrative.records.names import key
from narrative.records.plan import several
from narrative.records.reader import count_rows
from narrative.records.records import Records
from narrative.records.repeats import Marked
from narrative.records.writing import write_tables
from narrative.reports.mortality import about, deaths
from narrative.reports.mortality.contents import gather
from narrative.reports.mortality.highlights import highlights
from narrative.reports.mortality.page import page
from narrative.reports.mortality.tables import CAUSE_COLUMNS, tables
from narrative.reports.mortality.workbook import write_workbook
from narrative.runtime.destinations import OutputFolder, check_not_input
from narrative.runtime.errors import InputError, option
from narrative.runtime.parallel import SERIAL, Compute

PAGE, WORKBOOK = "report.html", "report.xlsx"
TITLE = "Causes of death from verbal autopsy"
_IN_EVERY_REPORT = ("age", "sex", "year", "area", "interviewer")
_ROWS_AT_ONCE = 20_000

Data: TypeAlias = Records | pd.DataFrame | str | Path
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """What `report` wrote."""

    about: dict[str, str]  # the source, period and model
    highlights: list[str]  # what stands out, in sentences
    tables: dict[str, pd.DataFrame]  # each under the name of its CSV file, without ".csv"


def report(
    model: Model,
    data: Data,
    out: str | Path,
    by: Sequence[str] = (),
    ages: str | Sequence[int | str] | None = None,
    title: str | None = None,
    labelled: Records | str | Path | None = None,
    estimator: str | None = None,
    seed: int = 0,
    on_progress: Progress | None = None,
    compute: Compute | None = None,
    **reading: Any,
) -> Report:
    """Write a population's causes of death, and the quality of its interviews, for publishing.

    Args:
        model: From `narrative.load`.
        data: A file or folder of any size, a DataFrame, or `Records`.
        out: A folder for report.html, report.xlsx and a CSV file of each table.
        by: Columns to group by, besides age, sex, year and area.
        ages: The bands: "standard" (the default), "broad", "five-year", or the age at which each
            starts, as in [0, "28d", 1, 5, 15, 60].
        title: The heading of the page and the workbook.
        labelled, estimator, seed: As for `narrative.csmf`, whose figures the report's are.
        compute: Where to score. By default in this process, since workers double the memory.
        on_progress: Called with a stage ("Scoring", "Estimating" or "Writing"), how much of it is
            done, and its total. If it raises, the work stops and `out` stays as it was.
        **reading: The options of `narrative.read`, such as `site` for the column of areas and
            `interviewer` for that of interviewers.

    Example:
        >>> made = narrative.report(narrative.load(), "export.csv", "report", by=["round"])
        >>> made.tables["causes"].head()
    """
    by, bands, tell = _grouping_columns(by), parse_bands(ages or "standard"), on_progress or _silent
    check_not_input(Path(out), [data, labelled, *several(reading.get("join"))])
    output = OutputFolder(Path(out), "report")
    if compute in (None, Compute()):
        compute = SERIAL
    population, log = _score(model, data, by, labelled, estimator, compute, tell, reading)
    contents = gather(
        population, log.table(), bands, by, seed, lambda *done: tell("Estimating", *done)
    )

    title, sentences = title or TITLE, highlights(contents)
    facts = about.about(contents, _name_of(data), log.layout)
    words = {"Title": title, **facts, "What stands out": " ".join(sentences)}
    made = Report(facts, sentences, tables(contents, words | about.notes(contents)))
    with output.draft() as draft:
        (draft / PAGE).write_text(page(contents, title, facts, sentences), "utf-8")
        for name, table in made.tables.items():
            starts = range(0, max(len(table), 1), _ROWS_AT_ONCE)
            pieces = (table[start : start + _ROWS_AT_ONCE] for start in starts)
            write_tables(pieces, draft / f"{name}.csv")
        write_workbook(
            draft / WORKBOOK,
            contents,
            title,
            facts,
            sentences,
            lambda *done: tell("Writing", *done),
        )
    return made


def _silent(stage: str, done: int, total: int) -> None:
    """Nobody follows the progress."""


def _grouping_columns(by: Sequence[str]) -> list[str]:
    names = ["age" if key(name) == "age_band" else name for name in several(by)]
    names = [key(name) if key(name) in _IN_EVERY_REPORT else name for name in names]
    taken = {*deaths.COLUMNS, *CAUSE_COLUMNS, "broad_age", "five_year_age"}
    if clashes := [name for name in names if name in taken and name not in _IN_EVERY_REPORT]:
        raise InputError(
            f"The report has its own column '{clashes[0]}'. Rename yours to use {option('by')}."
        )
    return list(dict.fromkeys(names))


def _score(
    model: Model,
    data: Data,
    by: Sequence[str],
    labelled: Records | str | Path | None,
    estimator: str | None,
    compute: Compute | None,
    tell: Progress,
    reading: dict[str, Any],
) -> tuple[Population, InterviewLog]:
    """Read the source once, for the causes and for the quality of the interviews alike."""
    reading = options_for(model, reading)
    sample = None
    if labelled is not None:
        sample = labelled_sample(model, labelled, reading | {"interviewer": None})
        reading |= {"label": None}  # it names the sample's column
    added = columns_to_keep([name for name in by if name not in _IN_EVERY_REPORT])
    reading |= {"keep": ["year", *added], "for_report": True}
    log = InterviewLog()
    total = len(data) if isinstance(data, Records) else count_rows(data, **reading)

    def watch(marked: Marked) -> None:
        tell("Scoring", len(log), max(total, len(log) + len(marked.records)))
        log.add(marked)

    chunks = streamed(model, data, reading, watch)
    population = population_of(model, chunks, estimator, sample, compute)
    pa.default_memory_pool().release_unused()  # the reader's buffers
    tell("Scoring", len(log), len(log))
    return population, log


def _name_of(data: Data) -> str:
    """Never the whole path, which may name the user."""
    return Path(data).resolve().name if isinstance(data, str | Path) else "A table in Python"
