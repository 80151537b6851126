"""From labelled records to a model: the one module here that stands above `narrative.model`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from narrative.causes.matching import describe_all
from narrative.ensemble.ensemble import Ensemble
from narrative.ensemble.folds import Fitted, TrainingData, assign_folds, fit_learners
from narrative.features.answers import AnswerEncoder
from narrative.features.encoder import Encoder
from narrative.features.hiding import with_findings_hidden
from narrative.features.items import ItemRules
from narrative.learners.base import Task
from narrative.learners.registry import is_published, learner_class
from narrative.learners.settings import Settings
from narrative.model.adaptation import carried_over, earlier_submodels, extend_vectors
from narrative.model.model import History, Model
from narrative.model.published import PublishedSubModel
from narrative.model.reference import fit_reference
from narrative.model.restrictions import DECIDING_FINDINGS, Restrictions, fit_evidence
from narrative.model.selection import choose_learners, labelled_by_module, wanted_learners
from narrative.model.stacked import StackedSubModel
from narrative.model.submodel import SubModel
from narrative.records.records import Records
from narrative.runtime.arrays import Floats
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
    """Fit a model on these records alone.

    Args:
        records: The deaths. Those without a cause or consent are left out.
        method: "ensemble", or the name of one learner or published method.
        settings: From `narrative.load_settings`.
        compute: Where the fits run.
        work: A folder that keeps finished fits, which are reused if they are found there.
        source: An earlier model to build on.
    """
    modules = labelled_by_module(records)
    wanted = wanted_learners(method, settings, source)
    if is_published(method):
        model = _fit_published(modules, method, settings, compute, work)
    else:
        model = _fit_stacked(modules, method, wanted, settings, compute, work, source)
    if source:
        model.submodels |= carried_over(source, records, model)
    model.facts["settings"] = settings.shareable()
    return model


def _training_data(
    records: Records, encoder: Encoder, learners: list[str], settings: Settings
) -> TrainingData:
    causes, labels = np.unique(records.causes, return_inverse=True)
    task = Task(tuple(causes), settings, encoder.items, encoder.words)
    folds = assign_folds(labels, settings.folds, settings.seed)
    return TrainingData(task, learners, encoder.encode(records), labels, folds)


def _basics(data: TrainingData, encoder: Encoder) -> tuple[Any, Any, Encoder]:
    """The fields that every kind of sub-model starts with."""
    return describe_all(data.task.causes), np.bincount(data.labels), encoder


def _fit_published(
    modules: dict[str, Records],
    method: str,
    settings: Settings,
    compute: Compute,
    work: Path | None,
) -> Model:
    encoders, data = {}, {}
    for module, records in modules.items():
        encoders[module] = Encoder.of(None, AnswerEncoder(ItemRules.fit(records)))
        learners = choose_learners(method, [method], module, records, encoders[module])
        data[module] = _training_data(records, encoders[module], learners, settings)
    model = Model(method, {})
    for module, fitted in fit_learners(data, compute, work, cross_validate=False).items():
        learner: Any = fitted[method].learner
        basics = _basics(data[module], encoders[module])
        model.submodels[module] = PublishedSubModel(*basics, method, learner)
        model.history[module] = History({}, data[module].labels, {})
    return model


def _fit_stacked(
    modules: dict[str, Records],
    method: str,
    wanted: list[str],
    settings: Settings,
    compute: Compute,
    work: Path | None,
    source: Model | None,
) -> Model:
    vocabulary, vectors = _fit_text(modules, wanted, settings, source)
    submodels, data = {}, {}
    for module, records in modules.items():
        answers = AnswerEncoder.fit(
            records, settings.answers.findings, settings.answers.other_columns
        )
        learners = choose_learners(method, wanted, module, records, Encoder.of(vocabulary, answers))
        kinds = [learner_class(name) for name in learners]
        encoder = Encoder.of(
            vocabulary if any(kind.reads_text for kind in kinds) else None,
            answers if any(kind.reads_answers for kind in kinds) else None,
            DECIDING_FINDINGS,
        )
        rows = _training_data(records, encoder, learners, settings)
        submodel = submodels[module] = StackedSubModel(*_basics(rows, encoder), Ensemble({}))
        if source and encoder.vocabulary:
            submodel.earlier = earlier_submodels(source, records, module)
        inherited = tuple(name for earlier in submodel.earlier.values() for name in earlier.causes)
        task = replace(rows.task, inherited=inherited, vectors=vectors)
        inputs = rows.inputs
        submodel.evidence = fit_evidence(submodel.cause_facts, encoder, inputs, rows.labels)
        submodel.reference = fit_reference(task, inputs, rows.labels, records.sites)
        if encoder.answers:
            hiding = settings.answers.hiding
            inputs = with_findings_hidden(inputs, records, answers, hiding, settings.seed)
        inputs = submodel.with_inherited(inputs)
        for kind in kinds:
            task = kind.prepare(task, inputs, compute)
        data[module] = replace(rows, task=task, inputs=inputs)

    model = Model(method, dict[str, SubModel](submodels), vectors)
    for module, fitted in fit_learners(data, compute, work, cross_validate=True).items():
        model.history[module] = _stack(submodels[module], data[module], fitted)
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
    vectors = word_vectors(vocabulary.words, tokens, settings.vectors, encoder, settings.seed)
    return vocabulary, vectors


def _stack(submodel: StackedSubModel, data: TrainingData, fitted: dict[str, Fitted]) -> History:
    """Give the sub-model its learners, and meta-learners fitted on their out-of-fold votes."""
    learners: dict[str, Any] = {name: result.learner for name, result in fitted.items()}
    votes = {name: result.votes for name, result in fitted.items()}
    ensemble, possible = Ensemble(learners), submodel.possible(data.inputs)
    # The evidence was learned from these very deaths, so the meta-learners must not lean on it.
    limits = Restrictions(submodel.cause_facts, submodel.encoder)
    allowed = limits.possible(data.inputs), limits.possible(data.inputs, trust_answers=False)
    ensemble.fit_stacks(data.inputs, votes, data.labels, *allowed)
    submodel.ensemble = ensemble
    calibrated = {name: ensemble.verdict([name], votes, possible) for name in votes}
    calibrated["ensemble"] = ensemble.combine(data.inputs, votes, possible)
    curves = {name: result.curves for name, result in fitted.items() if result.curves}
    return History(curves, data.labels, calibrated)
