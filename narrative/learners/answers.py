"""The answers as a dense matrix, and a linear discriminant on them."""

from typing import NamedTuple

import numpy as np

from narrative.features.inputs import Inputs
from narrative.learners.base import Classifier
from narrative.runtime.arrays import Floats, Ints, softmax


class Regularisation(NamedTuple):
    shrinkage: float  # of the covariance toward its diagonal
    least_variance: float
    tempering: float  # answers are far from Gaussian, so the raw scores are too sure


REGULARISATION = Regularisation(shrinkage=0.3, least_variance=0.02, tempering=0.4)


def fit_stand_ins(inputs: Inputs) -> Floats:
    """An unknown item is not a no: its mean among the known ones stands in for it."""
    known = (~np.isnan(inputs.items)).sum(axis=0)
    return (np.nansum(inputs.items, axis=0) / known.clip(1)).astype(np.float32)


def answer_features(inputs: Inputs, stand_ins: Floats) -> Floats:
    """Items, quantities, sex and age, with `stand_ins` for the unknown items."""
    items = np.where(np.isnan(inputs.items), stand_ins, inputs.items)
    return np.hstack([items, np.nan_to_num(inputs.quantities), inputs.profile], dtype=np.float32)


def cause_means(features: Floats, labels: Ints, causes: int, pull: float | Floats) -> Floats:
    """Each cause's mean, as if it had `pull` more deaths at the overall mean."""
    members = np.eye(causes, dtype=features.dtype)[labels]
    return (members.T @ features + pull * features.mean(axis=0)) / (members.sum(0)[:, None] + pull)


def discriminant(
    means: Floats, covariance: Floats, counts: Ints, regularisation: Regularisation
) -> tuple[Floats, Floats]:
    """The weights and biases of a regularised linear discriminant (Friedman, 1989).

    With S the covariance shrunk toward its diagonal, cause c has the weights w = tempering S⁻¹ m
    for its mean m, and the bias log(1 + its deaths) - m·w / 2.
    """
    shrinkage, least_variance, tempering = regularisation
    diagonal = np.diag(shrinkage * np.diag(covariance) + least_variance)
    shrunk = (1 - shrinkage) * covariance + diagonal
    weights = tempering * np.linalg.solve(shrunk, means.T)
    return weights, np.log1p(counts) - (means.T * weights).sum(axis=0) / 2


class Linear(Classifier):
    """Linear discriminant analysis, which needs fewer deaths per cause than logistic regression."""

    title = "Answers, added up (linear model)"
    reads_answers = True

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        stand_ins, causes = fit_stand_ins(inputs), len(self.task.causes)
        features = answer_features(inputs, stand_ins).astype(float)
        means = cause_means(features, labels, causes, pull=1)
        residuals = features - means[labels]
        counts = np.bincount(labels, minlength=causes)
        covariance = residuals.T @ residuals / len(labels)
        weights, bias = discriminant(means, covariance, counts, REGULARISATION)
        self.state = {"stand_ins": stand_ins, "weights": weights, "bias": bias}

    def predict_proba(self, inputs: Inputs) -> Floats:
        features = answer_features(inputs, self.state["stand_ins"])
        return softmax(features @ self.state["weights"] + self.state["bias"])
