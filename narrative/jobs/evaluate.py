"""Measure models that exist already on deaths whose causes are known."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from narrative.jobs.reading import options_for
from narrative.jobs.validate import write_results
from narrative.model.loading import EXPERT, WHO, load
from narrative.model.model import Model
from narrative.model.routing import ALL
from narrative.records.reader import read
from narrative.records.records import Records
from narrative.records.writing import write_table
from narrative.reports.validation import evaluation_report
from narrative.runtime.destinations import OutputFolder, check_not_input
from narrative.runtime.errors import InputError, listing, option
from narrative.validation.comparison import AGELESS, ModelComparison, compare
from narrative.validation.protocols import usable
from narrative.validation.summary import nested, one_table, pool

log = logging.getLogger(__name__)

ModelChoice = Model | str | Path


def evaluate(
    data: Records | pd.DataFrame | str | Path,
    out: str | Path,
    models: ModelChoice | Sequence[ModelChoice] = (WHO,),
    seed: int = 0,
    hiv: str | None = None,
    malaria: str | None = None,
    prevalence: Mapping[str, str] | None = None,
    probbase: str | Path | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Measure models side by side on labelled deaths, and return what metrics.json holds.

    Nothing is trained. A model that cannot read the deaths is reported, and the rest go on.

    Args:
        data: `Records`, a DataFrame, or a file or folder. Its causes may be WHO's, PHMRC's or
            InterVA's names, WHO or ICD codes, or names of your own.
        out: A folder for metrics.json, the tables and report.html.
        models: Built-in names, model folders, or models from `narrative.load`.
        seed: For the intervals.
        hiv, malaria, prevalence, probbase: As for `narrative.load`. Each goes to those of the
            models that take it and are not yet loaded.
        **reading: The options of `narrative.read`.

    Example:
        >>> narrative.evaluate("who2016.csv", "check", ["who", "interva5"], join="causes.csv")
    """
    choices = [models] if isinstance(models, Model | str | Path) else list(dict.fromkeys(models))
    if not choices:
        raise InputError(f"Give at least one model with {option('models')}.")
    check_not_input(Path(out), [data, *choices])
    output = OutputFolder(Path(out), "evaluation")
    given = {"hiv": hiv, "malaria": malaria, "prevalence": prevalence, "probbase": probbase}
    loaded = _load_all(choices, {name: value for name, value in given.items() if value})
    if not isinstance(data, Records):
        data = read(data, **_options_for_all(list(loaded.values()), reading))
    deaths = usable(data)
    comparison = compare(loaded, deaths, seed)
    _check_matches(comparison)
    for name, reason in comparison.refusals.items():
        log.warning("%s was not measured. %s", name, reason)

    pooled = pool(comparison.results)
    tables = {module: classes.table() for module, classes in comparison.classes.items()}
    with output.draft() as draft:
        write_results(pooled, evaluation_report(pooled, comparison, len(deaths), seed), draft)
        write_table(one_table(tables), draft / "classes.csv")
    return nested(pooled)


def _load_all(choices: Sequence[ModelChoice], given: Mapping[str, Any]) -> dict[str, Model]:
    """The models under distinct names."""
    takers = [_options_taken_by(choice) for choice in choices]
    if unused := set(given).difference(*takers):
        raise InputError(f"None of these models takes {option(min(unused))}. Leave it out.")
    models: dict[str, Model] = {}
    for number, (choice, taken) in enumerate(zip(choices, takers, strict=True), start=1):
        options = {name: value for name, value in given.items() if name in taken}
        model = choice if isinstance(choice, Model) else load(choice, **options)
        name = model.name or model.method
        models[f"{name} ({number})" if name in models else name] = model
    return models


def _options_taken_by(choice: ModelChoice) -> set[str]:
    if isinstance(choice, Model):
        return set()
    if choice == "insilicova":  # it estimates prevalence from the deaths
        return {"probbase"}
    if choice in EXPERT:
        return {"hiv", "malaria", "probbase"}
    return {"hiv", "malaria", "prevalence"}


def _options_for_all(models: Sequence[Model], reading: Mapping[str, Any]) -> dict[str, Any]:
    """The options of `read`, with the columns that any model knows as numbers or categories."""
    wanted = [options_for(model, {}) for model in models]
    known = {
        kind: [column for options in wanted for column in options[kind]]
        for kind in ("numbers", "categories")
    }
    return {**known, **reading}


def _check_matches(comparison: ModelComparison) -> None:
    """Name the labels that match no model's cause, and stop if that is all of them."""
    labels, matched = set[str](), set[str]()
    for classes in comparison.classes.values():
        unmatched = classes.unmatched()
        labels |= set(classes.deaths)
        matched |= {
            label
            for label in classes.deaths
            if len(unmatched.get(label, ())) < len(classes.of_cause)
        }
    strangers, hint = listing(sorted(labels - matched)), ""
    if {ALL, AGELESS}.intersection(comparison.classes):
        hint = f" A death without an age can get only an adult's causes: see {option('age')}."
    if not matched:
        raise InputError(
            f"No label matches a cause of these models: {strangers}. Check {option('label')}, or "
            f"give the causes as WHO's names or as ICD codes.{hint}"
        )
    if strangers:
        log.warning(
            "These labels match no model's cause, and count as misses: %s.%s", strangers, hint
        )
