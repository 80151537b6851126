"""What the NumPy twins of the compact networks share. With them, scoring needs no torch.

A first layer applied to a word vector depends on the word alone, so it is worked out once for the
vocabulary and then looked up. Narratives advance together, a position at a time, with no padding.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from narrative.runtime.arrays import Arrays, Floats, Ints, batches
from narrative.text.sequences import Sequences

_DEATHS_AT_ONCE = 512


def ids_by_position(tokens: Sequences) -> Iterator[Ints]:
    """The IDs at each position of the narratives that reach it. The longest come first."""
    lengths = tokens.lengths
    counts = np.searchsorted(-lengths, -np.arange(lengths[0])).tolist()
    for ids, count in zip(tokens.padded(lengths[0]).T, counts, strict=True):
        yield ids[:count]


class Twin(ABC):
    """Gives the logits of a torch network from its weights."""

    def __init__(self, weights: Arrays) -> None:
        self.weights, self.vectors = weights, weights["embedding.weight"]

    @abstractmethod
    def pool(self, tokens: Sequences) -> Floats:
        """One vector for each narrative. They come longest first."""

    def classify(self, pooled: Floats, profile: Floats) -> Floats:
        return self.layer("head", np.hstack([pooled, self.weights["head.gain"] * profile]))

    def layer(self, name: str, values: Floats) -> Floats:
        return values @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def logits(self, tokens: Sequences, profile: Floats) -> Floats:
        order = np.argsort(-tokens.lengths, kind="stable")
        pieces = batches(order, _DEATHS_AT_ONCE)
        found = [self.classify(self.pool(tokens.take(rows)), profile[rows]) for rows in pieces]
        return np.vstack(found)[np.argsort(order)]
