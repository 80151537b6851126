"""Names for the kinds of array that pass between folders."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Strings = NDArray[np.object_]
Arrays = dict[str, NDArray[Any]]


def strings(size: int, value: str = "") -> Strings:
    return np.full(size, value, dtype=object)


def normalise(weights: Floats) -> Floats:
    """Scale the last axis to sum to one. All-zero rows stay zero."""
    total = weights.sum(axis=-1, keepdims=True)
    return weights / np.where(total > 0, total, 1)


def softmax(logits: Floats) -> Floats:
    return normalise(np.exp(logits - logits.max(axis=-1, keepdims=True)))


def batches(array: NDArray[Any], size: int) -> list[NDArray[Any]]:
    """The rows, at most `size` at a time. An empty array is one empty batch."""
    return np.split(array, range(size, len(array), size))


def group_rows(groups: Ints) -> list[Ints]:
    """The rows of each group. Groups are numbered from 0."""
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])


def half_precision(array: Floats) -> Floats:
    """Single-precision numbers rounded so that a model folder can keep them in half the space."""
    return array.astype(np.float16).astype(np.float32)


def array_bytes(arrays: Arrays) -> bytes:
    """The arrays as a safetensors file, which is the same on every run."""
    from safetensors.numpy import save

    return save({name: np.asarray(array, order="C") for name, array in arrays.items()})


def nested(name: str, arrays: Arrays) -> Arrays:
    """The arrays filed under a name, so that several groups can share one flat file."""
    return {f"{name}/{key}": array for key, array in arrays.items()}


def within(name: str, arrays: Arrays) -> Arrays:
    """The arrays that `nested` filed under a name."""
    prefix = f"{name}/"
    return {key[len(prefix) :]: array for key, array in arrays.items() if key.startswith(prefix)}
