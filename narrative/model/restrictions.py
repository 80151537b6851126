"""The causes that a death cannot have had."""

from collections.abc import Sequence

import numpy as np

from narrative.causes.cause import Cause
from narrative.features.inputs import Inputs
from narrative.runtime.arrays import Flags


def possible_causes(causes: Sequence[Cause], inputs: Inputs) -> Flags:
    """Deaths by causes: false where the cause cannot befall that sex."""
    sexes = np.array([cause.sex for cause in causes])
    barred = np.outer(inputs.female, sexes == "male") | np.outer(inputs.male, sexes == "female")
    return ~barred | barred.all(axis=1, keepdims=True)
