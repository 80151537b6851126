"""What a new model takes over from an earlier one: its word vectors and its text learners."""

from dataclasses import replace

import numpy as np

from narrative.ensemble.ensemble import Ensemble, team_key
from narrative.model.model import Model
from narrative.model.routing import ALL
from narrative.model.stacked import StackedSubModel
from narrative.model.submodel import SubModel
from narrative.records.records import Records
from narrative.runtime.arrays import Floats
from narrative.runtime.errors import InputError, option

LEAST_SHARE = 0.05  # of the local deaths, for an earlier sub-model to be worth carrying


def reads_narratives(submodel: SubModel) -> bool:
    return isinstance(submodel, StackedSubModel) and bool(submodel.ensemble.narrative_team)


def earlier_submodels(source: Model, records: Records, module: str) -> dict[str, StackedSubModel]:
    """The earlier sub-models that these deaths would go to, cut down to their text learners."""
    names, counts = np.unique(source.route(records)[0], return_counts=True)
    common = {name: source.submodels[name] for name in names[counts >= LEAST_SHARE * len(records)]}
    found = {name: _text_only(sub) for name, sub in common.items() if reads_narratives(sub)}
    if not found:
        raise InputError(
            f"The earlier model reads no narratives of deaths like these ({module}). Name "
            f"another with {option('source')}, or leave it out."
        )
    return found


def carried_over(source: Model, records: Records, model: Model) -> dict[str, SubModel]:
    """The earlier sub-models of the modules that have local deaths, but too few to train on."""
    if ALL in model.submodels or model.vocabulary is None:
        return {}
    present = set(records.known_modules()).difference(model.submodels)
    return {
        module: replace(submodel, encoder=replace(submodel.encoder, vocabulary=model.vocabulary))
        for module, submodel in source.submodels.items()
        if module in present and submodel.encoder.vocabulary
    }


def _text_only(submodel: SubModel) -> StackedSubModel:
    assert isinstance(submodel, StackedSubModel)
    whole, team = submodel.ensemble, submodel.ensemble.narrative_team
    stacks = {team_key(team): whole.stacks[team_key(team)]}
    ensemble = Ensemble({name: whole.learners[name] for name in team}, stacks)
    encoder = replace(submodel.encoder, answers=None)
    return replace(submodel, encoder=encoder, ensemble=ensemble, reference={}, evidence={})


def extend_vectors(vectors: Floats, size: int, seed: int) -> Floats:
    """Words that are new to the vocabulary start small and random."""
    new = np.random.default_rng(seed).normal(0, 0.5, (size - len(vectors), vectors.shape[1]))
    return np.vstack([vectors, new], dtype=np.float32)
