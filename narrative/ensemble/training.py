"""From labelled records to a model."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from narrative.ensemble.adaptation import carried_over, extend_vectors, sources_for
from narrative.ensemble.encoder import Encoder
from narrative.ensemble.folds import FINAL, Fit, Material, assign_folds, final_epochs, run_fits
from narrative.ensemble.model import History, Model
from narrative.ensemble.part import INHERITED, Part, team_key
from narrative.ensemble.reference import fit_reference
from narrative.ensemble.selection import choose_learners, labelled_by_module, wanted_learners
from narrative.ensemble.stack import fit_stack
from narrative.learners.registry import learner_class
from narrative.learners.settings import Settings
from narrative.records.items import ItemRules
from narrative.records.records import Records
from narrative.runtime.arrays import Arrays, Floats, within
from narrative.runtime.errors import InputError
from narrative.runtime.parallel import SERIAL, Compute
from narrative.text.vectors import word_vectors
from narrative.text.vocabulary import Vocabulary


def fit_model(
    records: Records,
    method: str,
    settings: Settings,
    compute: Compute = SERIAL,
    work: Path | None = None,
    source: Model | None = None,
) -> Model:
    """Fit on these records alone, building on `source` if one is given.

    Finished fits are kept in `work`, and reused if they are found there.
    """
    modules = labelled_by_module(records)
    wanted = wanted_learners(method, settings, source)
    vocabulary, vectors = _fit_text(modules, wanted, settings, source)
    parts, materials = {}, {}
    for module, own in modules.items():
        rules = ItemRules.fit(own)
        kinds = choose_learners(method, wanted, module, own, Encoder(vocabulary, rules))
        encoder = Encoder(
            vocabulary if any(kind.reads_text for kind in kinds.values()) else None,
            rules if any(kind.reads_answers for kind in kinds.values()) else None,
        )
        causes, labels = np.unique(own.causes, return_inverse=True)
        sources = sources_for(source, own) if source and encoder.vocabulary else {}
        if INHERITED in kinds and not sources:
            raise InputError(
                f"The earlier model reads no narratives of deaths like these ({module}). Name "
                "another with --from, or leave it out."
            )
        part = parts[module] = Part(
            tuple(causes), np.bincount(labels), encoder, {}, sources=sources
        )
        task, inputs = part.task(settings), part.inherit(encoder.encode(own))
        part.learners = {name: kind(task) for name, kind in kinds.items()}
        for kind in kinds.values():
            task = kind.prepare(task, inputs, compute)
        folds = assign_folds(labels, settings.folds, settings.seed)
        materials[module] = Material(replace(task, vectors=vectors), inputs, labels, folds)

    stacked = method == "ensemble" or not learner_class(method).published
    pairs = [
        (module, name) for name in wanted for module in parts if name in parts[module].learners
    ]
    fits = [Fit(*pair, fold) for pair in pairs for fold in range(settings.folds * stacked)]
    results = dict(run_fits(materials, fits, compute, work))
    by_fold = {pair: [results[fit] for fit in fits if fit[:2] == pair] for pair in pairs}
    finals = [Fit(*pair, FINAL, final_epochs(by_fold[pair])) for pair in pairs]
    for fit, result in run_fits(materials, finals, compute, work):
        parts[fit.module].learners[fit.learner].state = within("state", result)

    model = Model(method, settings, parts, vectors)
    for module, part in parts.items():
        material = materials[module]
        model.history[module] = History({}, material.labels, {})
        if stacked:
            own_folds = {name: by_fold[module, name] for name in part.learners}
            model.history[module] = _fit_stacks(part, material, own_folds)
            told, sites = part.encoder.told(material.inputs), modules[module].sites
            part.reference = fit_reference(
                material.task, material.inputs, told, material.labels, sites
            )
    if source:
        parts |= carried_over(source, records, model)
    return model


def _fit_text(
    modules: dict[str, Records], wanted: list[str], settings: Settings, source: Model | None
) -> tuple[Vocabulary | None, Floats | None]:
    """All modules share one vocabulary and one set of vectors. Neither sees a label."""
    kinds = [learner_class(name) for name in wanted]
    texts = sorted({text for records in modules.values() for text in records.narratives} - {""})
    if not (texts and any(kind.reads_text for kind in kinds)):
        return None, None
    vocabulary = Vocabulary.fit(texts, settings.text, source.vocabulary if source else None)
    if not any(kind.needs_vectors for kind in kinds):
        return vocabulary, None
    if source and source.vectors is not None:
        return vocabulary, extend_vectors(source.vectors, len(vocabulary.words), settings.seed)
    tokens, encoder = vocabulary.encode(texts), settings.transformer.model
    return vocabulary, word_vectors(
        vocabulary.words, tokens, settings.vectors, encoder, settings.seed
    )


def _fit_stacks(part: Part, material: Material, by_fold: dict[str, list[Arrays]]) -> History:
    """Give the part a meta-learner for each team that a death may need, and for each learner."""
    inputs, labels = material.inputs, material.labels
    order = np.argsort(np.argsort(material.folds, kind="stable"))
    votes = {name: np.vstack([own["votes"] for own in by_fold[name]])[order] for name in by_fold}
    possible, answered = part.possible(inputs), inputs.answered
    teams = [part.text_learners, part.answer_learners, part.original_learners, tuple(votes)]
    for team in filter(None, dict.fromkeys([*teams, *((name,) for name in votes)])):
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
