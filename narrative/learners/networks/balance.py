"""Balanced epochs by SMOTE.

Token IDs cannot be interpolated. So SMOTE picks each pair of neighbours and its mixing weight on
document vectors, and the network mixes the pair's pooled representations.
"""

from typing import Any, NamedTuple

import numpy as np
from imblearn.over_sampling import SMOTE

from narrative.runtime.arrays import Floats, Ints

NEIGHBOURS = 5
STORED_EPOCHS = 16  # synthetic rows are made once, for about this many epochs


class Mixtures(NamedTuple):
    """Example i is row `first[i]`, moved toward row `second[i]` by `weights[i]`."""

    first: Ints
    second: Ints
    weights: Floats

    @classmethod
    def real(cls, rows: Ints) -> "Mixtures":
        return cls(rows, rows, np.zeros(len(rows), dtype=np.float32))

    @classmethod
    def join(cls, groups: "list[Mixtures]") -> "Mixtures":
        return cls(*(np.concatenate(parts) for parts in zip(*groups, strict=True)))

    def take(self, rows: Ints) -> "Mixtures":
        return Mixtures(self.first[rows], self.second[rows], self.weights[rows])


class PairSmote(SMOTE):
    """SMOTE that also tells which rows it mixed."""

    def _generate_samples(
        self, X: Any, nn_data: Any, nn_num: Ints, rows: Ints, cols: Ints, steps: Floats, *rest: Any
    ) -> Any:
        self.mixtures_ = Mixtures(rows, nn_num[rows, cols], steps[:, 0].astype(np.float32))
        return super()._generate_samples(X, nn_data, nn_num, rows, cols, steps, *rest)


def synthesise(documents: Floats, count: int, seed: int) -> Mixtures:
    """`count` mixtures of one cause's documents. A lone death is repeated."""
    size = len(documents)
    if size == 1:
        return Mixtures.real(np.zeros(count, dtype=np.int64))
    neighbours = min(NEIGHBOURS, size - 1)
    smote = PairSmote(
        sampling_strategy={1: size + count}, random_state=seed, k_neighbors=neighbours
    )
    # SMOTE insists on a second class, which it then ignores.
    smote.fit_resample(np.vstack([documents, documents[:1]]), np.append(np.ones(size, int), 0))
    return smote.mixtures_


class Balancer:
    """Draws epochs of the data's own size in which every cause has the same share."""

    def __init__(self, documents: Floats, labels: Ints, seed: int) -> None:
        self.causes = [np.flatnonzero(labels == cause) for cause in np.unique(labels)]
        self.share = -(-len(labels) // len(self.causes))
        self.synthetic = []
        for number, rows in enumerate(self.causes):
            lacking = max(self.share - len(rows), 0)
            made = Mixtures.real(rows[:0])
            if lacking:
                made = synthesise(documents[rows], lacking * STORED_EPOCHS, seed + number)
            self.synthetic.append(Mixtures(rows[made.first], rows[made.second], made.weights))

    def epoch(self, random: np.random.Generator) -> Mixtures:
        groups = []
        for rows, synthetic in zip(self.causes, self.synthetic, strict=True):
            real = random.permutation(rows)[: self.share]
            made = random.permutation(len(synthetic.first))[: self.share - len(real)]
            groups += [Mixtures.real(real), synthetic.take(made)]
        return Mixtures.join(groups)
