"""The networks as learners. Scoring needs torch but not Lightning."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch

from narrative.learners.base import Learner
from narrative.learners.inputs import Inputs
from narrative.learners.networks import architectures, paper
from narrative.learners.networks.batches import SCORING_TOKENS, padded
from narrative.learners.networks.device import restore, scoring_device, weights_of
from narrative.runtime.arrays import Floats, Ints, nested, within
from narrative.text.sequences import length_batches


class NetworkLearner(Learner):
    reads_text = True
    needs_vectors = True
    designs: ClassVar[dict[str, Any]]

    @property
    def members(self) -> int:
        """How many networks, each from its own seed, are averaged."""
        return 1

    def _build(self, words: int, dimensions: int) -> architectures.Network:
        settings = self.task.settings.network
        design = self.designs[settings.architecture]
        return design(words, dimensions, len(self.task.causes), settings.width, settings.dropout)

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        from narrative.learners.networks.training import fit_network

        assert self.task.vectors is not None
        for member in range(self.members):
            torch.manual_seed(seed + member)
            network = self._build(*self.task.vectors.shape)
            best, self.curves = fit_network(network, self.task, inputs, labels, seed + member)
            self.state |= nested(str(member), weights_of(best))

    @cached_property
    def _networks(self) -> list[architectures.Network]:
        networks = []
        for member in range(self.members):
            weights = within(str(member), self.state)
            network = self._build(*weights["embedding.weight"].shape)
            restore(network, weights)
            networks.append(network.eval().to(scoring_device()))
        return networks

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.task, self.state)

    @torch.inference_mode()
    def predict_proba(self, inputs: Inputs) -> Floats:
        device, length = scoring_device(), self._networks[0].length
        budget = SCORING_TOKENS * (64 if device.type == "cuda" else 1)
        result = np.empty((len(inputs), len(self.task.causes)), dtype=np.float32)
        for rows in length_batches(inputs.tokens.lengths + (length or 0), budget):
            ids = padded(inputs.tokens.take(rows), length).to(device)
            profile = torch.from_numpy(inputs.profile[rows]).to(device)
            votes = [network(ids, profile).softmax(dim=1) for network in self._networks]
            result[rows] = torch.stack(votes).mean(dim=0).cpu().numpy()
        return result


class Cnn(NetworkLearner):
    designs: ClassVar = {"compact": architectures.Convolutional, "paper": paper.PaperConvolutional}


class Lstm(NetworkLearner):
    designs: ClassVar = {"compact": architectures.Recurrent, "paper": paper.PaperRecurrent}


class Dense(NetworkLearner):
    designs: ClassVar = {"compact": architectures.Pooled, "paper": paper.PaperPooled}

    @property
    def members(self) -> int:
        return self.task.settings.network.members
