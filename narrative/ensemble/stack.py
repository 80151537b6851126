"""The meta-learner (Wolpert, 1992): a weighted sum of the learners' log-probabilities.

    p(c) ∝ exp(bias[c] + Σ weight[learner, c] · log vote[learner, c])

Fitting it by likelihood on out-of-fold votes calibrates the result, and undoes the bias of balanced
training. A sum overstates clues that repeat one another, so p is then raised to the power
1 / (t0 + t1 · confidence), where confidence is -log(1 - the largest p).
"""

from collections.abc import Sequence

import numpy as np

from narrative.learners.logit import apply_logit, fit_logit
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints, softmax

FLOOR = 1e-6  # added to every vote, so that no learner has a veto
CAUSE_PENALTY = 500.0
TEMPERATURE_PENALTY = 20.0


def _evidence(votes: Sequence[Floats], floor: float) -> Floats:
    logs = np.log(np.stack(votes, dtype=np.float32) + floor)
    return logs - logs.mean(axis=2, keepdims=True)


def _logs_and_confidence(probabilities: Floats, floor: float) -> tuple[Floats, Floats]:
    with np.errstate(divide="ignore"):
        return np.log(probabilities), -np.log1p(floor - probabilities.max(axis=1, keepdims=True))


def _tempered(logs: Floats, confidence: Floats, temperature: Floats) -> Floats:
    return softmax(logs / (temperature[0] + temperature[1] * confidence))


def fit_stack(votes: Sequence[Floats], labels: Ints, possible: Flags) -> Arrays:
    from scipy.optimize import minimize

    evidence = _evidence(votes, FLOOR)
    stack = fit_logit(evidence, labels, CAUSE_PENALTY, possible)
    logs, confidence = _logs_and_confidence(apply_logit(stack, evidence, possible), FLOOR)
    neutral, rows = np.array([1.0, 0.0]), np.arange(len(labels))

    def loss(temperature: Floats) -> float:
        right = _tempered(logs, confidence, temperature)[rows, labels]
        penalty = TEMPERATURE_PENALTY * ((temperature - neutral) ** 2).sum()
        return (penalty - np.log(right + FLOOR).sum()) / len(labels)

    best = minimize(loss, neutral, bounds=[(0.5, 2), (0, 1)], options={"ftol": 1e-6})
    return stack | {"temperature": best.x, "floor": np.array([FLOOR])}


def apply_stack(stack: Arrays, votes: Sequence[Floats], possible: Flags) -> Floats:
    floor = stack["floor"].item()
    probabilities = apply_logit(stack, _evidence(votes, floor), possible)
    return _tempered(*_logs_and_confidence(probabilities, floor), stack["temperature"])
