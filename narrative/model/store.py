"""The model folder: JSON and safetensors, with a checksum for each file."""

import json
import re
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load as load_arrays

from narrative.runtime.arrays import Arrays, array_bytes
from narrative.runtime.destinations import OutputFolder
from narrative.runtime.errors import InputError

FORMAT = 2
INDEX = "model.json"
_VOCABULARY = "vocabulary.json"
_COMMON = "common"
# What every sub-model would repeat, such as a frozen encoder, is stored once.
_SHARED = re.compile("learner/[^/]+/shared/")
_SMALLER = {"float32": "float16", "int32": "int16"}
_LARGE = 10_000  # numbers


@dataclass(frozen=True)
class Stored:
    """A model as plain data."""

    format: int
    index: dict[str, Any]  # the method, the facts for the card, and each sub-model's description
    arrays: dict[str, Arrays]  # by module
    common: Arrays  # those of the model as a whole
    vocabulary: dict[str, Any] | None
    checksum: str = ""  # of the folder that it was read from


def _json_bytes(data: Any) -> bytes:
    return json.dumps(data, indent=1).encode() + b"\n"


def _digest(data: Any) -> str:
    return sha256(json.dumps(data).encode()).hexdigest()


def _checksum(name: str, content: bytes) -> str:
    """JSON is summed by value, since copying between systems may change its line ends."""
    return _digest(json.loads(content)) if name.endswith(".json") else sha256(content).hexdigest()


def _shrunk(arrays: Arrays) -> Arrays:
    """Each large array in a smaller type, if that loses nothing. Its name then ends in its type."""
    shrunk = {}
    for name, array in arrays.items():
        smaller = _SMALLER.get(array.dtype.name) if array.size >= _LARGE else None
        if smaller and np.abs(array).max() < 2**15 and np.array_equal(array.astype(smaller), array):
            shrunk[f"{name}:{array.dtype.name}"] = array.astype(smaller)
        else:
            shrunk[name] = array
    return shrunk


def _restored(arrays: Arrays) -> Arrays:
    restored = {}
    for stored_name, array in arrays.items():
        name, _, kind = stored_name.partition(":")
        restored[name] = array.astype(kind) if kind else array
    return restored


def _files(stored: Stored) -> dict[str, bytes]:
    files, common = {}, dict(stored.common)
    for module, arrays in stored.arrays.items():
        common |= {name: array for name, array in arrays.items() if _SHARED.match(name)}
        private = {name: array for name, array in arrays.items() if not _SHARED.match(name)}
        files[f"{module}.safetensors"] = array_bytes(_shrunk(private))
    files[f"{_COMMON}.safetensors"] = array_bytes(common)
    if stored.vocabulary:
        files[_VOCABULARY] = _json_bytes(stored.vocabulary)
    body = stored.index | {"files": {name: _checksum(name, data) for name, data in files.items()}}
    return files | {INDEX: _json_bytes({"format": FORMAT, "checksum": _digest(body), **body})}


def checksum_of(stored: Stored) -> str:
    """The checksum that the model's folder would have."""
    return json.loads(_files(stored)[INDEX])["checksum"]


def write_folder(stored: Stored, card: str, folder: Path) -> None:
    with OutputFolder(folder, "model").draft() as draft:
        for name, content in (_files(stored) | {"README.md": card.encode()}).items():
            (draft / name).write_bytes(content)


def read_folder(folder: Path) -> Stored:
    """The folder's contents, in the format that it was written in."""
    index, files = _checked_files(folder)
    vocabulary = json.loads(files.pop(_VOCABULARY)) if _VOCABULARY in files else None
    by_file = {
        name.removesuffix(".safetensors"): _restored(load_arrays(data))
        for name, data in files.items()
    }
    common = by_file.pop(_COMMON)
    shared = {name: common.pop(name) for name in list(common) if _SHARED.match(name)}
    arrays = {module: private | shared for module, private in by_file.items()}
    version, checksum = index.pop("format"), index.pop("checksum")
    del index["files"]
    return Stored(version, index, arrays, common, vocabulary, checksum)


def _checked_files(folder: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    name, files = INDEX, {}
    try:
        index = json.loads((folder / INDEX).read_bytes())
        if index["format"] > FORMAT:
            raise InputError(
                f"{folder} has model format {index['format']}, and this version of narrative reads "
                f"up to {FORMAT}. Upgrade narrative."
            )
        body = {key: value for key, value in index.items() if key not in ("format", "checksum")}
        if index["checksum"] != _digest(body):
            raise ValueError
        for name, expected in index["files"].items():
            files[name] = (folder / name).read_bytes()
            if _checksum(name, files[name]) != expected:
                raise ValueError
    except (InputError, PermissionError):
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        state = "missing" if isinstance(error, FileNotFoundError) else "damaged"
        raise InputError(
            f"{folder} is not a whole model folder: {name} is {state}. Copy the folder again from "
            "its source, or train a new one."
        ) from error
    return index, files
