"""From labelled records to a model."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from narrative.ensemble.encoder import Encoder
from narrative.ensemble.folds import FINAL, Fit, Material, assign_folds, best_epochs, run_fits
from narrative.ensemble.model import History, Model
from narrative.ensemble.part import Part, team_key
from narrative.ensemble.selection import choose_learners, labelled_by_module
from narrative.ensemble.stack import fit_stack
from narrative.learners.registry import learner_class
from narrative.records.items import ItemRules
from narrative.records.records import Records
from narrative.runtime.arrays import Arrays, Floats, within
from narrative.runtime.parallel import SERIAL, Compute
from narrative.runtime.settings import Settings
from narrative.text.vectors import word_vectors
from narrative.text.vocabulary import Vocabulary

log = logging.getLogger(__name__)


def fit_model(
    records: Records,
    method: str,
    settings: Settings,
    compute: Compute = SERIAL,
    work: Path | None = None,
) -> Model:
    """Fit on these records alone. Finished fits are kept in `work`, and reused if found there."""
    modules = labelled_by_module(records)
    rules = {module: ItemRules.fit(own) for module, own in modules.items()}
    names = {
        module: choose_learners(method, settings, module, own, bool(rules[module].names))
        for module, own in modules.items()
    }
    vocabulary, vectors = _fit_text(list(modules.values()), names, settings)
    parts, materials = {}, {}
    for module, own in modules.items():
        kinds = [learner_class(name) for name in names[module]]
        encoder = Encoder(
            vocabulary if any(kind.reads_text for kind in kinds) else None,
            rules[module] if any(kind.reads_answers for kind in kinds) else None,
        )
        causes, labels = np.unique(own.causes, return_inverse=True)
        task = encoder.task(tuple(causes), settings)
        learners = {name: kind(task) for name, kind in zip(names[module], kinds, strict=True)}
        parts[module] = Part(task.causes, np.bincount(labels), encoder, learners)
        folds = assign_folds(labels, settings.folds, settings.seed)
        materials[module] = Material(
            replace(task, vectors=vectors), encoder.encode(own), labels, folds
        )

    stacked = method == "ensemble" or not learner_class(method).published
    pairs = [(module, name) for module in modules for name in names[module]]
    fits = [Fit(*pair, fold) for pair in pairs for fold in range(settings.folds * stacked)]
    results = dict(run_fits(materials, fits, compute, work))
    by_fold = {pair: [results[fit] for fit in fits if fit[:2] == pair] for pair in pairs}
    finals = [Fit(*pair, FINAL, best_epochs(by_fold[pair])) for pair in pairs]
    for fit, result in run_fits(materials, finals, compute, work):
        parts[fit.module].learners[fit.learner].state = within("state", result)

    model = Model(method, settings, parts, vectors)
    for module, part in parts.items():
        own_folds = {name: by_fold[module, name] for name in part.learners if stacked}
        model.history[module] = _fit_stacks(part, materials[module], own_folds)
    return model


def _fit_text(
    modules: Sequence[Records], names: dict[str, list[str]], settings: Settings
) -> tuple[Vocabulary | None, Floats | None]:
    """All modules share one vocabulary and one set of vectors. Neither sees a label."""
    kinds = [learner_class(name) for own in names.values() for name in own]
    if not any(kind.reads_text for kind in kinds):
        return None, None
    texts = sorted({text for records in modules for text in records.narratives})
    vocabulary = Vocabulary.fit(texts, settings.text)
    if not any(kind.needs_vectors for kind in kinds):
        return vocabulary, None
    tokens = vocabulary.encode(texts)
    return vocabulary, word_vectors(vocabulary.words, tokens, settings)


def _fit_stacks(part: Part, material: Material, by_fold: dict[str, list[Arrays]]) -> History:
    """Give the part a meta-learner for each team that a death may need, and for each learner."""
    inputs, labels = material.inputs, material.labels
    if not by_fold:
        return History({}, labels, {})
    order = np.argsort(np.argsort(material.folds, kind="stable"))
    votes = {name: np.vstack([own["votes"] for own in by_fold[name]])[order] for name in by_fold}
    possible, answered = part.possible(inputs), inputs.answered
    groups = [
        tuple(part.learners),
        part.text_learners,
        part.answer_learners,
        part.original_learners,
    ]
    for team in filter(None, dict.fromkeys([*groups, *((name,) for name in part.learners)])):
        needs_answers = any(part.learners[name].reads_answers for name in team)
        rows = answered if needs_answers else np.ones_like(answered)
        own = [votes[name][rows] for name in sorted(team)]
        part.stacks[team_key(team)] = fit_stack(own, labels[rows], possible[rows])
    calibrated = {name: part.combine(inputs, votes, only=[name]) for name in votes}
    calibrated["ensemble"] = part.combine(inputs, votes)
    curves = {
        name: {key: curve.tolist() for key, curve in within("curves", results[0]).items()}
        for name, results in by_fold.items()
    }
    return History({name: own for name, own in curves.items() if own}, labels, calibrated)
