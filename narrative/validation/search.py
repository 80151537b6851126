"""The search over the networks' settings. It is given training deaths and sees no others.

Trials are chosen by Optuna's tree-structured Parzen estimator (Bergstra and others, 2011).
"""

import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np
import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution

from narrative.ensemble.training import fit_model
from narrative.learners.networks.settings import NetworkSettings
from narrative.learners.settings import Settings
from narrative.records.records import Records
from narrative.runtime.outputs import whole_file
from narrative.runtime.parallel import Compute
from narrative.validation import metrics
from narrative.validation.runner import quiet_training

log = logging.getLogger(__name__)

_RANDOM_TRIALS = 6  # before the sampler starts to learn from results


@dataclass(frozen=True)
class SearchTrial:
    network: dict[str, Any]
    loss: float  # infinite when training diverged


def _space(start: NetworkSettings) -> dict[str, Any]:
    """The ranges searched, widened to hold the starting values."""
    rate, fields = start.learning_rate, NetworkSettings.model_fields
    return {
        "learning_rate": FloatDistribution(min(3e-4, rate), max(3e-2, rate), log=True),
        "batch_size": CategoricalDistribution(sorted({32, 64, 128, 256, start.batch_size})),
        "dropout": FloatDistribution(0, max(0.7, start.dropout)),
        "width": CategoricalDistribution(sorted({32, 64, 128, 256, start.width})),
        "optimiser": CategoricalDistribution(get_args(fields["optimiser"].annotation)),
        "initialisation": CategoricalDistribution(get_args(fields["initialisation"].annotation)),
    }


def out_of_fold_loss(records: Records, settings: Settings, compute: Compute) -> float:
    """The ensemble's log loss on deaths that its base learners were not fitted on."""
    with quiet_training():
        histories = fit_model(records, "ensemble", settings, compute).history.values()
    losses = [
        metrics.log_losses(history.labels, history.out_of_fold["ensemble"]) for history in histories
    ]
    return float(np.nan_to_num(np.concatenate(losses).mean(), nan=np.inf))


def search(
    records: Records, settings: Settings, trials: int, compute: Compute, work: Path
) -> list[SearchTrial]:
    """Run the trials; the first has the starting settings.

    Losses are kept in `work`. Replayed to the seeded sampler, they resume the very same search.
    """
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=settings.seed, n_startup_trials=_RANDOM_TRIALS)
    study, space = optuna.create_study(sampler=sampler), _space(settings.network)
    study.enqueue_trial({name: getattr(settings.network, name) for name in space})
    done = []
    for number in range(1, trials + 1):
        asked, file = study.ask(space), work / f"{number}.json"
        if not file.exists():
            loss = out_of_fold_loss(records, settings.changed(network=asked.params), compute)
            with whole_file(file) as draft:
                draft.write_text(json.dumps(loss), "utf-8")
        done.append(SearchTrial(asked.params, json.loads(file.read_text("utf-8"))))
        study.tell(asked, done[-1].loss)
        log.info("Trial %d of %d: log loss %.4f.", number, trials, done[-1].loss)
    return done
