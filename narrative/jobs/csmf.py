"""Cause fractions of a population, as a table and a report."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narrative.causes.matching import describe_all
from narrative.fractions.population import count_deaths
from narrative.fractions.table import (
    DEMOGRAPHIC,
    column_key,
    columns_to_keep,
    fraction_table,
    group_columns,
    number_groups,
)
from narrative.jobs.reading import mention_unused_answers, options_for
from narrative.learners.contracts import CODED
from narrative.model.model import Model
from narrative.model.selection import is_labelled
from narrative.records.names import key
from narrative.records.reader import headings, read, read_table
from narrative.records.records import Records
from narrative.records.repeats import without_repeats
from narrative.records.writing import write_table
from narrative.runtime.destinations import OutputFolder
from narrative.runtime.errors import InputError, listing

log = logging.getLogger(__name__)

RANDOM_SAMPLE = "random_sample"


def csmf(
    model: Model,
    data: Records | str | Path,
    out: str | Path | None = None,
    by: Sequence[str] = (),
    labelled: Records | str | Path | None = None,
    groups: Mapping[str, str] | str | Path | None = None,
    seed: int = 0,
    **reading: Any,
) -> pd.DataFrame:
    """Fractions with 95% intervals, for each group that `by` makes. `out` is a folder for a report.

    `labelled` is a random sample of the same population with known causes. `groups` pools causes:
    "broad", a table with the columns cause and group, or a mapping.
    """
    by = list(dict.fromkeys([by] if isinstance(by, str) else by))
    output = OutputFolder(Path(out), "cause fractions") if out else None
    reading = options_for(model, reading)
    own = reading if labelled is None else reading | {"label": None}  # it names the sample's column
    every = data if isinstance(data, Records) else read(data, keep=columns_to_keep(by), **own)
    every = without_repeats(every)
    mention_unused_answers(model, every)
    records = every.take(every.statuses == "")
    if not len(records):
        raise InputError("No death can be used. Run `narrative check` on the file to see why.")
    sample = None if labelled is None else _sample(model, labelled, reading)
    merged = _cause_groups(groups, [*model.causes, *(sample.causes if sample else ())])
    columns = group_columns(records, by)
    numbers, values = number_groups(columns)
    # The model already allows for sex and age, so they cannot have a mix of their own.
    strata, places = number_groups(columns[[n for n in by if column_key(n) not in DEMOGRAPHIC]])
    population = count_deaths(model, records, numbers, strata, sample, seed)
    if model.scores_deaths and not sample and not (population.statuses == CODED).any():
        reasons = listing(sorted(set(population.statuses)))
        raise InputError(
            f"The model can code none of these deaths ({reasons}), so its fractions would only "
            "repeat its training data. Run `narrative check` with this model to see why."
        )
    overall = fraction_table(population, None, merged)
    table = fraction_table(population, values, merged) if by else overall
    if output:
        from narrative.reports.fractions import fractions_report

        statuses = np.concatenate([population.statuses, every.statuses[every.statuses != ""]])
        page = fractions_report(
            model, population, statuses, overall, table, places, len(sample or ())
        )
        with output.draft() as draft:
            write_table(table, draft / "csmf.csv")
            if by:
                write_table(overall, draft / "overall.csv")
            (draft / "report.html").write_text(page, "utf-8")
    return table


def _sample(model: Model, labelled: Records | str | Path, reading: dict[str, Any]) -> Records:
    """The labelled deaths that may calibrate, with their causes spelt as the model's."""
    if any(submodel.estimator for submodel in model.submodels.values()):
        raise InputError(f"--labelled calibrates an ensemble, not {model.method}. Leave it out.")
    if not isinstance(labelled, Records):
        labelled = read(labelled, **_sample_options(list(map(key, headings(labelled))), reading))
    usable = is_labelled(labelled)
    if RANDOM_SAMPLE in labelled.extra:  # the other reviewed deaths were chosen for being hard
        usable &= (
            labelled.extra[RANDOM_SAMPLE].str.casefold().isin(["yes", "y", "true", "1"]).to_numpy()
        )
    if not usable.any():
        raise InputError(
            "The --labelled file has no death with a cause to calibrate on. It needs a cause "
            "column; a review export needs finished deaths with random_sample = yes."
        )
    sample = without_repeats(labelled.take(usable))
    spelling = {cause.casefold(): cause for cause in model.causes}
    causes = np.array([spelling.get(cause.casefold(), cause) for cause in sample.causes], object)
    if new := sorted(set(causes).difference(model.causes)):
        if len(new) == len(set(causes)):
            raise InputError(
                f"The model has none of the labelled causes ({listing(new, 5)}). Rename them as "
                "the model's, or adapt the model to them with `narrative train --from`."
            )
        log.warning(
            "Only the labelled deaths tell of causes that the model lacks: %s.", listing(new)
        )
    log.info("Calibrating on %d labelled deaths.", len(sample))
    return replace(sample, causes=causes)


def _sample_options(columns: list[str], reading: dict[str, Any]) -> dict[str, Any]:
    """The options given for the deaths, as far as they fit the labelled file's columns."""
    if RANDOM_SAMPLE in columns:  # a review export has its own layout, whatever it came from
        kept = {name: reading[name] for name in ("numbers", "categories")}
        return {**kept, "keep": [RANDOM_SAMPLE], "module": reading.get("module")}
    # Where the file has the usual column in place of the one that was named, that one is meant.
    usual = {"id": "id", "text": "narrative", "label": "cause", "sex": "sex", "age": "age"}
    return {
        option: value
        for option, value in reading.items()
        if not (value and usual.get(option) in columns and key(value) not in columns)
    }


def _cause_groups(
    groups: Mapping[str, str] | str | Path | None, causes: Sequence[str]
) -> dict[str, str]:
    if groups is None:
        return {}
    if isinstance(groups, str) and groups.casefold() == "broad":
        pairs = [(cause.name, cause.group) for cause in describe_all(dict.fromkeys(causes))]
    elif isinstance(groups, Mapping):
        pairs = list(groups.items())
    else:
        table = read_table(groups, ("cause", "group"))
        if not {"cause", "group"} <= set(table):
            raise InputError(
                f"{groups} needs the columns cause and group. It has {listing(table)}."
            )
        pairs = list(zip(table["cause"], table["group"], strict=True))
    given: dict[str, str] = {}
    for cause, group in pairs:
        if group and given.setdefault(cause.casefold(), group) != group:
            raise InputError(f"The cause '{cause}' is in two groups. Keep one.")
    if lacking := [cause for cause in dict.fromkeys(causes) if cause.casefold() not in given]:
        log.warning("These causes have no group, and stand alone: %s.", listing(lacking))
    return {cause: given.get(cause.casefold(), cause) for cause in causes}
