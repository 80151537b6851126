"""The meta-learner: a weighted sum of the learners' log-probabilities.

Each learner has one weight, adjusted for each cause under a ridge penalty, and each cause has a
bias. Fitting by likelihood on out-of-fold predictions calibrates the result and undoes the bias of
balanced training.
"""

from collections.abc import Sequence

import numpy as np

from narrative.runtime.arrays import Arrays, Flags, Floats, Ints, softmax

FLOOR = 1e-6
WEIGHT_PENALTY = 2.0
CAUSE_PENALTY = 100.0
BIAS_PENALTY = 1.0


def _evidence(votes: Sequence[Floats]) -> Floats:
    logs = np.log(np.stack(votes).astype(np.float32) + FLOOR)
    return logs - logs.mean(axis=2, keepdims=True)


def _probabilities(weights: Floats, bias: Floats, evidence: Floats, possible: Flags) -> Floats:
    logits = np.einsum("mnc,mc->nc", evidence, weights.astype(np.float32)) + bias
    return softmax(np.where(possible, logits, -np.inf))


def apply_stack(stack: Arrays, votes: Sequence[Floats], possible: Flags) -> Floats:
    return _probabilities(stack["weights"], stack["bias"], _evidence(votes), possible)


def fit_stack(votes: Sequence[Floats], labels: Ints, possible: Flags, prior: Floats) -> Arrays:
    from scipy.optimize import minimize

    evidence, causes, count = _evidence(votes), len(prior), len(votes)
    truth = np.eye(causes, dtype=np.float32)[labels]
    possible = possible | (truth > 0)
    start = np.concatenate([np.full(count, 1 / count), np.zeros((count + 1) * causes)])
    penalties = np.repeat(
        [WEIGHT_PENALTY, CAUSE_PENALTY, BIAS_PENALTY], [count, count * causes, causes]
    )
    # Each parameter is scaled by its rough curvature, which cuts the iterations several times.
    spread = np.einsum("mnc,nc->mc", evidence**2, truth)
    scales = np.concatenate([spread.sum(axis=1) / 4, spread.ravel(), truth.sum(axis=0)])
    scales = (scales + penalties) ** -0.5

    def unpack(moves: Floats) -> tuple[Floats, Floats]:
        shared, own, bias = np.split(start + moves * scales, [count, count * (causes + 1)])
        return shared[:, None] + own.reshape(count, causes), np.log(prior) + bias

    def objective(moves: Floats) -> tuple[float, Floats]:
        fitted = _probabilities(*unpack(moves), evidence, possible)
        errors = (fitted - truth).astype(np.float32)
        slopes = np.einsum("mnc,nc->mc", evidence, errors)
        gradient = np.concatenate([slopes.sum(axis=1), slopes.ravel(), errors.sum(axis=0)])
        loss = -np.log(fitted[np.arange(len(labels)), labels] + 1e-300).sum()
        shift = moves * scales
        return loss + penalties @ shift**2 / 2, (gradient + penalties * shift) * scales

    # No learner's weight may be negative: a vote for a cause never counts against it.
    lowest = np.where(start > 0, -start / scales, -np.inf)
    bounds, options = [(low, None) for low in lowest], {"ftol": 1e-6, "maxiter": 100}
    best = minimize(
        objective, 0 * start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    weights, bias = unpack(best.x)
    return {"weights": weights, "bias": bias}
