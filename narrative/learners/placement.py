"""Where each command's tasks run: networks on the GPUs, and all else on the cores."""

from collections.abc import Iterable

from narrative.learners.base import Learner
from narrative.learners.registry import ENSEMBLE, cost_of
from narrative.learners.settings import Settings
from narrative.runtime.gpus import usable_gpus
from narrative.runtime.scheduling import Place


def gpu_if_any(settings: Settings) -> Place:
    """The place for work that is faster on a GPU."""
    return Place.GPU if settings.accelerator != "cpu" and usable_gpus() else Place.CORE


def place_of_fit(learner: str, settings: Settings) -> Place:
    if learner == "transformer" and settings.transformer.fine_tune and settings.devices > 1:
        return Place.HERE  # Lightning starts a process for each device
    return gpu_if_any(settings) if cost_of(learner).uses_gpu else Place.CORE


def place_of_training(method: str, settings: Settings) -> Place:
    """For a task that trains a whole model. With a GPU, it places its own fits one by one."""
    learners = settings.learners if method == ENSEMBLE else [method]
    on_cores = all(place_of_fit(name, settings) is Place.CORE for name in learners)
    return Place.CORE if on_cores else Place.HERE


def place_of_scoring(learners: Iterable[Learner]) -> Place:
    """The compact networks score in NumPy. Only encoders and the paper's networks need torch."""
    for learner in learners:
        settings = learner.task.settings
        in_torch = learner.cost.slow_per_death or settings.network.architecture == "paper"
        if learner.cost.uses_gpu and in_torch:
            return gpu_if_any(settings)
    return Place.CORE
