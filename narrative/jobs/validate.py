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
from narrative.validation.summary import nested, paired_differences, pool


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
    """Write metrics.json, tables and report.html to `out`, and return what metrics.json holds.

    After an interruption, the same call goes on from the last finished split. Further keyword
    arguments are those of `read`.
    """
    out, settings = Path(out), load_settings(config, seed)
    names = [methods] if isinstance(methods, str) else methods
    plan = make_plan(names, protocol, splits, draws, train_size, test_size)
    output = OutputFolder(out, "validation")
    records = usable(data if isinstance(data, Records) else read(data, **reading), protocol)
    with resumable(out, fingerprint(records, settings, plan)) as work:
        pooled = pool(run_plan(records, plan, settings, compute or Compute(), work))
        summary, differences = nested(pooled), paired_differences(pooled)
        with output.draft() as draft:
            (draft / "metrics.json").write_text(json.dumps(summary, indent=2) + "\n", "utf-8")
            write_table(pd.concat(each.split_table for each in pooled), draft / "splits.csv")
            write_table(pd.concat(each.cause_table for each in pooled), draft / "causes.csv")
            write_table(differences, draft / "differences.csv")
            page = validation_report(pooled, differences, plan, len(records), settings.seed)
            (draft / "report.html").write_text(page, "utf-8")
    log_validation(pooled, plan, settings, records, out, data)
    return summary
