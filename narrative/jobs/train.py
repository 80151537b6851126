"""Train a model, save it with its card and log the run."""

import logging
from contextlib import nullcontext
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

from narrative.ensemble.training import fit_model
from narrative.jobs.tracking import log_training, out_of_fold_scores
from narrative.learners.registry import is_published
from narrative.learners.settings import Config, Settings, load_settings
from narrative.model.loading import load
from narrative.model.model import Model, as_records
from narrative.model.selection import is_labelled
from narrative.records.reader import read
from narrative.records.records import Records
from narrative.records.repeats import without_repeats
from narrative.runtime.destinations import OutputFolder, check_not_input
from narrative.runtime.outputs import resumable
from narrative.runtime.parallel import SERIAL, Compute

log = logging.getLogger(__name__)

FEW_DEATHS = 1000  # below this, starting workers takes longer than they save
_LIBRARIES = ("narrative-va", "numpy", "scikit-learn", "simplemma", "torch")


def train(
    data: Records | str | Path,
    out: str | Path | None = None,
    method: str = "ensemble",
    config: Config = "default",
    seed: int | None = None,
    compute: Compute | None = None,
    source: Model | str | Path | None = None,
    **reading: Any,
) -> Model:
    """Train a model on the deaths that have a known cause.

    Args:
        data: `Records`, a DataFrame, or a file or folder.
        out: A folder to save the model in. The run is then logged, and resumes if interrupted.
        method: "ensemble", one of its learners, or a published method such as "tariff".
        config: A preset's name, a YAML file or a dictionary of settings.
        seed: By default that of `config`.
        compute: Where the folds are fitted. The model does not depend on it.
        source: A model, its folder or a built-in name, to adapt to these deaths.
        **reading: The options of `narrative.read`, for a file.

    Example:
        >>> narrative.train("labelled.csv", "model", config="quick").predict(["She drowned."])
    """
    settings, folder = load_settings(config, seed), Path(out) if out else None
    if folder:
        check_not_input(folder, [source])
        OutputFolder(folder, "model")  # refused now, not after the training
    earlier = source if source is None or isinstance(source, Model) else load(source)
    records = read(data, **reading) if isinstance(data, str | Path) else as_records(data)
    labelled = is_labelled(records)
    unused = (~labelled).sum()
    if 0 < unused < len(records):
        log.warning(
            "Left out %d of %d deaths, which lack a cause or consent.", unused, len(records)
        )
    # The others still show which modules of an earlier model are needed.
    records = Records.concat([without_repeats(records.take(labelled)), records.take(~labelled)])
    facts: dict[str, Any] = {
        "data_hash": records.digest(),
        "versions": {library: version(library) for library in _LIBRARIES},
    }
    stamp = sha256(repr([facts, method, settings, earlier and earlier.fingerprint]).encode())
    compute = compute or Compute()
    if compute == Compute() and (len(records) < FEW_DEATHS or is_published(method)):
        compute = SERIAL
    with resumable(folder, stamp.hexdigest()) if folder else nullcontext() as work:
        model = fit_model(records, method, settings, compute, work, earlier)
        model.facts |= facts | _scores(model, settings)
        if earlier:
            model.facts["credit"] = (
                f"Adapted from an earlier model. {earlier.facts.get('credit', '')}"
            )
        if folder:
            model.save(folder)
    for module, scores in model.facts.get("scores", {}).items():
        log.info("Out-of-fold accuracy (%s deaths): %.3f.", module, scores["accuracy"])
    if folder:
        log_training(model, settings, folder, records, data)
    return model


def _scores(model: Model, settings: Settings) -> dict[str, Any]:
    scores = {
        module: out_of_fold_scores(
            history.labels, history.out_of_fold["ensemble"], model.submodels[module].training_mix
        )
        for module, history in model.history.items()
        if history.out_of_fold
    }
    how_measured = (
        f"From {settings.folds}-fold out-of-fold predictions on the training deaths. The "
        "meta-learner was fitted on these, so they run a little high; `narrative validate` gives "
        "independent figures. ccc is the mean chance-corrected concordance under a uniform prior."
    )
    return {"scores": scores, "scores_method": how_measured} if scores else {}
