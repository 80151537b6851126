"""Naive Bayes over yes and no answers (Miasnikof and others, 2015).

    P(cause | answers) ∝ P(cause) Π over items of (r if the answer is yes, else 1 - r)
    r = (the cause's deaths with the item + smoothing) / (the cause's deaths + 2 smoothing)

Without smoothing it is the nbc4va package's model.
"""

from typing import ClassVar

import numpy as np

from narrative.features.inputs import Inputs
from narrative.learners.base import Cost
from narrative.learners.classic.base import ClassicClassifier, LabelledAnswers, endorsed
from narrative.runtime.arrays import Floats, softmax

# Stands in for a rate of zero, so that a death which contradicts every cause is still ranked.
_NEVER = 1e-30


class NaiveBayes(ClassicClassifier):
    title = "Naive Bayes"
    cost = Cost(quick_to_fit=True)
    stored_settings: ClassVar = {"prior": "classic.naive_bayes.prior"}

    @property
    def uses_training_mix(self) -> bool:
        return self.settings.naive_bayes.prior == "training"

    def _learn(
        self, training: LabelledAnswers, inputs: Inputs, random: np.random.Generator
    ) -> None:
        settings = self.settings.naive_bayes
        sizes = training.sizes
        rates = (training.counts + settings.smoothing) / (sizes[:, None] + 2 * settings.smoothing)
        log_yes, log_no = np.log(np.maximum([rates, 1 - rates], _NEVER))
        log_prior = np.log(sizes) if settings.prior == "training" else 0
        self.state |= {"log_odds": log_yes - log_no, "bias": log_no.sum(axis=1) + log_prior}

    def _weigh(self, inputs: Inputs) -> Floats:
        yes = endorsed(inputs).astype(float)
        return softmax(yes @ self.state["log_odds"].T + self.state["bias"])
