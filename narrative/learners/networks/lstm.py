"""One LSTM layer, max-pooled. It runs one way, so that padding cannot reach a real token."""

from typing import TYPE_CHECKING

import numpy as np

from narrative.learners.networks.base import NetworkLearner, Shape
from narrative.learners.networks.lookup import Twin, ids_by_position
from narrative.runtime.arrays import Arrays, Floats
from narrative.text.sequences import Sequences

if TYPE_CHECKING:
    from narrative.learners.networks.network import Network

GAIN = 3.0  # its outputs lie within one, and the head would learn from them too slowly


class LstmTwin(Twin):
    """One tanh serves all four gates, since sigmoid(x) is (1 + tanh(x / 2)) / 2.

    The halvings are folded into the tables, which leaves the hidden state doubled.
    """

    def __init__(self, weights: Arrays) -> None:
        super().__init__(weights)
        width = weights["lstm.weight_hh_l0"].shape[1]
        halves = np.repeat(np.array([0.5, 0.5, 1, 0.5], dtype=np.float32), width)
        bias = weights["lstm.bias_ih_l0"] + weights["lstm.bias_hh_l0"]
        of_word = (self.vectors @ weights["lstm.weight_ih_l0"].T + bias) * halves
        of_state = weights["lstm.weight_hh_l0"].T / 2 * halves
        self.of_word, self.of_state = (np.stack(np.hsplit(t, 4)) for t in (of_word, of_state))

    def pool(self, tokens: Sequences) -> Floats:
        hidden, cell, best = np.zeros((3, len(tokens), self.of_state.shape[1]), dtype=np.float32)
        for now in ids_by_position(tokens):
            gates, cell = hidden[: len(now)] @ self.of_state, cell[: len(now)]
            gates += self.of_word.take(now, axis=1)
            admit, keep, news, show = np.tanh(gates, out=gates)
            gates[:2] += 1
            cell *= keep
            cell += admit * news
            cell /= 2
            hidden = np.tanh(cell) * (show + 1)
            np.maximum(best[: len(now)], hidden, out=best[: len(now)])
        return self.weights["gain"] / 2 * best


class Lstm(NetworkLearner):
    title = "The narrative in order (recurrent network)"
    twin = LstmTwin

    def compact(self, shape: Shape) -> "Network":
        import torch
        from torch import Tensor, nn

        from narrative.learners.networks.network import Head, Network, strongest

        class Recurrent(Network):
            def __init__(self) -> None:
                head = Head(shape.width // 2, shape.causes, shape.dropout)
                super().__init__(shape.words, shape.dimensions, head)
                self.lstm = nn.LSTM(shape.dimensions, shape.width // 2, batch_first=True)
                self.gain = nn.Buffer(torch.tensor([GAIN]))

            def pool(self, ids: Tensor) -> Tensor:
                return self.gain * strongest(self.lstm(self.embedding(ids))[0], ids)

        return Recurrent()

    def paper(self, shape: Shape) -> "Network":
        from narrative.learners.networks.paper import PaperLstm

        return PaperLstm(*shape)
