"""Which deaths a study holds, and in what order physicians meet them."""

import numpy as np

from narrative.runtime.arrays import Flags, Floats, Ints


def draw_queue(
    certainty: Floats, conflict: Flags, empty: Flags, size: int, sample: int, seed: int
) -> tuple[Ints, Flags]:
    """The rows of the queue in order, and which of them are the random sample.

    The sample is drawn first, from every death and with no regard to the model. The rest are the
    conflicts and then the least certain; deaths with nothing to read come last.
    """
    random = np.random.default_rng(seed)
    shuffled = random.permutation(len(certainty))
    drawn, rest = shuffled[:sample], shuffled[sample:]
    hardest = rest[np.lexsort((certainty[rest], ~conflict[rest], empty[rest]))]
    # Scattered at random, so that a place in the queue does not tell why a death is there.
    sampled = random.permutation(size) < sample
    rows = np.empty(size, dtype=int)
    rows[sampled], rows[~sampled] = drawn, hardest[: size - sample]
    return rows, sampled
