"""One LSTM layer, max-pooled. It runs one way, so that padding cannot reach a real token."""

from typing import TYPE_CHECKING

import numpy as np

from narrative.learners.networks.base import NetworkLearner, Shape
from narrative.learners.networks.lookup import OrderedTwin, ids_by_position
from narrative.runtime.arrays import Arrays, Floats
from narrative.text.sequences import Sequences

if TYPE_CHECKING:
    from narrative.learners.networks.network import Network

GAIN = 3.0  # its outputs lie within one, and the head would learn from them too slowly


class LstmTwin(OrderedTwin):
    """One exponential serves all four gates, and takes half the time of a tanh:

        sigmoid(x) = 1 / (1 + exp(-x))        tanh(x) = 2 / (1 + exp(-2x)) - 1

    The factors -1 and -2 are folded into the tables, and the cell is kept multiplied by -2.
    """

    def __init__(self, weights: Arrays) -> None:
        super().__init__(weights)
        width = weights["lstm.weight_hh_l0"].shape[1]
        factors = np.array([-1, -1, -2, -1], dtype=np.float32)[:, None, None]

        def by_gate(name: str) -> Floats:
            matrices = weights[f"lstm.{name}_l0"].reshape(4, width, -1).transpose(0, 2, 1)
            return np.ascontiguousarray(factors * matrices)

        self.of_word = self.vectors @ by_gate("weight_ih")
        self.of_word += by_gate("bias_ih") + by_gate("bias_hh")
        self.of_state = by_gate("weight_hh")

    @np.errstate(over="ignore")  # dividing by infinity gives the right limit
    def pool(self, tokens: Sequences) -> Floats:
        hidden, cell, best = np.zeros((3, len(tokens), self.of_state.shape[1]), dtype=np.float32)
        for position, now in enumerate(ids_by_position(tokens)):
            gates, cell = self.of_word.take(now, axis=1), cell[: len(now)]
            if position:
                gates += hidden[: len(now)] @ self.of_state
            np.exp(gates, out=gates)
            gates += 1
            admit, keep, news, show = gates  # each is the denominator in its formula
            cell /= keep
            cell += _scaled_tanh(news, -2) / admit
            hidden = np.exp(cell)
            hidden += 1
            hidden = _scaled_tanh(hidden, 1)
            hidden /= show
            np.maximum(best[: len(now)], hidden, out=best[: len(now)])
        return self.weights["gain"] * best


def _scaled_tanh(denominators: Floats, factor: int) -> Floats:
    """`factor` times tanh(x), in place of 1 + exp(-2x)."""
    np.divide(2 * factor, denominators, out=denominators)
    denominators -= factor
    return denominators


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
