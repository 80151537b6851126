"""Train a model, save it and log the run."""

import logging
from contextlib import nullcontext
from hashlib import sha256
from pathlib import Path

from narrative.ensemble.model import Model
from narrative.ensemble.training import fit_model
from narrative.jobs.tracking import log_training
from narrative.records.reader import read
from narrative.records.records import Records
from narrative.runtime.outputs import check_replaceable, resumable
from narrative.runtime.parallel import Compute
from narrative.runtime.settings import Config, load_settings

log = logging.getLogger(__name__)


def train(
    data: Records | str | Path,
    out: str | Path | None = None,
    method: str = "ensemble",
    config: Config = "default",
    seed: int | None = None,
    compute: Compute | None = None,
) -> Model:
    settings = load_settings(config, seed)
    records = data if isinstance(data, Records) else read(data)
    folder = Path(out) if out else None
    if folder:
        check_replaceable(folder)
    stamp = sha256(f"{records.digest()}{method}{settings!r}".encode()).hexdigest()
    with resumable(folder, stamp) if folder else nullcontext() as work:
        model = fit_model(records, method, settings, compute or Compute(), work)
        if folder:
            model.save(folder)
    if folder:
        log_training(model, folder, records)
    return model
