"""Fit each module's sub-model: a published method, or learners under a meta-learner."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from narrative.causes.cause import Cause
from narrative.causes.matching import describe_all
from narrative.ensemble.ensemble import Ensemble
from narrative.ensemble.folds import Fitted, TrainingData, assign_folds, fit_learners
from narrative.features.answers import AnswerEncoder
from narrative.features.encoder import Encoder
from narrative.features.hiding import with_findings_hidden
from narrative.features.inputs import Inputs
from narrative.learners.base import Task
from narrative.learners.registry import INHERITED, learner_class
from narrative.learners.settings import Settings
from narrative.model.adaptation import adapted_answers, adapted_causes
from narrative.model.corpus import written_deaths
from narrative.model.model import History
from narrative.model.priors import with_least_shares
from narrative.model.published import PublishedSubModel
from narrative.model.reference import fit_reference
from narrative.model.restrictions import DECIDING_FINDINGS, Restrictions, fit_evidence
from narrative.model.selection import choose_learners
from narrative.model.stacked import StackedSubModel
from narrative.model.submodel import SubModel
from narrative.records.records import Records
from narrative.runtime.arrays import Floats, Ints
from narrative.runtime.parallel import Compute
from narrative.text.sequences import Sequences
from narrative.text.strays import with_strays
from narrative.text.vocabulary import Vocabulary

Trained = dict[str, tuple[SubModel, History]]  # by module


@dataclass(frozen=True)
class Trainer:
    """What the sub-models of one training run share."""

    method: str
    learners: list[str]  # those that are wanted; a module gets the ones that its data can feed
    settings: Settings
    compute: Compute
    work: Path | None
    vocabulary: Vocabulary | None = None
    vectors: Floats | None = None

    def fit_published(self, modules: dict[str, Records]) -> Trained:
        encoders, data = {}, {}
        for module, records in modules.items():
            answers = AnswerEncoder.fit_published(records, self.settings.answers.findings)
            encoder = encoders[module] = Encoder.of(None, answers)
            learners = choose_learners(self.method, self.learners, module, records, encoder)
            data[module] = self._data(records, causes_of(records), encoder, learners)
        trained: Trained = {}
        for module, fitted in fit_learners(data, self.compute, self.work, False).items():
            causes, labels = causes_of(modules[module]), data[module].labels
            learner: Any = fitted[self.method].learner
            counts = np.bincount(labels)
            submodel = PublishedSubModel(causes, counts, encoders[module], self.method, learner)
            trained[module] = submodel, History({}, labels, {})
        return trained

    def fit_stacked(self, modules: dict[str, Records], earlier: dict[str, SubModel]) -> Trained:
        """A module that has an `earlier` sub-model adapts it."""
        submodels, data = {}, {}
        for module, records in modules.items():
            if module in earlier:
                submodels[module], data[module] = self._adapted(module, records, earlier[module])
            else:
                submodels[module], data[module] = self._fresh(module, records)
            data[module] = self._prepared(data[module])
        return {
            module: (submodels[module], _stack(submodels[module], data[module], fitted))
            for module, fitted in fit_learners(data, self.compute, self.work, True).items()
        }

    def _answers(self, records: Records) -> AnswerEncoder:
        settings = self.settings.answers
        return AnswerEncoder.fit(records, settings.findings, settings.other_columns)

    def _data(
        self, records: Records, causes: tuple[Cause, ...], encoder: Encoder, learners: list[str]
    ) -> TrainingData:
        names = tuple(cause.name for cause in causes)
        task = Task(names, self.settings, encoder.items, encoder.words, vectors=self.vectors)
        labels = _labels(records, names)
        folds = assign_folds(labels, self.settings.folds, self.settings.seed)
        return TrainingData(task, learners, encoder.encode(records), labels, folds)

    def _prepared(self, data: TrainingData) -> TrainingData:
        task = data.task
        for name in data.learners:
            task = learner_class(name).prepare(task, data.inputs, self.compute)
        return replace(data, task=task)

    def _fresh(self, module: str, records: Records) -> tuple[StackedSubModel, TrainingData]:
        causes, answers = causes_of(records), self._answers(records)
        widest = Encoder.of(self.vocabulary, answers)
        learners = choose_learners(self.method, self.learners, module, records, widest)
        kinds = [learner_class(name) for name in learners]
        encoder = Encoder.of(
            self.vocabulary if any(kind.reads_text for kind in kinds) else None,
            answers if any(kind.reads_answers for kind in kinds) else None,
            DECIDING_FINDINGS,
        )
        data = self._data(records, causes, encoder, learners)
        if self.settings.uses_corpus and encoder.vocabulary:
            written = written_deaths(causes, records)
            data = replace(
                data, written=(encoder.encode(written), _labels(written, data.task.causes))
            )

        reference = fit_reference(data.task, data.inputs, data.labels, records.sites)
        evidence = fit_evidence(causes, encoder, *data.augmented(np.arange(len(records))))
        counts = np.bincount(data.labels)
        submodel = StackedSubModel(causes, counts, encoder, Ensemble({}), reference, evidence)
        if encoder.vocabulary and self.settings.strays and self.settings.text.language == "en":
            data = replace(data, strayed=self._with_strays(records, encoder, data.inputs))
        if encoder.answers:
            share, seed = self.settings.answers.hiding, self.settings.seed
            data = replace(
                data, inputs=with_findings_hidden(data.inputs, records, answers, share, seed)
            )
        return submodel, data

    def _with_strays(self, records: Records, encoder: Encoder, inputs: Inputs) -> Sequences:
        """The tokens, after a sentence that is not about the death has joined some narratives."""
        telling = np.where(inputs.informative, records.narratives, "").astype(object)
        narratives = with_strays(telling, records.sexes, self.settings.strays, self.settings.seed)
        return encoder.encode(replace(records.without_answers(), narratives=narratives)).tokens

    def _adapted(
        self, module: str, records: Records, earlier: SubModel
    ) -> tuple[StackedSubModel, TrainingData]:
        causes, counterparts = adapted_causes(earlier.cause_facts, causes_of(records), module)
        answers = adapted_answers(earlier.encoder.answers, self._answers(records), records)
        findings = tuple(dict.fromkeys([*DECIDING_FINDINGS, *earlier.encoder.findings]))
        encoder = Encoder.of(self.vocabulary, answers if answers.items else None, findings)
        learners = choose_learners(self.method, self.learners, module, records, encoder)
        data = self._data(records, causes, encoder, learners)

        counts = np.bincount(data.labels, minlength=len(causes))
        submodel = StackedSubModel(causes, counts, encoder, Ensemble({}, anchor=INHERITED))
        submodel.earlier = {module: earlier}
        # The earlier model guards its own causes. The others need their evidence from here.
        is_new = ~counterparts.any(axis=0)
        evidence = fit_evidence(causes, encoder, data.inputs, data.labels)
        submodel.evidence = {kind: table & is_new for kind, table in evidence.items()}
        task = replace(data.task, counterparts=counterparts)
        return submodel, replace(data, task=task, inputs=submodel.with_inherited(data.inputs))


def causes_of(records: Records) -> tuple[Cause, ...]:
    return describe_all(np.unique(records.causes))


def _labels(records: Records, causes: tuple[str, ...]) -> Ints:
    numbers = {cause: number for number, cause in enumerate(causes)}
    return np.array([numbers[cause] for cause in records.causes], dtype=np.int64)


def _stack(submodel: StackedSubModel, data: TrainingData, fitted: dict[str, Fitted]) -> History:
    """Give the sub-model its learners, and meta-learners fitted on their out-of-fold votes."""
    ensemble, inputs = submodel.ensemble, data.inputs
    learners: dict[str, Any] = {name: result.learner for name, result in fitted.items()}
    ensemble.learners = learners
    votes = {name: result.votes for name, result in fitted.items()}
    # The evidence was learned from these very deaths, so the meta-learners must not lean on it.
    limits = Restrictions(submodel.cause_facts, submodel.encoder)
    allowed = limits.possible(inputs), limits.possible(inputs, trust_answers=False)
    ensemble.fit_stacks(inputs, votes, data.labels, *allowed)

    possible = submodel.possible(inputs)
    calibrated = {name: ensemble.verdict([name], votes, possible) for name in votes}
    calibrated["ensemble"] = ensemble.combine(inputs, votes, possible)
    if submodel.earlier:
        submodel.mix = with_least_shares(calibrated["ensemble"].mean(axis=0))
    curves = {name: result.curves for name, result in fitted.items() if result.curves}
    return History(curves, data.labels, calibrated)
