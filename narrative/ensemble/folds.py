"""Fit each learner on each fold, then on all rows, keeping finished fits for a restart."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from narrative.ensemble.storage import array_bytes
from narrative.learners.base import Task
from narrative.learners.inputs import Inputs
from narrative.learners.registry import learner_class
from narrative.runtime.arrays import Arrays, Ints, nested, within
from narrative.runtime.outputs import whole_file
from narrative.runtime.parallel import Compute, run_tasks

FINAL = -1  # the fold number of a fit on every row


@dataclass(frozen=True)
class Material:
    """One module's training rows."""

    task: Task
    inputs: Inputs
    labels: Ints
    folds: Ints  # the fold that holds each row out


class Fit(NamedTuple):
    module: str
    learner: str
    fold: int
    epochs: int | None = None

    @property
    def name(self) -> str:
        return f"{self.module}-{self.learner}-{self.fold}"


def assign_folds(labels: Ints, count: int, seed: int) -> Ints:
    """Deal each cause's rows round the folds, however few it has."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    folds = np.empty(len(labels), dtype=np.int64)
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % count
    return folds


def _fit(materials: dict[str, Material], work: Path | None, fit: Fit) -> Arrays:
    """A fold gives its held-out votes; the final fit gives the learner's state."""
    material = materials[fit.module]
    checkpoint = work / f"{fit.name}.ckpt" if work else None
    task = replace(material.task, epochs=fit.epochs, checkpoint=checkpoint)
    learner = learner_class(fit.learner)(task)
    held = material.folds == fit.fold
    usable = material.inputs.answered if learner.reads_answers else np.ones_like(held)
    rows = np.flatnonzero(~held & usable)
    seed = material.task.settings.seed + 1000 * (fit.fold + 1)
    learner.fit(material.inputs.take(rows), material.labels[rows], seed)
    result = nested("curves", {name: np.array(curve) for name, curve in learner.curves.items()})
    if fit.fold == FINAL:
        return result | nested("state", learner.state)
    return result | {"votes": learner.predict_proba(material.inputs.take(np.flatnonzero(held)))}


def run_fits(
    materials: dict[str, Material], fits: list[Fit], compute: Compute, work: Path | None
) -> Iterator[tuple[Fit, Arrays]]:
    files = {fit: work / fit.name for fit in fits} if work else {}
    done = [fit for fit, file in files.items() if file.exists()]
    yield from ((fit, load_file(files[fit])) for fit in done)
    left = [fit for fit in fits if fit not in done]
    function = partial(
        _fit, materials, None if compute.cluster else work
    )  # a cluster lacks our disk
    results = run_tasks(function, left, compute, "Training", len(left))
    for fit, result in zip(left, results, strict=True):
        if work:
            with whole_file(files[fit]) as draft:
                draft.write_bytes(array_bytes(result))
            files[fit].with_suffix(".ckpt").unlink(missing_ok=True)
        yield fit, result


def final_epochs(results: list[Arrays]) -> int | None:
    """For a learner that stops early: epochs on all rows that match the folds' best in steps.

    As many epochs would make it surer than the folds were, and spoil the stack's calibration.
    """
    losses = [within("curves", result).get("validation_loss") for result in results]
    best = [1 + int(np.argmin(loss)) for loss in losses if loss is not None]
    return max(round((1 - 1 / len(results)) * sum(best) / len(best)), 1) if best else None
