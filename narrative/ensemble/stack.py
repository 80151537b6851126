"""The meta-learner: a weighted sum of the learners' log-probabilities.

Fitting it by likelihood on out-of-fold predictions calibrates the result, and undoes the bias of
balanced training.
"""

from collections.abc import Sequence

import numpy as np

from narrative.learners.logit import apply_logit, fit_logit
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints

FLOOR = 1e-6
CAUSE_PENALTY = 500.0


def _evidence(votes: Sequence[Floats]) -> Floats:
    logs = np.log(np.stack(votes, dtype=np.float32) + FLOOR)
    return logs - logs.mean(axis=2, keepdims=True)


def fit_stack(votes: Sequence[Floats], labels: Ints, possible: Flags) -> Arrays:
    return fit_logit(_evidence(votes), labels, CAUSE_PENALTY, possible)


def apply_stack(stack: Arrays, votes: Sequence[Floats], possible: Flags) -> Floats:
    return apply_logit(stack, _evidence(votes), possible)
