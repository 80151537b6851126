"""Fit one network with Lightning: balanced epochs, averaged weights and early stopping."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np
import pytorch_lightning as lightning
import torch
from pytorch_lightning.callbacks import EarlyStopping
from torch import Tensor, nn

from narrative.features.inputs import Inputs
from narrative.learners.base import Task
from narrative.learners.networks.balance import Balancer, Mixtures
from narrative.learners.networks.batches import BATCH_TOKENS, padded, training_batches
from narrative.learners.networks.network import Network
from narrative.learners.networks.settings import NetworkSettings
from narrative.learners.networks.trainer import trainer_for
from narrative.runtime.arrays import Floats, Ints
from narrative.text.sequences import Sequences, length_batches

EMBEDDING_SCALE = 0.15
WORD_DROPOUT = 0.15
STOPPING_SHARE = 10  # one row in this many of each cause is held out to stop on
MIN_DELTA = 1e-5
LEAST_STEPS = 16  # a small table gets smaller batches, so that an epoch still has this many
_INITIALISERS: dict[str, Any] = {
    "xavier": nn.init.xavier_uniform_,
    "kaiming": nn.init.kaiming_uniform_,
    "orthogonal": nn.init.orthogonal_,
}


def stopping_rows(labels: Ints, random: np.random.Generator) -> Ints:
    """The rows to stop on. A rare cause keeps all its rows for learning."""
    rows = [random.permutation(np.flatnonzero(labels == cause)) for cause in np.unique(labels)]
    return np.concatenate([cause[: len(cause) // STOPPING_SHARE] for cause in rows])


def document_vectors(tokens: Sequences, vectors: Floats) -> Floats:
    ids, starts = torch.from_numpy(tokens.ids), torch.from_numpy(tokens.starts[:-1])
    sums = nn.functional.embedding_bag(ids, torch.tensor(vectors), starts, mode="sum")
    return nn.functional.normalize(sums).numpy()


class _Epochs:
    """A fresh draw of training batches each time that it is iterated."""

    def __init__(
        self, inputs: Inputs, labels: Ints, task: Task, length: int | None, seed: int
    ) -> None:
        self.inputs, self.labels, self.length = inputs, labels, length
        self.settings, self.random = task.settings.network, np.random.default_rng(seed)
        self.balancer = None
        if self.settings.smote and task.vectors is not None:
            self.balancer = Balancer(document_vectors(inputs.tokens, task.vectors), labels, seed)
        self.batch_size = self.settings.batch_size
        if self.settings.architecture == "compact":
            self.batch_size = min(self.batch_size, max(len(labels) // LEAST_STEPS, 8))

    def __iter__(self) -> Iterator[tuple[Tensor, ...]]:
        tokens, random = self.inputs.tokens, self.random
        if self.settings.architecture == "compact":
            tokens = tokens.keep(random.random(len(tokens.ids)) > WORD_DROPOUT)
        every = Mixtures.real(np.arange(len(self.labels)))
        epoch = self.balancer.epoch(random) if self.balancer else every
        lengths = np.maximum(tokens.lengths[epoch.first], tokens.lengths[epoch.second])
        for examples in training_batches(lengths, self.batch_size, random):
            first, second, weights = epoch.take(examples)
            rows, places = np.unique(np.concatenate([first, second]), return_inverse=True)
            arrays = self.inputs.profile[rows], places.reshape(2, -1), weights, self.labels[first]
            yield padded(tokens.take(rows), self.length), *map(torch.from_numpy, arrays)


class _NetworkTraining(lightning.LightningModule):
    def __init__(self, network: Network, settings: NetworkSettings, balance: Floats) -> None:
        super().__init__()
        self.network, self.settings = network, settings
        self.averaged = deepcopy(network).requires_grad_(False)
        self.best, self.cause_weights = self.averaged, torch.tensor(balance, dtype=torch.float32)
        self.curves: dict[str, list[float]] = {}
        self.totals: dict[str, Tensor] = {}

    def configure_optimizers(self) -> torch.optim.Optimizer:
        parameters, rate = self.network.parameters(), self.settings.learning_rate
        match self.settings.optimiser:
            case "sgd":
                return torch.optim.SGD(parameters, rate, momentum=0.9)
            case "rmsprop":
                return torch.optim.RMSprop(parameters, rate)
        decay = 0.1 if self.settings.optimiser == "adamw" else 0
        return torch.optim.AdamW(parameters, rate, weight_decay=decay, fused=True)

    def _loss(self, stage: str, logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        losses = weights * nn.functional.cross_entropy(logits, labels, reduction="none")
        hits = weights * (logits.argmax(dim=1) == labels)
        sums = torch.stack([losses.detach().sum(), hits.sum(), weights.sum()])
        self.totals[stage] = self.totals.get(stage, 0) + sums
        return losses.mean()

    def training_step(self, batch: tuple[Tensor, ...]) -> Tensor:
        ids, profile, (first, second), weights, labels = batch
        pooled, share = self.network.pool(ids), weights.unsqueeze(1)
        mixed = [(1 - share) * side[first] + share * side[second] for side in (pooled, profile)]
        loss = self._loss("train", self.network.classify(*mixed), labels, torch.ones_like(weights))
        if self.settings.l1:
            kernels = (kernel for kernel in self.network.head.parameters() if kernel.dim() > 1)
            loss = loss + self.settings.l1 * sum(kernel.abs().sum() for kernel in kernels)
        return loss

    def on_train_batch_end(self, *_: Any) -> None:
        step = max(1 - self.settings.averaging, 1 / max(self.global_step, 1))
        with torch.no_grad():
            for mean, now in zip(
                self.averaged.parameters(), self.network.parameters(), strict=True
            ):
                mean.lerp_(now, step)

    def validation_step(self, batch: tuple[Tensor, ...]) -> None:
        ids, profile, labels = batch
        weights = self.cause_weights.to(self.device)[labels]
        self._loss("validation", self.averaged(ids, profile), labels, weights)

    def _close(self, stage: str) -> float:
        loss, hits, count = self.totals.pop(stage).tolist()
        self.curves.setdefault(f"{stage}_loss", []).append(loss / count)
        self.curves.setdefault(f"{stage}_accuracy", []).append(hits / count)
        return loss / count

    def on_validation_epoch_end(self) -> None:
        loss = self._close("validation")
        self.log("validation_loss", loss)
        if loss <= min(self.curves["validation_loss"]):
            self.best = deepcopy(self.averaged).eval()

    def on_train_epoch_end(self) -> None:
        self._close("train")


def fit_network(
    network: Network, task: Task, inputs: Inputs, labels: Ints, seed: int
) -> tuple[nn.Module, dict[str, list[float]]]:
    """The network at its best epoch, and its curves. `task.epochs` trains on every row instead."""
    settings = task.settings.network
    if initialise := _INITIALISERS.get(settings.initialisation):
        for kernel in (kernel for kernel in network.parameters() if kernel.dim() > 1):
            initialise(kernel)
    network.embedding.weight.data = EMBEDDING_SCALE * torch.tensor(task.vectors)
    held = stopping_rows(labels[: len(labels) - task.written], np.random.default_rng(seed))
    if task.epochs:
        held = held[:0]
    rows = np.setdiff1d(np.arange(len(labels)), held)
    lengths = inputs.tokens.lengths[held] + (network.length or 0)
    stopping = [
        (
            padded(inputs.tokens.take(held[batch]), network.length),
            torch.from_numpy(inputs.profile[held[batch]]),
            torch.from_numpy(labels[held[batch]]),
        )
        for batch in length_batches(lengths, BATCH_TOKENS)
    ]
    # A network that learns on balanced epochs is judged on balanced causes.
    counts = np.bincount(labels, minlength=len(task.causes)).clip(1)
    module = _NetworkTraining(
        network, settings, 1 / counts if settings.smote else np.ones(len(counts))
    )
    epochs = _Epochs(inputs.take(rows), labels[rows], task, network.length, seed)
    callbacks = [EarlyStopping("validation_loss", MIN_DELTA, settings.patience)] if stopping else []
    name, most = type(network).__name__, task.epochs or settings.epochs
    with trainer_for(task.settings, name, most, callbacks) as trainer:
        # Lightning would take a list of batches for a list of loaders.
        loader = torch.utils.data.DataLoader(stopping, batch_size=None) if stopping else None  # type: ignore[arg-type,var-annotated]
        trainer.fit(module, epochs, loader)
    return module.best, module.curves
