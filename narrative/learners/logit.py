"""Logistic regression on evidence that is given for each cause, with weights shared among causes.

Each kind of evidence has one weight, adjusted for each cause under a ridge penalty, and each cause
has a bias. With so few free parameters it fits a cause that has a handful of deaths.
"""

import numpy as np

from narrative.runtime.arrays import Arrays, Flags, Floats, Ints, softmax

WEIGHT_PENALTY = 2.0
BIAS_PENALTY = 1.0


def apply_logit(fitted: Arrays, evidence: Floats, possible: Flags | bool = True) -> Floats:
    """Probabilities from evidence of shape (kinds, deaths, causes)."""
    logits = np.einsum("knc,kc->nc", evidence, fitted["weights"].astype(np.float32))
    return softmax(np.where(possible, logits + fitted["bias"], -np.inf))


def fit_logit(
    evidence: Floats, labels: Ints, cause_penalty: float, possible: Flags | bool = True
) -> Arrays:
    """Maximise the penalised likelihood. No shared weight may be negative."""
    from scipy.optimize import Bounds, minimize

    kinds, _, causes = evidence.shape
    truth = np.eye(causes, dtype=np.float32)[labels]
    possible, counts = possible | (truth > 0), truth.sum(axis=0)
    start = np.concatenate(
        [np.full(kinds, 1 / kinds), np.zeros(kinds * causes), np.log(counts + 0.5)]
    )
    sizes = [kinds, kinds * causes, causes]
    penalties = np.repeat([WEIGHT_PENALTY, cause_penalty, BIAS_PENALTY], sizes)
    # Each parameter is scaled by its rough curvature, which cuts the iterations several times.
    spread = np.einsum("knc,nc->kc", evidence**2, truth)
    scales = (np.concatenate([spread.sum(axis=1) / 4, spread.ravel(), counts]) + penalties) ** -0.5

    def unpack(moves: Floats) -> Arrays:
        shared, by_cause, bias = np.split(start + moves * scales, np.cumsum(sizes[:-1]))
        return {"weights": shared[:, None] + by_cause.reshape(kinds, causes), "bias": bias}

    def objective(moves: Floats) -> tuple[float, Floats]:
        fitted, shift = apply_logit(unpack(moves), evidence, possible), moves * scales
        errors = (fitted - truth).astype(np.float32)
        slopes = np.einsum("knc,nc->kc", evidence, errors)
        gradient = np.concatenate([slopes.sum(axis=1), slopes.ravel(), errors.sum(axis=0)])
        loss = -np.log(fitted[np.arange(len(labels)), labels] + 1e-300).sum()
        return loss + penalties @ shift**2 / 2, (gradient + penalties * shift) * scales

    bounds = Bounds(np.where(np.arange(len(start)) < kinds, -start / scales, -np.inf))
    options = {"ftol": 1e-6, "maxiter": 100}
    return unpack(minimize(objective, 0 * start, jac=True, bounds=bounds, options=options).x)
