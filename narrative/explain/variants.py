"""What the variants of a death's words and of its answers share.

A variant is a row of flags, one for each phrase or answer, true where it stays.
"""

import numpy as np

from narrative.features.inputs import Inputs
from narrative.runtime.arrays import Flags, Ints

STAYS = -1  # the owner of what is never taken out


def copies_of(death: Inputs, count: int) -> Inputs:
    return death.take(np.zeros(count, dtype=np.int64))


def spread(variants: Flags, owners: Ints) -> Flags:
    """From a flag for each word or answer to one for each token, character or item."""
    return np.column_stack([variants, np.ones(len(variants), dtype=bool)])[:, owners]
