"""The networks as learners. Only training, and the paper's networks, import torch."""

from functools import cached_property
from importlib import import_module
from typing import Any, ClassVar

import numpy as np

from narrative.learners.base import Learner
from narrative.learners.inputs import Inputs
from narrative.learners.networks import lookup
from narrative.runtime.arrays import Floats, Ints, nested, softmax, within


class NetworkLearner(Learner):
    reads_text = True
    needs_vectors = True
    design: ClassVar[str]  # its class in `compact`, `paper` and `lookup`

    @property
    def members(self) -> int:
        """How many networks, each from its own seed, are averaged."""
        return self.task.settings.network.seeds

    def build(self, words: int, dimensions: int) -> Any:
        settings = self.task.settings.network
        design = getattr(import_module(f"{__package__}.{settings.architecture}"), self.design)
        return design(words, dimensions, len(self.task.causes), settings.width, settings.dropout)

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        import torch

        from narrative.learners.networks.device import weights_of
        from narrative.learners.networks.training import fit_network

        assert self.task.vectors is not None
        for member in range(self.members):
            torch.manual_seed(seed + member)
            network = self.build(*self.task.vectors.shape)
            best, self.curves = fit_network(network, self.task, inputs, labels, seed + member)
            self.state |= nested(str(member), weights_of(best))

    @cached_property
    def _scorers(self) -> list[Any]:
        members = [within(str(member), self.state) for member in range(self.members)]
        if self.task.settings.network.architecture == "compact":
            return [getattr(lookup, self.design)(weights) for weights in members]
        return [
            self.build(*own["embedding.weight"].shape).restored(own, self.task.settings)
            for own in members
        ]

    def predict_proba(self, inputs: Inputs) -> Floats:
        if not len(inputs):
            return np.zeros((0, len(self.task.causes)))
        votes = [softmax(scorer.logits(inputs.tokens, inputs.profile)) for scorer in self._scorers]
        return np.mean(votes, axis=0)


class Cnn(NetworkLearner):
    design = "Convolutional"


class Lstm(NetworkLearner):
    design = "Recurrent"


class Dense(NetworkLearner):
    design = "Pooled"

    @property
    def members(self) -> int:
        return super().members * self.task.settings.network.members
