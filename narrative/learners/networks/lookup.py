"""What the NumPy twins of the compact networks share. With them, scoring needs no torch.

A first layer applied to a word vector depends on the word alone, so it is worked out once for the
vocabulary and then looked up. Narratives advance together, a position at a time, with no padding.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from narrative.runtime.arrays import Arrays, Floats, Ints, batches
from narrative.text.sequences import Sequences

_DEATHS_AT_ONCE = 1024


def ids_by_position(tokens: Sequences) -> Iterator[Ints]:
    """The IDs at each position of the narratives that reach it. The longest come first."""
    lengths = tokens.lengths
    counts = np.searchsorted(-lengths, -np.arange(lengths[0])).tolist()
    for position, count in enumerate(counts):
        yield tokens.ids[position:].take(tokens.starts[:count])


class Twin(ABC):
    """Gives the logits of a torch network from its weights."""

    def __init__(self, weights: Arrays) -> None:
        self.weights, self.vectors = weights, weights["embedding.weight"]

    @abstractmethod
    def logits(self, tokens: Sequences, profile: Floats) -> Floats:
        """Deaths by causes."""

    def layer(self, name: str, values: Floats) -> Floats:
        outputs = values @ self.weights[f"{name}.weight"].T
        outputs += self.weights[f"{name}.bias"]
        return outputs


class OrderedTwin(Twin):
    """The twin of a network that reads the words in their order."""

    @abstractmethod
    def pool(self, tokens: Sequences) -> Floats:
        """One vector for each narrative. They come longest first."""

    def logits(self, tokens: Sequences, profile: Floats) -> Floats:
        logits = np.empty((len(tokens), len(self.weights["head.bias"])), dtype=np.float32)
        for rows in batches(np.argsort(-tokens.lengths, kind="stable"), _DEATHS_AT_ONCE):
            pooled, person = self.pool(tokens.take(rows)), self.weights["head.gain"] * profile[rows]
            logits[rows] = self.layer("head", np.hstack([pooled, person]))
        return logits
