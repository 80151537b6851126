"""Fit a perceptron with Lightning, on a fixed one-cycle schedule."""

from typing import Any

import numpy as np
import pytorch_lightning as lightning
import torch
from torch import Tensor, nn

from narrative.learners.base import Task
from narrative.learners.networks.device import weights_of
from narrative.learners.networks.network import dense_layers
from narrative.learners.networks.settings import PerceptronSettings
from narrative.learners.networks.trainer import trainer_for
from narrative.runtime.arrays import Arrays, Floats, Ints

STEPS = 25  # in each epoch
INPUT_DROPOUT = 0.15


class _PerceptronTraining(lightning.LightningModule):
    def __init__(self, inputs: int, causes: int, settings: PerceptronSettings, steps: int) -> None:
        super().__init__()
        self.layers = dense_layers([inputs, settings.width, causes], settings.dropout)
        self.rate, self.steps = settings.learning_rate, steps
        self.losses: list[Tensor] = []

    def training_step(self, batch: list[Tensor]) -> Tensor:
        logits = self.layers(nn.functional.dropout(batch[0], INPUT_DROPOUT))
        loss = nn.functional.cross_entropy(logits, batch[1], label_smoothing=0.05)
        self.losses.append(loss.detach())
        return loss

    def configure_optimizers(self) -> Any:
        optimiser = torch.optim.AdamW(self.parameters(), self.rate, weight_decay=0.1, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, self.rate, self.steps)
        return [optimiser], [{"scheduler": schedule, "interval": "step"}]


def fit_perceptron(
    task: Task, features: Floats, labels: Ints, seed: int
) -> tuple[Arrays, dict[str, list[float]]]:
    """The layers, and the loss in each epoch."""
    torch.manual_seed(seed)
    settings = task.settings.perceptron
    rows = torch.utils.data.TensorDataset(torch.from_numpy(features), torch.from_numpy(labels))
    order = torch.utils.data.RandomSampler(rows)
    batches = torch.utils.data.BatchSampler(order, -(-len(labels) // STEPS), drop_last=False)
    module = _PerceptronTraining(
        features.shape[1], len(task.causes), settings, settings.epochs * len(batches)
    )
    with trainer_for(task.settings, "Perceptron", settings.epochs, []) as trainer:
        trainer.fit(module, torch.utils.data.DataLoader(rows, batch_size=None, sampler=batches))
    names = "hidden", "hidden_bias", "output", "output_bias"
    layers = (np.ascontiguousarray(layer.T) for layer in weights_of(module.layers).values())
    losses = torch.stack(module.losses).reshape(settings.epochs, -1).mean(dim=1)
    return dict(zip(names, layers, strict=True)), {"train_loss": losses.tolist()}
