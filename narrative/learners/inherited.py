"""An earlier model's verdicts, translated into the local cause list."""

import numpy as np

from narrative.causes.matching import describe
from narrative.features.inputs import Inputs
from narrative.learners.base import Classifier
from narrative.runtime.arrays import Floats, Ints, normalise

NAME_DEATHS = 20  # a shared name counts as this many local deaths
ROUNDS = 20


class Inherited(Classifier):
    """Learns how often each earlier cause is each local one. Equal names start as a match."""

    reads_text = True

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        local = np.array([cause.casefold() for cause in self.task.causes])
        matches = [
            np.isin(local, [cause.casefold()]) | np.isin(local, [describe(cause).group.casefold()])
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
