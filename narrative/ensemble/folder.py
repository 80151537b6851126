"""The model folder: JSON and safetensors, with a checksum for each file."""

import json
import re
from dataclasses import replace
from functools import partial
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load as load_arrays

from narrative.ensemble.card import card
from narrative.ensemble.encoder import Encoder
from narrative.ensemble.model import ALL, Model
from narrative.ensemble.part import Part
from narrative.ensemble.storage import array_bytes, json_bytes
from narrative.learners.registry import learner_class
from narrative.learners.settings import load_settings
from narrative.records.items import ItemRules
from narrative.runtime.arrays import Arrays, nested, within
from narrative.runtime.errors import InputError, suggestion
from narrative.runtime.outputs import whole_folder
from narrative.text.vocabulary import Vocabulary

FORMAT = 1
INDEX = "model.json"
SHIPPED = "phmrc"
_COMMON = re.compile("learner/[^/]+/shared/")
EXPERT = ("interva4", "interva5", "insilicova")


def _pack(part: Part) -> tuple[dict[str, Any], Arrays]:
    arrays, sources = nested("reference", part.reference), {}
    for name, learner in part.learners.items():
        arrays |= nested(f"learner/{name}", learner.state)
    for team, stack in part.stacks.items():
        arrays |= nested(f"stack/{team}", stack)
    for module, source in part.sources.items():
        sources[module], own = _pack(source)
        arrays |= nested(f"source/{module}", own)
    task, rules = part.first_learner.task, part.encoder.rules
    description = {
        "causes": part.causes,
        "counts": part.counts.tolist(),
        "settings": task.settings.shareable(),
        "learners": list(part.learners),
        "teams": list(part.stacks),
        "words": len(task.words),
        "rules": None if rules is None else rules.to_json(),
        "sources": sources,
    }
    return description, arrays


def _unpack(stored: dict[str, Any], arrays: Arrays, vocabulary: Vocabulary | None) -> Part:
    rules = None if stored["rules"] is None else ItemRules.from_json(stored["rules"])
    part = Part(
        tuple(stored["causes"]),
        np.array(stored["counts"]),
        Encoder(vocabulary if stored["words"] else None, rules),
        learners={},
        stacks={team: within(f"stack/{team}", arrays) for team in stored["teams"]},
        reference=within("reference", arrays),
        sources={
            module: _unpack(source, within(f"source/{module}", arrays), vocabulary)
            for module, source in stored["sources"].items()
        },
    )
    task = part.task(load_settings(stored["settings"]))
    task = replace(task, words=task.words[: stored["words"]])
    for name in stored["learners"]:
        part.learners[name] = learner_class(name)(task, within(f"learner/{name}", arrays))
    return part


def _contents(model: Model) -> dict[str, bytes]:
    contents, parts = {}, {}
    # What every sub-model would repeat, such as a frozen encoder, is stored once.
    common: Arrays = {} if model.vectors is None else {"vectors": model.vectors}
    for module, part in model.parts.items():
        parts[module], arrays = _pack(part)
        common |= {name: arrays.pop(name) for name in list(arrays) if _COMMON.match(name)}
        contents[f"{module}.safetensors"] = array_bytes(arrays)
    contents["common.safetensors"] = array_bytes(common)
    if model.vocabulary:
        contents["vocabulary.json"] = json_bytes(model.vocabulary.to_json())
    body = {
        "method": model.method,
        "facts": model.facts,
        "parts": parts,
        "files": {name: _checksum(name, content) for name, content in contents.items()},
    }
    return contents | {INDEX: json_bytes({"format": FORMAT, "checksum": _digest(body), **body})}


def _digest(data: Any) -> str:
    return sha256(json.dumps(data).encode()).hexdigest()


def _checksum(name: str, content: bytes) -> str:
    """JSON is summed by value, since copying between systems may change its line ends."""
    return _digest(json.loads(content)) if name.endswith(".json") else sha256(content).hexdigest()


def fingerprint(model: Model) -> str:
    return json.loads(_contents(model)[INDEX])["checksum"]


def save(model: Model, folder: Path) -> None:
    if model.prepare:
        raise InputError(f"{model.method} is built in and needs no folder. Load it by its name.")
    with whole_folder(folder) as draft:
        for name, content in (_contents(model) | {"README.md": card(model).encode()}).items():
            (draft / name).write_bytes(content)


def load(
    model: str | Path = SHIPPED,
    hiv: str | None = None,
    malaria: str | None = None,
    probbase: str | Path | None = None,
) -> Model:
    """Open a model folder, or a built-in model by its name."""
    folder = Path(model)
    built_in = model in (SHIPPED, *EXPERT)
    if built_in and (folder / INDEX).exists():
        raise InputError(
            f"'{model}' names both a built-in model and a model folder here. Write ./{model} for "
            "the folder, or rename the folder to use the built-in model."
        )
    if model in EXPERT:
        return _expert(str(model), hiv, malaria, Path(probbase) if probbase else None)
    if hiv or malaria or probbase:
        raise InputError(
            "--hiv, --malaria and --probbase belong to the expert models. Leave them out, or add "
            "--model interva5."
        )
    if built_in:
        folder = Path(str(files("narrative.models") / SHIPPED))
    if not folder.is_dir():
        hint = suggestion(str(model), [SHIPPED, *EXPERT])
        raise InputError(f"'{model}' is neither a model folder nor a built-in model. {hint}")
    return _assemble(*_read(folder))


def _read(folder: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    name, contents = INDEX, {}
    try:
        index = json.loads((folder / INDEX).read_bytes())
        if (version := index.pop("format")) > FORMAT:
            raise InputError(
                f"{folder} has model format {version}, and this version of narrative reads up to "
                f"{FORMAT}. Upgrade narrative."
            )
        checksum = index.pop("checksum")
        if checksum != _digest(index):
            raise ValueError
        for name, expected in index["files"].items():
            contents[name] = (folder / name).read_bytes()
            if _checksum(name, contents[name]) != expected:
                raise ValueError
    except (InputError, PermissionError):
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        state = "missing" if isinstance(error, FileNotFoundError) else "damaged"
        raise InputError(
            f"{folder} is not a whole model folder: {name} is {state}. Copy the folder again from "
            "its source, or make a new one with `narrative train`."
        ) from error
    return index | {"checksum": checksum}, contents


def _assemble(index: dict[str, Any], contents: dict[str, bytes]) -> Model:
    vocabulary, common = None, load_arrays(contents["common.safetensors"])
    if "vocabulary.json" in contents:
        vocabulary = Vocabulary.from_json(json.loads(contents["vocabulary.json"]))
    parts = {
        module: _unpack(stored, load_arrays(contents[f"{module}.safetensors"]) | common, vocabulary)
        for module, stored in index["parts"].items()
    }
    settings = load_settings(next(iter(index["parts"].values()))["settings"])
    model = Model(index["method"], settings, parts, common.get("vectors"), index["facts"])
    model.fingerprint = index["checksum"]
    return model


def _expert(name: str, hiv: str | None, malaria: str | None, probbase: Path | None) -> Model:
    from narrative.learners.expert.builtin import expert_learner, prepare

    learner = expert_learner(name, hiv, malaria, probbase)
    task = learner.task
    encoder = Encoder(None, ItemRules.of_names(task.items, learner.questions))
    part = Part(task.causes, np.zeros(len(task.causes), dtype=int), encoder, {name: learner})
    return Model(name, task.settings, {ALL: part}, prepare=partial(prepare, learner))
