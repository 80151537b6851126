"""One hidden layer on the answers, alone or joined with the narrative."""

import numpy as np

from narrative.features.inputs import Inputs
from narrative.learners.answers import answer_features, cause_means, fit_stand_ins
from narrative.learners.base import Classifier, Cost
from narrative.learners.cues import cue_features, cue_table
from narrative.learners.ngram import fit_terms, term_weights
from narrative.runtime.arrays import Arrays, Floats, Ints, half_precision, softmax

VECTOR_WEIGHT = 0.15


def relevance(features: Floats, labels: Ints, causes: int) -> Floats:
    """A weight for each column, larger where the causes differ in it."""
    between = cause_means(features, labels, causes, pull=5).std(axis=0)
    weights = np.sqrt(between) / (features.std(axis=0) + 0.05)
    return weights / (weights.mean() or 1)


class Perceptron(Classifier):
    title = "Patterns of answers (neural network)"
    reads_answers = True
    cost = Cost(uses_gpu=True)

    def _fit_features(self, inputs: Inputs) -> Arrays:
        return {}

    def _features(self, inputs: Inputs) -> tuple[Floats, Floats]:
        """Columns to weigh by their relevance, and columns to take as they are."""
        return answer_features(inputs, self.state["stand_ins"]), np.zeros(
            (len(inputs), 0), dtype=np.float32
        )

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        from narrative.learners.networks.perceptron_training import fit_perceptron

        self.state = {"stand_ins": fit_stand_ins(inputs)} | self._fit_features(inputs)
        weighed, plain = self._features(inputs)
        features = np.hstack([weighed, plain])
        scales = np.append(
            relevance(weighed, labels, len(self.task.causes)), np.ones(plain.shape[1])
        )
        self.state |= {"centre": features.mean(axis=0), "scales": scales.astype(np.float32)}
        layers, self.curves = fit_perceptron(self.task, self._scaled(features), labels, seed)
        self.state |= layers

    def _scaled(self, features: Floats) -> Floats:
        return (features - self.state["centre"]) * self.state["scales"]

    def predict_proba(self, inputs: Inputs) -> Floats:
        state, features = self.state, self._scaled(np.hstack(self._features(inputs)))
        hidden = np.maximum(features @ state["hidden"] + state["hidden_bias"], 0)
        return softmax(hidden @ state["output"] + state["output_bias"])


class Joint(Perceptron):
    """Sees answers, cues and the narrative's mean word vector at once, so they can interact."""

    title = "Words and answers together (neural network)"
    reads_text = True
    needs_vectors = True

    def _fit_features(self, inputs: Inputs) -> Arrays:
        assert self.task.vectors is not None
        terms = fit_terms(inputs, self.task)
        return terms | {
            "cues": cue_table(self.task),
            "vectors": half_precision(VECTOR_WEIGHT * self.task.vectors),
        }

    def _features(self, inputs: Inputs) -> tuple[Floats, Floats]:
        vectors = self.state["vectors"]
        cues = cue_features(inputs.tokens, self.state["cues"])
        meaning = term_weights(inputs.tokens, self.state)[:, : len(vectors)] @ vectors
        return np.hstack([answer_features(inputs, self.state["stand_ins"]), cues]), meaning
