"""The `lime` package's step: the ridge regression that gives the weights."""

from functools import cache
from typing import Any

import numpy as np

from narrative.runtime.arrays import Floats

RIDGE = 0.01


def lime_line(design: Floats, targets: Floats, closeness: Floats) -> Floats:
    """The intercept, then the weight of each column of `design` for the first of the `targets`."""
    from lime.lime_base import LimeBase
    from sklearn import config_context

    lime, regression = LimeBase(kernel_fn=lambda given: given), _ridge_class()(RIDGE)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        intercept, pairs, _, _ = lime.explain_instance_with_data(
            design, targets, closeness, 0, design.shape[1], "none", regression
        )
    return np.array([intercept, *(weight for _, weight in sorted(pairs))])


@cache
def _ridge_class() -> Any:
    from sklearn.linear_model import Ridge

    class FitOnlyRidge(Ridge):
        """`LimeBase` also asks for an R² and an estimate. Neither is used, and both are slow."""

        def score(self, *_: Any, **__: Any) -> None:
            return None

        def predict(self, *_: Any) -> None:
            return None

    return FitOnlyRidge
