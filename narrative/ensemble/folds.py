"""Fit each learner on each fold, then on all rows, keeping finished fits for a restart."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load as load_arrays

from narrative.features.inputs import Inputs
from narrative.learners.base import Learner, Task
from narrative.learners.placement import place_of_fit
from narrative.learners.registry import learner_class
from narrative.runtime.arrays import Arrays, Floats, Ints, array_bytes, nested, within
from narrative.runtime.parallel import Compute, resume_tasks
from narrative.runtime.scheduling import Place
from narrative.text.sequences import Sequences

FINAL = -1  # the fold number of a fit on every row


@dataclass(frozen=True)
class TrainingData:
    """One module's training rows, and the learners to fit on them."""

    task: Task
    learners: list[str]
    inputs: Inputs
    labels: Ints
    folds: Ints  # the fold that holds each row out
    written: tuple[Inputs, Ints] | None = None  # model-written deaths, which no fold holds out
    strayed: Sequences | None = None  # the tokens with stray sentences added, to teach context

    def augmented(self, rows: Ints) -> tuple[Inputs, Ints]:
        """These rows with their stray sentences, then the model-written ones; and the labels."""
        inputs, labels = self.inputs.take(rows), self.labels[rows]
        if self.strayed:
            inputs = replace(inputs, tokens=self.strayed.take(rows))
        if self.written is None:
            return inputs, labels
        return inputs.followed_by(self.written[0]), np.concatenate([labels, self.written[1]])


class FitPlan(NamedTuple):
    module: str
    learner: str
    fold: int
    epochs: int | None = None

    @property
    def name(self) -> str:
        return f"{self.module}-{self.learner}-{self.fold}"


class Fitted(NamedTuple):
    learner: Learner  # fitted on every row
    votes: Floats  # on each row, from the fold that held it out
    curves: dict[str, list[float]]  # of the first fold


def assign_folds(labels: Ints, count: int, seed: int) -> Ints:
    """Deal each cause's rows round the folds.

    scikit-learn's stratified splitter refuses a table whose every cause has fewer rows than folds.
    """
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    folds = np.empty(len(labels), dtype=np.int64)
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % count
    return folds


def fit_learners(
    data: dict[str, TrainingData], compute: Compute, work: Path | None, cross_validate: bool
) -> dict[str, dict[str, Fitted]]:
    """Each module's learners, by name. Without `cross_validate` they have no votes."""
    names = dict.fromkeys(name for rows in data.values() for name in rows.learners)
    pairs = [(module, name) for name in names for module in data if name in data[module].learners]
    by_fold: dict[tuple[str, str], list[Arrays]] = {pair: [] for pair in pairs}
    if cross_validate:
        plans = [
            FitPlan(module, name, fold)
            for module, name in pairs
            for fold in range(data[module].task.settings.folds)
        ]
        plans.sort(key=lambda plan: plan.fold)  # so that GPUs and cores have work side by side
        for plan, result in zip(plans, _run(data, plans, compute, work), strict=True):
            by_fold[plan.module, plan.learner].append(result)
    finals = [FitPlan(*pair, FINAL, _final_epochs(by_fold[pair])) for pair in pairs]
    states = dict(zip(pairs, _run(data, finals, compute, work), strict=True))
    return {
        module: {
            name: _gathered(rows, name, by_fold[module, name], states[module, name])
            for name in rows.learners
        }
        for module, rows in data.items()
    }


def _gathered(data: TrainingData, name: str, folds: list[Arrays], final: Arrays) -> Fitted:
    task = replace(data.task, vectors=None, embedded={})
    learner = learner_class(name)(task, within("state", final))
    votes = np.zeros((len(data.labels), len(task.causes)))
    for fold, result in enumerate(folds):
        votes[data.folds == fold] = result["votes"]
    curves = within("curves", folds[0] if folds else final)
    return Fitted(learner, votes, {name: curve.tolist() for name, curve in curves.items()})


def _fit(data: dict[str, TrainingData], work: Path | None, plan: FitPlan) -> bytes:
    """A fold gives its held-out votes; the final fit gives the learner's state."""
    rows = data[plan.module]
    checkpoint = work / f"{plan.name}.ckpt" if work else None
    kind, held_out = learner_class(plan.learner), rows.folds == plan.fold
    usable = ~held_out
    if kind.reads_answers:
        usable &= rows.inputs.answered
    real = np.flatnonzero(usable)
    if kind.learns_from_corpus:
        inputs, labels = rows.augmented(real)
    else:
        inputs, labels = rows.inputs.take(real), rows.labels[real]
    written = len(labels) - len(real)
    task = replace(rows.task, epochs=plan.epochs, checkpoint=checkpoint, written=written)
    learner: Any = kind(task)
    learner.fit(inputs, labels, task.settings.seed + 1000 * (plan.fold + 1))
    result = nested("curves", {name: np.array(curve) for name, curve in learner.curves.items()})
    if plan.fold == FINAL:
        result |= nested("state", learner.state)
    else:
        result["votes"] = learner.predict_proba(rows.inputs.take(np.flatnonzero(held_out)))
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    return array_bytes(result)


def _run(
    data: dict[str, TrainingData], plans: list[FitPlan], compute: Compute, work: Path | None
) -> list[Arrays]:
    """The result of each plan, in order."""
    checkpoints = None if compute.cluster else work  # a cluster lacks our disk
    fit, tasks = partial(_fit, data, checkpoints), [(plan.name, plan) for plan in plans]

    def place(plan: FitPlan) -> Place:
        return place_of_fit(plan.learner, data[plan.module].task.settings)

    results = resume_tasks(fit, tasks, compute, work, "Training", len(plans), place=place)
    return list(map(load_arrays, results))


def _final_epochs(folds: list[Arrays]) -> int | None:
    """For a learner that stops early: epochs on all rows that match the folds' best in steps.

    As many epochs would make it surer than the folds were, and spoil the stack's calibration.
    """
    losses = [within("curves", result).get("validation_loss") for result in folds]
    best = [1 + int(np.argmin(loss)) for loss in losses if loss is not None]
    if not best:
        return None
    fold_share = 1 - 1 / len(folds)
    return max(round(fold_share * sum(best) / len(best)), 1)
