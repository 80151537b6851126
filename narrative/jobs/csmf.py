"""Cause fractions of a population, as a table and a report."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narrative.causes.matching import cause_holding, describe_all, find_cause
from narrative.fractions.estimators import DEFAULT, estimator_named
from narrative.fractions.grouping import columns_to_keep, group_columns, number_groups
from narrative.fractions.population import Population, read_population
from narrative.jobs.reading import chunks_for, mention_unused_answers, options_for
from narrative.model.model import Model
from narrative.model.selection import is_labelled
from narrative.records.names import key
from narrative.records.reader import count_rows, headings, read, read_table
from narrative.records.records import Records
from narrative.records.repeats import Watcher, drop_repeats, without_repeats
from narrative.records.writing import write_table
from narrative.runtime.destinations import OutputFolder
from narrative.runtime.errors import InputError, listing, option
from narrative.runtime.parallel import Compute
from narrative.runtime.progress import progress

log = logging.getLogger(__name__)

RANDOM_SAMPLE = "random_sample"
DEATHS_AT_ONCE = 4000  # fewer than `predict` takes, to leave memory for what is kept of each death
Data = Records | str | Path


def csmf(
    model: Model,
    data: Data,
    out: str | Path | None = None,
    by: Sequence[str] = (),
    labelled: Data | None = None,
    groups: Mapping[str, str] | str | Path | None = None,
    seed: int = 0,
    estimator: str | None = None,
    compute: Compute | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """Cause fractions with 95% intervals: the columns cause, fraction, lower, upper and deaths.

    Args:
        model: From `narrative.load`, which also takes what is known of a cause's prevalence.
        data: `Records`, or a file or folder of any size.
        out: A folder for csmf.csv and report.html.
        by: Columns that split the deaths into groups, such as "sex", "age", "site" and "year".
        labelled: A random sample of the same population with known causes, to calibrate on.
        groups: Pools causes: "broad", a mapping, or a table with the columns cause and group.
        seed: For the intervals.
        estimator: "adaptive" (the default), "counting", "averaging" or "em". A published method,
            such as InterVA, has its own.
        compute: Where the deaths are scored. By default, a large file uses every core.
        **reading: The options of `narrative.read`.

    Example:
        >>> narrative.csmf(narrative.load(malaria="none"), "deaths.csv", by=["sex"])
    """
    by = list(dict.fromkeys([by] if isinstance(by, str) else by))
    output = OutputFolder(Path(out), "cause fractions") if out else None
    reading = options_for(model, reading)
    sample = None if labelled is None else labelled_sample(model, labelled, reading)
    pools = cause_groups(groups, [*model.causes, *(sample.causes if sample else ())])
    if sample:
        reading |= {"label": None}  # it names the sample's column
    reading |= {"keep": columns_to_keep(by)}
    population = population_of(model, streamed(model, data, reading), estimator, sample, compute)

    overall = by_group = population.tally(seed=seed)
    if not overall.read.any():
        raise InputError(
            f"The model can code none of these deaths ({listing(sorted(set(population.statuses)))})"
            ", so its fractions would only repeat its training data. Run `narrative check` with "
            "this model to see why."
        )
    numbers, labels = number_groups(group_columns(population.records, by))
    if by:
        by_group = population.tally(numbers, seed)
    table = by_group.pooled(pools).table(labels)
    if output:
        from narrative.reports.fractions import fractions_report

        page = fractions_report(population, overall, by_group, labels, pools)
        with output.draft() as draft:
            write_table(table, draft / "csmf.csv")
            if by:
                write_table(overall.pooled(pools).of_group(), draft / "overall.csv")
            (draft / "report.html").write_text(page, "utf-8")
    return table


def streamed(
    model: Model, data: Data, reading: dict[str, Any], watch: Watcher | None = None
) -> Iterator[Records]:
    """The deaths in chunks, without repeats, and with a progress bar."""
    total = len(data) if isinstance(data, Records) else count_rows(data, **reading)
    with progress(None, "Scoring", total) as bar:
        chunks = chunks_for(model, data, reading, DEATHS_AT_ONCE)
        for number, chunk in enumerate(drop_repeats(chunks, watch)):
            if number == 0:
                mention_unused_answers(model, chunk)
            yield chunk
            bar.update(len(chunk))


def population_of(
    model: Model,
    chunks: Iterator[Records],
    estimator: str | None,
    sample: Records | None,
    compute: Compute | None,
) -> Population:
    """`read_population`, with the user's choices checked."""
    chosen = estimator_named(estimator or DEFAULT)
    if estimator and _has_own_fractions(model):
        raise InputError(
            f"The {model.method} method has fractions of its own. Leave out {option('estimator')}."
        )
    population = read_population(model, chunks, chosen, sample, compute or Compute())
    if not len(population):
        raise InputError("No death can be used. Run `narrative check` on the file to see why.")
    return population


def _has_own_fractions(model: Model) -> bool:
    return any(submodel.estimator for submodel in model.submodels.values())


def labelled_sample(model: Model, labelled: Data, reading: dict[str, Any]) -> Records:
    """The labelled deaths that may calibrate, with their causes spelt as the model's."""
    if _has_own_fractions(model):
        raise InputError(
            f"The {model.method} method cannot be calibrated. Leave out {option('labelled')}."
        )
    if not isinstance(labelled, Records):
        labelled = read(labelled, **_sample_options(list(map(key, headings(labelled))), reading))
    usable = is_labelled(labelled)
    if RANDOM_SAMPLE in labelled.extra:  # the other reviewed deaths were chosen for being hard
        usable &= (
            labelled.extra[RANDOM_SAMPLE].str.casefold().isin(["yes", "y", "true", "1"]).to_numpy()
        )
    if not usable.any():
        raise InputError(
            "The labelled file has no death with a cause to calibrate on. It needs a cause "
            "column; a review export needs finished deaths with random_sample = yes."
        )
    sample = without_repeats(labelled.take(usable))
    found = {name: find_cause(name, model.cause_facts.values()) for name in set(sample.causes)}
    causes = np.array([found[name] or name for name in sample.causes], dtype=object)
    lists = [submodel.cause_facts for submodel in model.submodels.values()]
    new = [
        name
        for name in sorted(set(causes))
        if not any(cause_holding(name, listed) for listed in lists)
    ]
    if new:
        if len(new) == len(set(causes)):
            raise InputError(
                f"The model has none of the labelled causes ({listing(new, 5)}). Rename them as "
                f"the model's, or train a model on them with this one as {option('source')}."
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


def cause_groups(
    groups: Mapping[str, str] | str | Path | None, causes: Sequence[str]
) -> dict[str, str]:
    """The name under which each cause is pooled. `groups` is as for `csmf`."""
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
