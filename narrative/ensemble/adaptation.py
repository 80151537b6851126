"""What a new model takes over from an earlier one: its word vectors and its text learners."""

from dataclasses import replace

import numpy as np

from narrative.ensemble.encoder import Encoder
from narrative.ensemble.model import ALL, Model
from narrative.ensemble.part import Part, team_key
from narrative.records.records import Records
from narrative.runtime.arrays import Floats

LEAST_SHARE = 0.05  # of the local deaths, for an earlier sub-model to be worth carrying


def sources_for(source: Model, records: Records) -> dict[str, Part]:
    """The earlier sub-models that these deaths would go to, cut down to their text learners."""
    modules, counts = np.unique(source.route(records)[0], return_counts=True)
    parts = {
        module: source.parts[module] for module in modules[counts >= LEAST_SHARE * len(records)]
    }
    return {module: _text_only(part) for module, part in parts.items() if part.text_learners}


def carried_over(source: Model, records: Records, model: Model) -> dict[str, Part]:
    """The earlier sub-models of the modules that have local deaths, but too few to train on."""
    if ALL in model.parts or model.vocabulary is None:
        return {}
    present = set(records.known_modules()).difference(model.parts)
    return {
        module: replace(part, encoder=replace(part.encoder, vocabulary=model.vocabulary))
        for module, part in source.parts.items()
        if module in present and part.encoder.vocabulary
    }


def _text_only(part: Part) -> Part:
    team = team_key(part.text_learners)
    return replace(
        part,
        encoder=Encoder(part.encoder.vocabulary, None),
        learners={name: part.learners[name] for name in part.text_learners},
        stacks={team: part.stacks[team]},
        reference={},
    )


def extend_vectors(vectors: Floats, size: int, seed: int) -> Floats:
    """Words that are new to the vocabulary start small and random."""
    new = np.random.default_rng(seed).normal(0, 0.5, (size - len(vectors), vectors.shape[1]))
    return np.vstack([vectors, new], dtype=np.float32)
