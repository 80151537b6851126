"""Batches of narratives of similar length, so that little work goes into padding."""

import numpy as np
import torch

from narrative.runtime.arrays import Ints
from narrative.text.sequences import Sequences

BATCH_TOKENS = 4096  # a batch's activations stay in the processor's cache


def padded(tokens: Sequences, length: int | None) -> torch.Tensor:
    longest = max(tokens.lengths.max(initial=0), length or 1)
    return torch.from_numpy(tokens.padded(longest)[:, :length])


def training_batches(lengths: Ints, size: int, random: np.random.Generator) -> list[Ints]:
    """Shuffled batches, sorted by a jittered length so that they differ between epochs."""
    order = np.argsort((lengths + 3) * random.uniform(0.8, 1.2, len(lengths)))
    batches = np.array_split(order, -(-len(order) // size))
    return [batches[number] for number in random.permutation(len(batches))]
