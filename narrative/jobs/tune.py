"""Search for better network settings, and write them as a config file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from narrative.ensemble.training import fit_model
from narrative.jobs.tracking import log_inputs, run_name
from narrative.jobs.validate import fingerprint
from narrative.learners.settings import Config, Settings, load_settings
from narrative.records.reader import read
from narrative.records.records import Records
from narrative.runtime.destinations import OutputFile, check_not_input
from narrative.runtime.errors import InputError, listing, option
from narrative.runtime.outputs import resumable
from narrative.runtime.parallel import Compute
from narrative.runtime.tracking import forgiving, start_run, tracking_is_on
from narrative.validation.evaluation import evaluate
from narrative.validation.protocols import splits, usable
from narrative.validation.runner import quiet_training
from narrative.validation.search import SearchTrial, search
from narrative.validation.summary import summarise

NETWORKS = ("cnn", "lstm", "dense")


@dataclass(frozen=True)
class Tuned:
    settings: Settings
    trials: list[SearchTrial]
    held_out: dict[str, Any]  # the networks' metrics with the "start" and the "tuned" settings


def tune(
    data: Records | pd.DataFrame | str | Path,
    out: str | Path,
    config: Config = "default",
    learners: Sequence[str] = (),
    trials: int = 20,
    seed: int | None = None,
    compute: Compute | None = None,
    **reading: Any,
) -> Tuned:
    """Search on three quarters of the deaths, and check the winner once on the rest.

    Args:
        data: `Records`, a DataFrame, or a file or folder, with narratives and known causes.
        out: The YAML file to write, which `train` takes as its `config`.
        config: The settings to start from.
        learners: The networks to tune: "cnn", "lstm" or "dense". By default those of `config`.
        trials: How many settings to try. The first is the start.
        seed: By default that of `config`.
        compute: Where the folds are fitted.
        **reading: The options of `narrative.read`.
    """
    out, start, compute = Path(out), load_settings(config, seed), compute or Compute()
    if out.suffix not in (".yaml", ".yml") or trials < 1:
        raise InputError(
            f"Give one trial or more, and a name that ends in .yaml for {option('out')}."
        )
    check_not_input(out, [config])
    output = OutputFile(out, "tuned settings")
    networks = [name for name in NETWORKS if name in (learners or start.learners)]
    if not networks or not set(learners) <= set(NETWORKS):
        raise InputError(
            f"Only networks are tuned. Name one with {option('learners')}: {listing(NETWORKS)}."
        )
    records = usable(data if isinstance(data, Records) else read(data, **reading))
    if not any(records.narratives):
        raise InputError(
            f"The networks read narratives, and there are none. Name them with {option('text')}."
        )
    (split,) = splits(records, "holdout", 1, start.seed)
    train, test = records.take(split.train), records.take(split.test)
    searched = start.changed(learners=networks)

    def score_held_out(trial: SearchTrial) -> dict[str, Any]:
        with quiet_training():
            model = fit_model(train, "ensemble", searched.changed(network=trial.network), compute)
        return summarise(evaluate(model, train, test, "holdout", learners=False))["ensemble"]

    with resumable(out, fingerprint(records, searched)) as work:
        finished = search(train, searched, trials, compute, work)
        best = min(finished, key=lambda trial: trial.loss)
        held_out = {"start": score_held_out(finished[0])}
        held_out["tuned"] = held_out["start"] if best is finished[0] else score_held_out(best)
        tuned = Tuned(start.changed(network=best.network), finished, held_out)
        values = tuned.settings.model_dump(mode="json", exclude_defaults=True)
        values["network"] = values.get("network", {}) | best.network
        with output.draft() as draft:
            draft.write_text(yaml.safe_dump(values, sort_keys=False), "utf-8")
    if tracking_is_on():
        with forgiving():
            _log(tuned, best, searched, records, data)
    return tuned


def _log(
    tuned: Tuned, best: SearchTrial, searched: Settings, records: Records, data: object
) -> None:
    with start_run(run_name("tune", records, data)) as run:
        log_inputs(run, searched, records, best=best.network, trials=len(tuned.trials))
        run.log_metrics({"log_loss": best.loss, "held_out": tuned.held_out})
        for number, trial in enumerate(tuned.trials, 1):
            with run.child(f"trial {number}") as child:
                child.log_params({"network": trial.network})
                child.log_metrics({"log_loss": trial.loss})
