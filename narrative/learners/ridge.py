"""Ridge regression on one-hot causes, which ranks short texts better than logistic regression."""

from typing import Any

import numpy as np

from narrative.runtime.arrays import Floats, Ints

SHARPNESS = 8.0  # turns ridge scores into rough probabilities; the meta-learner calibrates them


def fit_ridge(features: Any, labels: Ints, causes: int, penalty: float) -> tuple[Floats, Floats]:
    """Weights and biases, scaled so that a softmax of their scores is a rough probability.

    The weights W minimise |XW + b - T|² + penalty |W|² (Hoerl and Kennard, 1970), where T is the
    one-hot causes. Rare causes get larger targets, so that their scores are as spread.

    All causes are solved at once by conjugate gradients. The `Ridge` of scikit-learn takes them one
    at a time, and with its defaults needs twice the CPU time on narratives.
    """
    counts = np.bincount(labels, minlength=causes)
    heights = (counts.mean() / np.maximum(counts, 1)) ** 0.5
    targets = np.diag(heights.astype(np.float32))[labels]
    centre = np.asarray(features.mean(axis=0), dtype=np.float32).ravel()
    residual = features.T @ (targets - targets.mean(axis=0))
    weights, direction = np.zeros_like(residual), residual.copy()
    size = first = (residual**2).sum(axis=0)
    for _ in range(200):
        if (size <= 1e-5 * first).all():
            break
        curved = features.T @ (features @ direction - centre @ direction) + penalty * direction
        step = size / ((direction * curved).sum(axis=0) + 1e-30)
        weights += step * direction
        residual -= step * curved
        size, before = (residual**2).sum(axis=0), size
        direction = residual + size / (before + 1e-30) * direction
    return SHARPNESS * weights, SHARPNESS * (targets.mean(axis=0) - centre @ weights)
