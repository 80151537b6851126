"""Summed word vectors over the root of their number, then a dense layer."""

from typing import TYPE_CHECKING

import numpy as np

from narrative.features.inputs import PROFILE_SIZE
from narrative.learners.networks.base import NetworkLearner, Shape
from narrative.learners.networks.lookup import Twin
from narrative.runtime.arrays import Floats
from narrative.text.sequences import Sequences

if TYPE_CHECKING:
    from narrative.learners.networks.network import Network


class DenseTwin(Twin):
    def logits(self, tokens: Sequences, profile: Floats) -> Floats:
        sums = tokens.counts(len(self.vectors)) @ self.vectors
        pooled = sums / np.sqrt(tokens.lengths.clip(1), dtype=np.float32)[:, None]
        hidden = np.maximum(self.layer("head.0", np.hstack([pooled, profile])), 0)
        return self.layer("head.3", hidden)


class Dense(NetworkLearner):
    title = "Meanings of words (dense network)"
    twin = DenseTwin

    @property
    def members(self) -> int:
        return super().members * self.task.settings.network.members

    def compact(self, shape: Shape) -> "Network":
        from torch import Tensor, nn

        from narrative.learners.networks.network import Network, dense_layers

        class Pooled(Network):
            def pool(self, ids: Tensor) -> Tensor:
                vectors = self.embedding.weight
                sums = nn.functional.embedding_bag(ids, vectors, mode="sum", padding_idx=0)
                return sums / (ids > 0).sum(dim=1, keepdim=True).clamp(min=1).sqrt()

        sizes = [shape.dimensions + PROFILE_SIZE, 2 * shape.width, shape.causes]
        return Pooled(shape.words, shape.dimensions, dense_layers(sizes, shape.dropout))

    def paper(self, shape: Shape) -> "Network":
        from narrative.learners.networks.paper import PaperDense

        return PaperDense(*shape)
