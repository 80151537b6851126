"""An earlier model's verdicts, translated into the local cause list."""

import numpy as np

from narrative.learners.base import Learner
from narrative.learners.inputs import Inputs
from narrative.records.causes import group_of
from narrative.runtime.arrays import Floats, Ints, normalise

NAME_DEATHS = 20  # a shared name counts as this many local deaths
ROUNDS = 20


class Inherited(Learner):
    """Learns how often each earlier cause is each local one. Equal names start as a match."""

    reads_text = True

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        local = np.array([cause.casefold() for cause in self.task.causes])
        matches = [
            np.isin(local, [cause.casefold()]) | np.isin(local, [group_of(cause).casefold()])
            for cause in self.task.inherited
        ]
        truth, earlier = np.eye(len(local))[labels], inputs.inherited
        prior = NAME_DEATHS * normalise(np.array(matches, dtype=float)) + truth.mean(axis=0) + 1e-6
        table = normalise(prior)
        for _ in range(ROUNDS):
            table = normalise(normalise(earlier * table.T[labels]).T @ truth + prior)
        self.state = {"table": table}

    def predict_proba(self, inputs: Inputs) -> Floats:
        return normalise(inputs.inherited @ self.state["table"])
