"""Score the compact networks in NumPy, so that prediction need not import torch.

A first layer applied to a word vector depends on the word alone, so it is worked out once for the
vocabulary and then looked up. Narratives advance together, a position at a time, with no padding.
"""

from collections.abc import Iterator

import numpy as np

from narrative.runtime.arrays import Arrays, Floats, Ints, batches
from narrative.text.sequences import Sequences

PROFILE_GAIN = 4  # age and sex are few beside the pooled features, and would learn too slowly
LSTM_GAIN = 3  # likewise the LSTM's outputs, which lie within one
_DEATHS_AT_ONCE = 256


def _positions(tokens: Sequences) -> Iterator[Ints]:
    """The IDs at each position of the narratives that reach it. The longest come first."""
    lengths = tokens.lengths
    for place, count in enumerate(np.searchsorted(-lengths, -np.arange(lengths[0]))):
        yield tokens.ids[tokens.starts[:count] + place]


class Scorer:
    def __init__(self, weights: Arrays) -> None:
        self.weights, self.vectors = weights, weights["embedding.weight"]

    def pool(self, tokens: Sequences) -> Floats:
        raise NotImplementedError

    def classify(self, pooled: Floats, profile: Floats) -> Floats:
        return self.layer("head", np.hstack([pooled, PROFILE_GAIN * profile]))

    def layer(self, name: str, values: Floats) -> Floats:
        return values @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def logits(self, tokens: Sequences, profile: Floats) -> Floats:
        order = np.argsort(-tokens.lengths, kind="stable")
        pieces = batches(order, _DEATHS_AT_ONCE)
        found = [self.classify(self.pool(tokens.take(rows)), profile[rows]) for rows in pieces]
        return np.vstack(found)[np.argsort(order)]


class Convolutional(Scorer):
    def __init__(self, weights: Arrays) -> None:
        super().__init__(weights)
        self.before, own, self.after = self.vectors @ weights["phrases.weight"].T
        self.own, self.alone = own + weights["phrases.bias"], self.layer("words", self.vectors)

    def pool(self, tokens: Sequences) -> Floats:
        phrases, words = np.zeros((2, len(tokens), self.own.shape[1]), dtype=np.float32)
        ids = [*_positions(tokens), tokens.ids[:0]]
        for place, now in enumerate(ids[:-1]):
            count, sums = len(now), self.own.take(now, axis=0)
            if place:
                sums += self.before.take(ids[place - 1][:count], axis=0)
            sums[: len(ids[place + 1])] += self.after.take(ids[place + 1], axis=0)
            np.maximum(phrases[:count], sums, out=phrases[:count])
            np.maximum(words[:count], self.alone.take(now, axis=0), out=words[:count])
        return np.hstack([phrases, words])


class Recurrent(Scorer):
    """One tanh serves all four gates, since sigmoid(x) is (1 + tanh(x / 2)) / 2.

    The halvings are folded into the tables, which leaves the hidden state doubled.
    """

    def __init__(self, weights: Arrays) -> None:
        super().__init__(weights)
        width = weights["lstm.weight_hh_l0"].shape[1]
        halves = np.repeat(np.array([0.5, 0.5, 1, 0.5], dtype=np.float32), width)
        bias = weights["lstm.bias_ih_l0"] + weights["lstm.bias_hh_l0"]
        tables = (
            self.vectors @ weights["lstm.weight_ih_l0"].T + bias,
            weights["lstm.weight_hh_l0"].T / 2,
        )
        self.of_word, self.of_state = (np.stack(np.hsplit(table * halves, 4)) for table in tables)

    def pool(self, tokens: Sequences) -> Floats:
        hidden, cell, best = np.zeros((3, len(tokens), self.of_state.shape[1]), dtype=np.float32)
        for now in _positions(tokens):
            gates, cell = hidden[: len(now)] @ self.of_state, cell[: len(now)]
            gates += self.of_word.take(now, axis=1)
            admit, keep, news, show = np.tanh(gates, out=gates)
            gates[:2] += 1
            cell *= keep
            cell += admit * news
            cell /= 2
            hidden = np.tanh(cell) * (show + 1)
            np.maximum(best[: len(now)], hidden, out=best[: len(now)])
        return LSTM_GAIN / 2 * best


class Pooled(Scorer):
    def pool(self, tokens: Sequences) -> Floats:
        sums = np.zeros((len(tokens), self.vectors.shape[1]), dtype=np.float32)
        for now in _positions(tokens):
            sums[: len(now)] += self.vectors.take(now, axis=0)
        return sums / np.sqrt(tokens.lengths.clip(1), dtype=np.float32)[:, None]

    def classify(self, pooled: Floats, profile: Floats) -> Floats:
        return self.layer(
            "head.3", np.maximum(self.layer("head.0", np.hstack([pooled, profile])), 0)
        )
