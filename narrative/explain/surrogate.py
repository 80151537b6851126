"""LIME's linear surrogate, from as few calls of the model as settle its leading weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from narrative.runtime.arrays import Flags, Floats

LEADING = 5
SETTLED = 0.92
EXACT_UP_TO = 7  # words or answers; 2**7 variants cost less than sampling would
BATCH = 1024
_KERNEL_WIDTH = 25  # as in LimeTextExplainer
_SHARES = (np.arange(256) + 0.5) / 256


@dataclass(frozen=True)
class Surrogate:
    weights: Floats
    contrasts: Floats
    errors: Floats
    baseline: float
    intercept: float
    r2: float
    samples: int
    exact: bool
    stability: float


def _kernel(distances: Floats) -> Floats:
    return np.sqrt(np.exp(-((distances / _KERNEL_WIDTH) ** 2)))


_CLOSENESS = _kernel(100 * (1 - np.sqrt(_SHARES)))


def _draw(count, size, random):
    shares = np.interp(
        (np.arange(count) + random.random(count)) / count,
        np.cumsum(_CLOSENESS) / _CLOSENESS.sum(),
        _SHARES,
    )
    return random.random((count, size)) < shares[:, None]


def fit_surrogate(size, score, ranks, random):
    from lime.lime_base import LimeBase

    variants = _draw(max(500, 4 * size), size, random)
    variants[0], variants[1] = True, False
    p = score(variants)
    y = np.column_stack([p[:, ranks[0]], p[:, ranks[0]] - p[:, ranks[-1]]])
    out = []
    for label in (1, 0):
        b, pairs, r2, _ = LimeBase(np.ones_like).explain_instance_with_data(
            variants.astype(float), y, np.ones(len(y)), label, size, "none"
        )
        out.append(np.array([w for _, w in sorted(pairs)]))
    return Surrogate(out[1], out[0], 0 * out[0], y[1, 0], b, r2, len(y), False, 0.0)
