"""Arrays and JSON as bytes that are the same on every run."""

import json
from typing import Any

import numpy as np
from safetensors.numpy import save

from narrative.runtime.arrays import Arrays


def array_bytes(arrays: Arrays) -> bytes:
    return save({name: np.asarray(array, order="C") for name, array in arrays.items()})


def json_bytes(data: Any) -> bytes:
    return json.dumps(data, indent=1).encode() + b"\n"
