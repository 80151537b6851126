"""The mix of causes that is expected before a death's own evidence is read."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from narrative.runtime.arrays import Floats, normalise
from narrative.runtime.errors import InputError, listing, suggestion

Prior = str | Path | Mapping[str, float]  # "training", "uniform", a table's path, or its contents


def resolve_prior(prior: Prior, causes: Sequence[str]) -> Prior:
    """Read a prior's file and check its causes against the model's."""
    if prior in ("training", "uniform"):
        return prior
    given = prior if isinstance(prior, Mapping) else _read(Path(prior))
    names = {cause.casefold(): cause for cause in causes}
    weights = {}
    for cause, weight in given.items():
        if (name := names.get(cause.strip().casefold())) is None:
            raise InputError(f"The model has no cause '{cause}'. {suggestion(cause, causes)}")
        if not 0 <= weight < np.inf:
            raise InputError(f"The prior gives {cause} {weight}. Give a number of zero or more.")
        weights[name] = weight
    return weights


def _read(path: Path) -> dict[str, float]:
    raise NotImplementedError


def prior_weights(prior: Prior, causes: Sequence[str]) -> Floats:
    if not isinstance(prior, Mapping):
        return np.full(len(causes), 1 / len(causes))
    if lacking := [cause for cause in causes if cause not in prior]:
        raise InputError(f"The prior lacks {listing(lacking)}. Add each, with 0 to rule it out.")
    if not any(prior[cause] for cause in causes):
        raise InputError(f"The prior is zero for all of {listing(causes)}. Raise at least one.")
    return normalise(np.array([prior[cause] for cause in causes], dtype=float))
