"""An earlier model's verdicts, translated into the adapted model's cause list."""

import numpy as np

from narrative.features.inputs import Inputs
from narrative.learners.base import Classifier
from narrative.runtime.arrays import Floats, Ints, normalise

UNKNOWN_DEATHS = 0.1  # of each earlier cause, believed in advance to have any local cause
ROUNDS = 20


class Inherited(Classifier):
    """table[e, c] is how often a death of the earlier cause e has the cause c here.

    `Task.counterparts` fixes most of it. Where the local list has a cause that the earlier one does
    not know, expectation-maximisation finds the earlier causes that feed it.
    """

    title = "The earlier model"
    reads_text = True

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        counterparts = self.task.counterparts
        assert counterparts is not None
        truth = np.eye(len(self.task.causes))[labels]
        unknown = ~counterparts.any(axis=0)
        prior = counterparts + UNKNOWN_DEATHS * unknown * truth.mean(axis=0)
        table = normalise(prior)
        for _ in range(ROUNDS):
            origins = normalise(inputs.inherited * table.T[labels])
            table = normalise(origins.T @ truth + prior)
        self.state = {"table": table}

    def predict_proba(self, inputs: Inputs) -> Floats:
        return normalise(inputs.inherited @ self.state["table"])
