"""One way to make a Lightning trainer: quiet, on the device that is there."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytorch_lightning as lightning
import torch

from narrative.learners.networks.device import training_device
from narrative.learners.settings import Settings
from narrative.runtime.progress import progress


class _Bar(lightning.Callback):
    def __init__(self, label: str) -> None:
        self.label = label

    def on_train_start(self, trainer: lightning.Trainer, *_: Any) -> None:
        self.bar = progress(None, self.label, trainer.max_epochs)

    def on_train_epoch_end(self, *_: Any) -> None:
        self.bar.update()

    def on_train_end(self, *_: Any) -> None:
        self.bar.close()


@contextmanager
def trainer_for(
    settings: Settings, label: str, epochs: int, callbacks: list[Any], **options: Any
) -> Iterator[lightning.Trainer]:
    """A trainer that writes nothing of its own, with mixed precision on a GPU."""
    from lightning_fabric.plugins.environments import LightningEnvironment

    on_gpu = training_device(settings).type == "cuda"
    mixed = "bf16-mixed" if on_gpu and torch.cuda.is_bf16_supported(False) else "16-mixed"
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    defaults: dict[str, Any] = {
        "accelerator": "gpu" if on_gpu else "cpu",
        "devices": 1,
        "precision": mixed if on_gpu else "32-true",
        "logger": False,
        "enable_checkpointing": False,
        "enable_model_summary": False,
        "enable_progress_bar": False,
        "num_sanity_val_steps": 0,
        # Under SLURM, Lightning would otherwise take over signals and write checkpoints.
        "plugins": [LightningEnvironment()],
    }
    torch.set_flush_denormal(True)  # denormal numbers slow a long LSTM many times over
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            callbacks = [*callbacks, _Bar(label)]
            yield lightning.Trainer(max_epochs=epochs, callbacks=callbacks, **defaults | options)
    finally:
        torch.set_flush_denormal(False)
