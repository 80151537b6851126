"""Measure methods on labelled deaths that they were not trained on."""

import json
from collections.abc import Sequence
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from narrative.jobs.tracking import log_validation
from narrative.learners.settings import Config, Settings, load_settings
from narrative.records.reader import read
from narrative.records.records import Records
from narrative.records.writing import write_table
from narrative.reports.validation import validation_report
from narrative.runtime.destinations import OutputFolder
from narrative.runtime.outputs import resumable
from narrative.runtime.parallel import Compute
from narrative.validation.protocols import usable
from narrative.validation.runner import make_plan, run_plan
from narrative.validation.summary import MethodResults, nested, paired_differences, pool


def fingerprint(records: Records, settings: Settings, *more: object) -> str:
    """A hash of all that decides a result, so that only the same work is resumed."""
    decisive = (version("narrative-va"), records.digest(), settings.model_dump_json(), *more)
    return sha256(repr(decisive).encode()).hexdigest()


def validate(
    data: Records | pd.DataFrame | str | Path,
    out: str | Path,
    methods: str | Sequence[str] = ("ensemble",),
    config: Config = "default",
    protocol: str = "dirichlet",
    splits: int | None = None,
    draws: int | None = None,
    seed: int | None = None,
    compute: Compute | None = None,
    train_size: int | None = None,
    test_size: int | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Train methods on some labelled deaths and score them on the rest. Return metrics.json.

    After an interruption, the same call goes on from the last finished split.

    Args:
        data: `Records`, a DataFrame, or a file or folder, with known causes.
        out: A folder for metrics.json, the tables and report.html.
        methods: "ensemble", one of its learners, or a published method such as "tariff".
        config: A preset's name, a YAML file or a dictionary of settings.
        protocol: "dirichlet" resamples a random quarter to many mixes of causes, and "holdout"
            leaves it as it is. "site-mix" and "site" do the same with each site in turn.
        splits: How many random splits: by default 500 if every method is quick to fit, else 5.
        draws: How many mixes of causes for each split or site.
        seed: For the fits, the splits and the draws. By default that of `config`.
        compute: Where the fits run. The results do not depend on it.
        train_size, test_size: Deaths of each module. Give one, and the other is the rest.
        **reading: The options of `narrative.read`.

    Example:
        >>> narrative.validate("deaths.csv", "check", ["tariff"], splits=20)["tariff"]["ccc"]
    """
    out, settings = Path(out), load_settings(config, seed)
    names = [methods] if isinstance(methods, str) else methods
    plan = make_plan(names, protocol, splits, draws, train_size, test_size)
    output = OutputFolder(out, "validation")
    records = usable(data if isinstance(data, Records) else read(data, **reading), protocol)
    with resumable(out, fingerprint(records, settings, plan)) as work:
        pooled = pool(run_plan(records, plan, settings, compute or Compute(), work))
        page = validation_report(pooled, plan, len(records), settings.seed)
        with output.draft() as draft:
            write_results(pooled, page, draft)
    log_validation(pooled, plan, settings, records, out, data)
    return nested(pooled)


def write_results(pooled: list[MethodResults], page: str, folder: Path) -> None:
    """The files that `validate` and `evaluate` both give."""
    (folder / "metrics.json").write_text(json.dumps(nested(pooled), indent=2) + "\n", "utf-8")
    write_table(pd.concat(results.split_table for results in pooled), folder / "splits.csv")
    write_table(pd.concat(results.cause_table for results in pooled), folder / "causes.csv")
    write_table(paired_differences(pooled), folder / "differences.csv")
    (folder / "report.html").write_text(page, "utf-8")
