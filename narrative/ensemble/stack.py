"""The meta-learner: a weighted sum of the learners' log-probabilities.

Fitting it by likelihood on out-of-fold predictions calibrates the result, and undoes the bias of
balanced training. A sum overstates clues that repeat one another, so its temperature then rises
with its confidence.
"""

from collections.abc import Sequence

import numpy as np

from narrative.learners.logit import apply_logit, fit_logit
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints, softmax

FLOOR = 1e-6
CAUSE_PENALTY = 500.0
TEMPERATURE_PENALTY = 20.0


def _evidence(votes: Sequence[Floats]) -> Floats:
    logs = np.log(np.stack(votes, dtype=np.float32) + FLOOR)
    return logs - logs.mean(axis=2, keepdims=True)


def _logs(probabilities: Floats) -> tuple[Floats, Floats]:
    """Their logarithms, and each death's confidence as -log(1 - its first probability)."""
    with np.errstate(divide="ignore"):
        return np.log(probabilities), -np.log1p(FLOOR - probabilities.max(axis=1, keepdims=True))


def _tempered(logs: Floats, confidence: Floats, temperature: Floats) -> Floats:
    return softmax(logs / (temperature[0] + temperature[1] * confidence))


def fit_stack(votes: Sequence[Floats], labels: Ints, possible: Flags) -> Arrays:
    from scipy.optimize import minimize

    evidence = _evidence(votes)
    stack = fit_logit(evidence, labels, CAUSE_PENALTY, possible)
    logs, confidence = _logs(apply_logit(stack, evidence, possible))
    neutral, rows = np.array([1.0, 0.0]), np.arange(len(labels))

    def loss(temperature: Floats) -> float:
        right = _tempered(logs, confidence, temperature)[rows, labels]
        penalty = TEMPERATURE_PENALTY * ((temperature - neutral) ** 2).sum()
        return (penalty - np.log(right + FLOOR).sum()) / len(labels)

    best = minimize(loss, neutral, bounds=[(0.5, 2), (0, 1)], options={"ftol": 1e-6})
    return stack | {"temperature": best.x}


def apply_stack(stack: Arrays, votes: Sequence[Floats], possible: Flags) -> Floats:
    return _tempered(*_logs(apply_logit(stack, _evidence(votes), possible)), stack["temperature"])
