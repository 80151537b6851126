"""The meta-learner of an adapted model, which starts from the earlier model's verdict.

    p(c) ∝ anchor(c)^a · exp(bias[c]) · Π (vote[learner, c] / its mean vote for c)^weight[learner]

A ridge penalty holds a at 1 and the rest at 0, so that the local deaths change the verdict only as
far as they show it to be wrong. A local learner has no say on a cause that those deaths lack.
"""

from collections.abc import Sequence

import numpy as np

from narrative.runtime.arrays import Arrays, Flags, Floats, Ints, softmax

FLOOR = 1e-6  # added to the anchor
LOCAL_FLOOR = 1e-2  # and to the local votes, which rest on few deaths
BARRED = 1e-15  # only a rule makes the anchor give a cause so little
WEIGHT_PENALTY = 100.0
BIAS_PENALTY = 15.0


def _evidence(stack: Arrays, votes: Sequence[Floats]) -> Floats:
    logs = np.log((np.stack(votes) + stack["floors"][:, None, None]) / stack["means"][:, None])
    return np.where(stack["heard"][:, None], logs, 0)


def _probabilities(evidence: Floats, weights: Floats, bias: Floats, possible: Flags) -> Floats:
    return softmax(np.where(possible, np.tensordot(weights, evidence, 1) + bias, -np.inf))


def fit_anchored(votes: Sequence[Floats], labels: Ints, possible: Flags, anchor: int) -> Arrays:
    """`votes[anchor]` is the earlier model's.

    A death whose label a rule barred, such as a stillbirth that the answers say was born alive,
    is left out. No weight could get it right, and it would lower the trust in every other verdict.
    """
    from scipy.optimize import Bounds, minimize

    reachable = votes[anchor][np.arange(len(labels)), labels] > BARRED
    votes = [vote[reachable] for vote in votes]
    labels, possible = labels[reachable], possible[reachable]
    learners, causes = len(votes), possible.shape[1]
    truth, is_anchor = np.eye(causes)[labels], np.arange(learners) == anchor
    floors = np.where(is_anchor, FLOOR, LOCAL_FLOOR)
    means = np.stack(votes).sum(axis=1) / max(len(labels), 1) + floors[:, None]
    means[anchor] = 1
    stack: Arrays = {"floors": floors, "means": means}
    stack["heard"] = is_anchor[:, None] | truth.any(axis=0)
    evidence, possible = _evidence(stack, votes), possible | (truth > 0)
    start = np.concatenate([is_anchor, np.zeros(causes)])
    penalties = np.repeat([WEIGHT_PENALTY, BIAS_PENALTY], [learners, causes])

    def objective(values: Floats) -> tuple[float, Floats]:
        fitted = _probabilities(evidence, values[:learners], values[learners:], possible)
        errors, moves = fitted - truth, values - start
        slopes = np.concatenate([np.tensordot(evidence, errors, 2), errors.sum(axis=0)])
        loss = -np.log(fitted[truth > 0]).sum() + penalties @ moves**2 / 2
        return loss, slopes + penalties * moves

    bounds = Bounds(np.repeat([0, -np.inf], [learners, causes]))
    best = minimize(objective, start, jac=True, bounds=bounds).x
    return stack | {"weights": best[:learners], "bias": best[learners:]}


def apply_anchored(stack: Arrays, votes: Sequence[Floats], possible: Flags) -> Floats:
    return _probabilities(_evidence(stack, votes), stack["weights"], stack["bias"], possible)
