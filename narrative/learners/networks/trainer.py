"""One way to make a Lightning trainer: quiet, on the device that is there."""

import logging
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytorch_lightning as lightning
import torch

from narrative.learners.networks.device import training_gpus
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
def _ending_on_sigterm(trainer: lightning.Trainer) -> Iterator[None]:
    """Lightning catches SIGTERM and exits with 0, which a script would take for success."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if trainer.received_sigterm:
            signal.signal(signal.SIGTERM, handler)
            if handler == signal.SIG_DFL:  # Lightning has already called any other
                signal.raise_signal(signal.SIGTERM)
            raise SystemExit(128 + signal.SIGTERM)


@contextmanager
def trainer_for(
    settings: Settings,
    label: str,
    epochs: int,
    callbacks: list[Any],
    devices: int = 1,
    mixed: bool = False,
    **options: Any,
) -> Iterator[lightning.Trainer]:
    """A trainer that writes nothing of its own, on up to `devices` devices.

    `mixed` asks for bfloat16 on GPUs that have it. It is not for an LSTM, which autocast may hand
    to cuDNN in float16, where small gradients vanish since bfloat16 runs without loss scaling.
    """
    from lightning_fabric.plugins.environments import LightningEnvironment

    gpus = training_gpus(settings, devices)
    has_bfloat16 = bool(gpus) and all(torch.cuda.get_device_capability(gpu)[0] >= 8 for gpu in gpus)
    processes = len(gpus) or devices
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    defaults: dict[str, Any] = {
        "accelerator": "gpu" if gpus else "cpu",
        "devices": gpus or devices,
        "strategy": "ddp_spawn_find_unused_parameters_true" if processes > 1 else "auto",
        "precision": "bf16-mixed" if mixed and has_bfloat16 else "32-true",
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
            trainer = lightning.Trainer(
                max_epochs=epochs, callbacks=callbacks, **defaults | options
            )
            with _ending_on_sigterm(trainer):
                yield trainer
    finally:
        torch.set_flush_denormal(False)
