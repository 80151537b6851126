"""The pieces that every kind of sub-model stores, to JSON and arrays and back."""

from collections.abc import Mapping
from functools import cache, reduce
from typing import Any

import numpy as np

from narrative.causes.cause import Cause
from narrative.features.encoder import Encoder
from narrative.learners.base import Learner, Task
from narrative.learners.registry import learner_class
from narrative.learners.settings import Settings
from narrative.model.submodel import SubModel
from narrative.runtime.arrays import Arrays, Ints, nested, within
from narrative.text.vocabulary import Vocabulary

Description = dict[str, Any]


def pack_common(submodel: SubModel) -> tuple[Description, Arrays]:
    """A sub-model's kind, causes, encoder and learners."""
    arrays: Arrays = {}
    for name, learner in submodel.learners.items():
        arrays |= nested(f"learner/{name}", learner.state)
    description = {
        "kind": submodel.kind,
        "causes": [cause.to_json() for cause in submodel.cause_facts],
        "counts": submodel.counts.tolist(),
        "encoder": submodel.encoder.to_json(),
        "learners": {name: _settings_of(learner) for name, learner in submodel.learners.items()},
    }
    return description, arrays


def unpack_common(
    description: Description, arrays: Arrays, vocabulary: Vocabulary | None
) -> tuple[tuple[Cause, ...], Ints, Encoder, dict[str, Any]]:
    """The causes, their counts, the encoder and the learners."""
    causes = tuple(map(Cause.from_json, description["causes"]))
    encoder = Encoder.from_json(description["encoder"], vocabulary)
    names, items, words = tuple(cause.name for cause in causes), encoder.items, encoder.words
    learners = {}
    for name, stored in description["learners"].items():
        kind = learner_class(name)
        task = Task(names, _settings_for(kind, stored), items, words)
        learners[name] = kind(task, within(f"learner/{name}", arrays))
    return causes, np.array(description["counts"]), encoder, learners


def unpack_submodel(
    description: Description, arrays: Arrays, vocabulary: Vocabulary | None
) -> SubModel:
    return SubModel.kinds[description["kind"]].unpack(description, arrays, vocabulary)


def _settings_of(learner: Learner) -> dict[str, Any]:
    return {
        name: reduce(getattr, path.split("."), learner.task.settings)
        for name, path in learner.stored_settings.items()
    }


def _settings_for(kind: type[Learner], stored: Mapping[str, Any]) -> Settings:
    """The default settings, with each stored value in the place that its learner gives it today."""
    changes: dict[str, Any] = {}
    for name, value in stored.items():
        *groups, key = kind.stored_settings[name].split(".")
        place = changes
        for group in groups:
            place = place.setdefault(group, {})
        place[key] = value
    return _defaults().changed(**changes) if changes else _defaults()


@cache
def _defaults() -> Settings:
    return Settings()
