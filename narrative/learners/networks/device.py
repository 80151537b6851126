"""Where networks run, and their weights as plain arrays."""

import torch
from torch import nn

from narrative.learners.settings import Settings
from narrative.runtime.arrays import Arrays
from narrative.runtime.errors import InputError


def scoring_device(settings: Settings) -> torch.device:
    """A model that was trained on a GPU scores on a CPU where there is none."""
    on_gpu = settings.accelerator != "cpu" and torch.cuda.is_available()
    return torch.device("cuda" if on_gpu else "cpu")


def training_device(settings: Settings) -> torch.device:
    if settings.accelerator == "gpu" and not torch.cuda.is_available():
        raise InputError(
            "accelerator is gpu, but PyTorch finds no GPU here. Set it to auto or cpu."
        )
    return scoring_device(settings)


def weights_of(network: nn.Module) -> Arrays:
    """Copies on the CPU, so that a model trained on a GPU loads anywhere."""
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}
