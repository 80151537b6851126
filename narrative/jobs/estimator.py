"""The ensemble as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from narrative.jobs.train import train
from narrative.learners.settings import Config
from narrative.model.model import as_records
from narrative.runtime.arrays import Floats
from narrative.runtime.parallel import Compute


class NarrativeClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier of deaths.

    `X` is a list of narratives, a DataFrame in the plain layout, or (outside scikit-learn's
    splitters, which cannot index it) `Records`.
    `predict` always names a cause; `model_.predict` also says which deaths are undetermined.

    Args:
        method, config, seed: As for `narrative.train`.
        workers: Processes for fitting. By default one for each core.

    Example:
        >>> NarrativeClassifier(config="quick").fit(narratives, causes).predict(["She drowned."])
    """

    def __init__(
        self,
        method: str = "ensemble",
        config: Config = "default",
        seed: int | None = None,
        workers: int | None = None,
    ) -> None:
        self.method, self.config, self.seed, self.workers = method, config, seed, workers

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        records, labels = as_records(X), column_or_1d(y)
        check_consistent_length(records.ids, labels)
        known = pd.notna(labels)
        self.classes_ = np.unique(labels[known])
        labelled = replace(records, causes=np.where(known, labels.astype(str), "").astype(object))
        self.model_ = train(
            labelled, None, self.method, self.config, self.seed, Compute(self.workers)
        )
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        by_cause = dict(zip(self.model_.causes, self.model_.predict_proba(X).T, strict=True))
        never = np.zeros_like(next(iter(by_cause.values())))
        return np.column_stack([by_cause.get(name, never) for name in self.classes_.astype(str)])

    def predict(self, X: Any) -> Any:
        columns = self.predict_proba(X).argmax(axis=1)
        return self.classes_[columns]
