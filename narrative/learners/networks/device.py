"""Where networks run, and their weights as plain arrays."""

import torch
from torch import nn

from narrative.learners.settings import Settings
from narrative.runtime.arrays import Arrays
from narrative.runtime.errors import InputError
from narrative.runtime.gpus import usable_gpus


def scoring_device(settings: Settings) -> torch.device:
    """A model that was trained on a GPU scores on a CPU where there is none."""
    if settings.accelerator != "cpu" and usable_gpus():
        return torch.device("cuda", usable_gpus()[0])
    return torch.device("cpu")


def training_gpus(settings: Settings, most: int) -> list[int]:
    """The GPUs for one fit. With none, it runs on the CPU."""
    if settings.accelerator == "cpu":
        return []
    if settings.accelerator == "gpu" and not usable_gpus():
        raise InputError(
            "accelerator is gpu, but PyTorch finds no GPU here that it can use. Set it to auto or "
            "cpu."
        )
    return list(usable_gpus()[:most])


def weights_of(network: nn.Module) -> Arrays:
    """Copies on the CPU, so that a model trained on a GPU loads anywhere."""
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}
