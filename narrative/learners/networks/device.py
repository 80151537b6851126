"""Where networks run, and their weights as plain arrays."""

import torch
from torch import nn

from narrative.runtime.arrays import Arrays
from narrative.runtime.errors import InputError
from narrative.runtime.settings import Settings


def scoring_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def training_device(settings: Settings) -> torch.device:
    if settings.accelerator == "gpu" and not torch.cuda.is_available():
        raise InputError(
            "accelerator is gpu, but PyTorch finds no GPU here. Set it to auto or cpu."
        )
    return torch.device("cpu") if settings.accelerator == "cpu" else scoring_device()


def weights_of(network: nn.Module) -> Arrays:
    """Copies on the CPU, so that a model trained on a GPU loads anywhere."""
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}
