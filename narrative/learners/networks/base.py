"""A network on word vectors as a learner. Only training, and the paper's networks, import torch."""

from abc import abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from narrative.features.inputs import Inputs
from narrative.learners.base import Classifier, Cost
from narrative.learners.networks.lookup import Twin
from narrative.runtime.arrays import Floats, Ints, half_precision, nested, softmax, within

if TYPE_CHECKING:
    from narrative.learners.networks.network import Network


class Shape(NamedTuple):
    words: int
    dimensions: int
    causes: int
    width: int
    dropout: float


class NetworkLearner(Classifier):
    """A subclass gives the network in torch and its NumPy twin, in one file."""

    reads_text = True
    learns_from_corpus = True
    needs_vectors = True
    cost = Cost(uses_gpu=True)
    stored_settings: ClassVar = {
        "architecture": "network.architecture",
        "width": "network.width",
        "accelerator": "accelerator",
    }
    twin: ClassVar[type[Twin]]

    @abstractmethod
    def compact(self, shape: Shape) -> "Network":
        """The default network, untrained."""

    def paper(self, shape: Shape) -> "Network":
        """The stacked-ensemble paper's network, where it has one of this kind."""
        return self.compact(shape)

    @property
    def members(self) -> int:
        """How many networks, each from its own seed, are trained and averaged."""
        return self.task.settings.network.seeds

    def build(self, words: int, dimensions: int) -> "Network":
        settings = self.task.settings.network
        shape = Shape(words, dimensions, len(self.task.causes), settings.width, settings.dropout)
        return self.paper(shape) if settings.architecture == "paper" else self.compact(shape)

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        import torch

        from narrative.learners.networks.device import weights_of
        from narrative.learners.networks.training import fit_network

        assert self.task.vectors is not None
        for member in range(self.members):
            torch.manual_seed(seed + member)
            network = self.build(*self.task.vectors.shape)
            best, self.curves = fit_network(network, self.task, inputs, labels, seed + member)
            weights = {name: half_precision(array) for name, array in weights_of(best).items()}
            self.state |= nested(str(member), weights)

    @cached_property
    def _networks(self) -> "list[Twin] | list[Network]":
        numbers = sorted({int(name.split("/")[0]) for name in self.state})
        members = [within(str(number), self.state) for number in numbers]
        if self.task.settings.network.architecture == "compact":
            return [self.twin(weights) for weights in members]
        return [
            self.build(*weights["embedding.weight"].shape).restored(weights, self.task.settings)
            for weights in members
        ]

    def predict_proba(self, inputs: Inputs) -> Floats:
        if not len(inputs):
            return np.zeros((0, len(self.task.causes)))
        logits = (network.logits(inputs.tokens, inputs.profile) for network in self._networks)
        return np.mean([softmax(member) for member in logits], axis=0)
