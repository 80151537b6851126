"""The mix of causes that is expected before a death's own evidence is read."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from narrative.learners.contracts import UNDETERMINED
from narrative.records.reader import read_table
from narrative.records.values import number
from narrative.runtime.arrays import Floats, normalise
from narrative.runtime.errors import InputError, listing, suggestion

Prior = str | Path | Mapping[str, float]  # "training", "uniform", a table's path, or its contents
_LEAST_MIX = 0.3  # of an even share


def resolve_prior(prior: Prior, causes: Sequence[str]) -> Prior:
    """Read a prior's file and check its causes against the model's."""
    if isinstance(prior, str) and prior in ("training", "uniform"):
        return prior
    given = _read(Path(prior)) if isinstance(prior, str | Path) else prior
    names = {cause.casefold(): cause for cause in causes}
    weights = {}
    for cause, weight in given.items():
        if cause == UNDETERMINED:  # a row of csmf.csv, but no cause
            continue
        if (name := names.get(str(cause).strip().casefold())) is None:
            raise InputError(f"The model has no cause '{cause}'. {suggestion(str(cause), causes)}")
        if not 0 <= weight < np.inf:
            raise InputError(f"The prior gives {cause} {weight}. Give a number of zero or more.")
        weights[name] = weight
    return weights


def _read(path: Path) -> dict[str, float]:
    if not path.is_file():
        raise InputError(f"The prior is training, uniform or a file, and '{path}' is none of them.")
    table = read_table(path, ("cause", "fraction"))
    if "cause" not in table or ("fraction" not in table and len(table.columns) != 2):
        raise InputError(f"{path} needs the columns cause and fraction, as in csmf.csv.")
    values = table["fraction"] if "fraction" in table else table.drop(columns="cause").iloc[:, 0]
    if len(twice := table["cause"][table["cause"].str.casefold().duplicated()]):
        raise InputError(f"{path} lists {listing(set(twice))} twice. Keep one row for each cause.")
    try:
        return {
            c: number(text.rstrip("% ")) for c, text in zip(table["cause"], values, strict=True)
        }
    except ValueError as error:
        raise InputError(f"A fraction in {path} is not {error}. Correct it.") from error


def prior_weights(prior: Prior, causes: Sequence[str]) -> Floats:
    if not isinstance(prior, Mapping):
        return np.full(len(causes), 1 / len(causes))
    if lacking := [cause for cause in causes if cause not in prior]:
        raise InputError(f"The prior lacks {listing(lacking)}. Add each, with 0 to rule it out.")
    if not any(prior[cause] for cause in causes):
        raise InputError(f"The prior is zero for all of {listing(causes)}. Raise at least one.")
    return normalise(np.array([prior[cause] for cause in causes], dtype=float))


def with_least_shares(mix: Floats) -> Floats:
    """A mix that is partly guessed, fit to be divided by.

    Moving to another prior must not blow up a cause that was only guessed to be rare.
    """
    return normalise(np.maximum(mix, _LEAST_MIX / len(mix)))
