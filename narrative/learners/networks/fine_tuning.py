"""Fine-tune an encoder with Lightning, on one device or several, resuming from a checkpoint."""

from typing import Any

import numpy as np
import pytorch_lightning as lightning
import torch
from pytorch_lightning.callbacks import ModelCheckpoint
from torch import Tensor, nn

from narrative.features.inputs import PROFILE_SIZE, Inputs
from narrative.learners.base import Task
from narrative.learners.networks.settings import TransformerSettings
from narrative.learners.networks.trainer import trainer_for
from narrative.runtime.arrays import Arrays, Ints, nested
from narrative.text.pretrained import half_weights, pretrained
from narrative.text.transformer import TextEncoder

HEAD_RATE = 5e-3
SHARPNESS = 10.0  # the encoder's vectors have unit length


class _FineTuning(lightning.LightningModule):
    def __init__(
        self, settings: TransformerSettings, causes: int, inputs: Inputs, labels: Ints, seed: int
    ) -> None:
        super().__init__()
        self.encoder = TextEncoder(pretrained(settings), settings.max_tokens).train()
        self.head = nn.Linear(self.encoder.width + PROFILE_SIZE, causes)
        nn.init.zeros_(self.head.weight)
        self.settings, self.seed = settings, seed
        # Each window of a long narrative is a row of its own.
        self.tokens, deaths = self.encoder.tokenise(list(inputs.narratives))
        self.profile, self.labels = (
            torch.tensor(inputs.profile[deaths]),
            torch.tensor(labels[deaths]),
        )
        # A buffer, so that it is in checkpoints and comes back from other processes.
        self.losses: Tensor
        self.register_buffer("losses", torch.zeros(settings.epochs))

    def train_dataloader(self) -> Any:
        rows = torch.utils.data.TensorDataset(torch.arange(len(self.labels)))
        shares = self.trainer.world_size, self.global_rank
        order: Any = torch.utils.data.DistributedSampler(rows, *shares, seed=self.seed)
        return torch.utils.data.DataLoader(rows, self.settings.batch_size, sampler=order)

    def training_step(self, batch: list[Tensor], number: int) -> Tensor:
        # Dropout depends on the step alone, so a resumed run repeats an unbroken one.
        torch.manual_seed(self.seed + self.global_step * self.trainer.world_size + self.global_rank)
        rows = batch[0].cpu()
        tensors = *TextEncoder.batch(self.tokens.take(rows.numpy())), self.profile[rows]
        ids, mask, profile = (tensor.to(self.device) for tensor in tensors)
        logits = SHARPNESS * self.head(torch.cat([self.encoder(ids, mask), profile], dim=1))
        loss = nn.functional.cross_entropy(logits, self.labels[rows].to(self.device))
        self.losses[self.current_epoch] += loss.detach() / self.trainer.num_training_batches
        return loss

    def configure_optimizers(self) -> Any:
        rates = [self.settings.learning_rate, HEAD_RATE]
        groups = [{"params": part.parameters()} for part in (self.encoder, self.head)]
        optimiser = torch.optim.AdamW(groups)
        steps = max(int(self.trainer.estimated_stepping_batches), 20)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rates, steps, pct_start=0.1)
        return [optimiser], [{"scheduler": schedule, "interval": "step"}]


def fine_tune(
    task: Task, inputs: Inputs, labels: Ints, seed: int
) -> tuple[Arrays, dict[str, list[float]]]:
    """The learner's state, and the loss in each epoch."""
    settings, checkpoint = task.settings.transformer, task.checkpoint
    torch.manual_seed(seed)
    module = _FineTuning(settings, len(task.causes), inputs, labels, seed)
    callbacks = (
        [ModelCheckpoint(checkpoint.parent, checkpoint.stem, enable_version_counter=False)]
        if checkpoint
        else []
    )
    with trainer_for(
        task.settings,
        "Fine-tuning",
        settings.epochs,
        callbacks,
        devices=task.settings.devices,
        mixed=True,
        enable_checkpointing=bool(checkpoint),
        gradient_clip_val=1.0,
    ) as trainer:
        trainer.fit(module, ckpt_path=checkpoint if checkpoint and checkpoint.exists() else None)
    encoder = pretrained(settings) | half_weights(module.encoder.network)
    weights, bias = (
        SHARPNESS * tensor.detach().cpu().numpy() for tensor in module.head.parameters()
    )
    state = nested("encoder", encoder) | {"weights": np.ascontiguousarray(weights.T), "bias": bias}
    return state, {"train_loss": module.losses.tolist()}
