"""Convolutions over three words and over one, max-pooled."""

from typing import TYPE_CHECKING

import numpy as np

from narrative.learners.networks.base import NetworkLearner, Shape
from narrative.learners.networks.lookup import OrderedTwin, ids_by_position
from narrative.runtime.arrays import Arrays, Floats
from narrative.text.sequences import Sequences

if TYPE_CHECKING:
    from narrative.learners.networks.network import Network


class CnnTwin(OrderedTwin):
    def __init__(self, weights: Arrays) -> None:
        super().__init__(weights)
        by_place = np.ascontiguousarray(weights["phrases.weight"].T)
        self.as_first, as_middle, self.as_last = self.vectors @ by_place
        self.as_middle = as_middle + weights["phrases.bias"]
        self.alone = self.layer("words", self.vectors)

    def pool(self, tokens: Sequences) -> Floats:
        phrases, words = np.zeros((2, len(tokens), self.alone.shape[1]), dtype=np.float32)
        ids = [*ids_by_position(tokens), tokens.ids[:0]]
        for place, now in enumerate(ids[:-1]):
            count, sums = len(now), self.as_middle.take(now, axis=0)
            if place:
                sums += self.as_first.take(ids[place - 1][:count], axis=0)
            sums[: len(ids[place + 1])] += self.as_last.take(ids[place + 1], axis=0)
            np.maximum(phrases[:count], sums, out=phrases[:count])
            np.maximum(words[:count], self.alone.take(now, axis=0), out=words[:count])
        return np.hstack([phrases, words])


class Cnn(NetworkLearner):
    title = "Short phrases (convolutional network)"
    twin = CnnTwin

    def compact(self, shape: Shape) -> "Network":
        import torch
        from torch import Tensor, nn

        from narrative.learners.networks.network import Head, Network, strongest

        class Convolutional(Network):
            def __init__(self) -> None:
                head = Head(2 * shape.width, shape.causes, shape.dropout)
                super().__init__(shape.words, shape.dimensions, head)
                self.phrases = nn.Conv1d(shape.dimensions, shape.width, 3, padding=1)
                self.words = nn.Linear(shape.dimensions, shape.width)

            def pool(self, ids: Tensor) -> Tensor:
                vectors = self.embedding(ids)
                phrases = self.phrases(vectors.transpose(1, 2)).transpose(1, 2)
                words = self.words(vectors)
                return torch.cat([strongest(phrases, ids), strongest(words, ids)], dim=1)

        return Convolutional()

    def paper(self, shape: Shape) -> "Network":
        from narrative.learners.networks.paper import PaperCnn

        return PaperCnn(*shape)
