"""The sub-model that gives WHO's causes: a trained one, followed by the clinical knowledge."""

from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np

from narrative.causes.cause import Cause
from narrative.causes.lists import cause_list
from narrative.features.inputs import Inputs
from narrative.learners.base import Learner
from narrative.learners.contracts import CODED, Scores
from narrative.learners.knowledge.builtin import builtin_digest, builtin_knowledge, findings_read
from narrative.learners.knowledge.estimator import Knowledge
from narrative.learners.knowledge.reasons import reasons
from narrative.model.model import Model
from narrative.model.packing import Description
from narrative.model.priors import with_least_shares
from narrative.model.restrictions import Restrictions, known_evidence
from narrative.model.stacked import StackedSubModel
from narrative.model.submodel import Breakdown, Rescorer, Source, SubModel
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints, nested, within
from narrative.runtime.on_demand import OnDemand
from narrative.text.vocabulary import Vocabulary

MAIN_SHARE = 0.75  # a pool's deaths check the WHO cause that is expected to be this much of it
_KNOWLEDGE = "knowledge"  # its name among the members
_HEARD = 0.1  # the knowledge is listed among the voters when it has this much of the vote


@dataclass(eq=False)
class WhoSubModel(SubModel):
    """`counts` has the real deaths behind each cause, so it is 0 for those of knowledge alone."""

    kind = "who"

    trained: StackedSubModel  # it reads the same inputs
    knowledge: Knowledge
    inquiry_evidence: Arrays  # see `restrictions.py`

    @classmethod
    def around(cls, trained: StackedSubModel, module: str) -> "WhoSubModel":
        """The trained sub-model of a module, with the built-in knowledge."""
        causes = cause_list("who").of_module(module).causes
        findings = tuple(dict.fromkeys([*trained.encoder.findings, *findings_read()]))
        encoder = replace(trained.encoder, findings=findings)
        knowledge = builtin_knowledge(module, trained.cause_facts, findings, encoder.words)
        counts = _real_deaths(causes, trained, knowledge)
        evidence = _inquiry_evidence(causes, trained)
        return cls(causes, counts, encoder, trained, knowledge, evidence)

    @property
    def learners(self) -> dict[str, Learner]:
        return self.trained.learners

    @property
    def titles(self) -> dict[str, str]:
        return self.trained.titles | {_KNOWLEDGE: "Clinical knowledge (model-written)"}

    @cached_property
    def knowledge_only(self) -> frozenset[str]:
        return frozenset(np.array(self.causes)[self.counts == 0].tolist())

    @cached_property
    def training_mix(self) -> Floats:
        return with_least_shares(self.knowledge.split_by_shares(self.trained.training_mix))

    @cached_property
    def restrictions(self) -> Restrictions:
        return Restrictions(self.cause_facts, self.encoder, self.inquiry_evidence)

    @property
    def trained_part(self) -> SubModel:
        return self.trained

    def knowledge_of(self, inputs: Inputs) -> Floats:
        return self.knowledge.evidence(inputs, self.restrictions.possible(inputs))

    def on_own_causes(self, trained_probabilities: Floats, evidence: Floats) -> Floats:
        """Deaths by WHO causes, from the trained sub-model's probabilities."""
        return self.knowledge.steps(trained_probabilities, evidence).probabilities

    def score(self, inputs: Inputs) -> Scores:
        scores = self.trained.score(inputs)
        probabilities = self.on_own_causes(scores.probabilities, self.knowledge_of(inputs))
        # The knowledge reads answers that the trained model never saw, such as a test for dengue.
        has_sign = (inputs.findings == 1).any(axis=1)
        rescued = (scores.statuses != CODED) & has_sign
        statuses = np.where(rescued, CODED, scores.statuses)
        notes = np.where(rescued, "", scores.notes)
        return replace(scores, probabilities=probabilities, statuses=statuses, notes=notes)

    def breakdown(self, inputs: Inputs) -> Breakdown:
        trained, evidence = self.trained.breakdown(inputs), self.knowledge_of(inputs)
        steps = self.knowledge.steps(trained.probabilities, evidence)

        def member(name: str) -> Floats:
            if name == _KNOWLEDGE:
                return steps.opinion
            return self.knowledge.split(trained.members[name], evidence)

        def alone(source: Source) -> Floats:
            return self.on_own_causes(
                trained.by_source[source], self._evidence_from(source, inputs)
            )

        sentences = {row: list(lines) for row, lines in trained.reasons.items()}
        for row, reason in reasons(self.knowledge, inputs, trained.probabilities, evidence, steps):
            sentences.setdefault(row, []).append(reason.sentence(self.causes, self.trained.causes))
        return Breakdown(
            steps.probabilities,
            OnDemand([*trained.members, _KNOWLEDGE], member),
            trained.voters | {_KNOWLEDGE: steps.vote[:, 0] >= _HEARD},
            OnDemand(trained.by_source, alone),
            sentences,
        )

    def _evidence_from(self, source: Source, inputs: Inputs) -> Floats:
        if source == "narrative":
            possible = self.restrictions.possible(inputs, trust_answers=False)
            alone = replace(inputs, findings=np.full_like(inputs.findings, np.nan))
        else:
            possible = self.restrictions.possible(inputs)
            alone = replace(inputs, tokens=Inputs.of(len(inputs)).tokens)
        return self.knowledge.evidence(alone, possible)

    def rescorer(self, death: Inputs, source: Source) -> Rescorer | None:
        rescore_trained = self.trained.rescorer(death, source)
        if rescore_trained is None:
            return None
        possible: Flags = self.restrictions.possible(death)

        def rescore(variants: Inputs) -> Floats:
            evidence = self.knowledge.evidence(variants, possible.repeat(len(variants), axis=0))
            return self.on_own_causes(rescore_trained(variants), evidence)

        return rescore

    def reads_original(self, death: Inputs) -> bool:
        return self.trained.reads_original(death)

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        trained, arrays = self.trained.pack()
        description = {
            "kind": self.kind,
            "causes": [cause.to_json() for cause in self.cause_facts],
            "counts": self.counts.tolist(),
            "findings": self.encoder.findings,
            "knowledge": self.knowledge.to_json(),
            "trained": trained,
        }
        arrays |= nested("reader", self.knowledge.reader) | nested("inquiry", self.inquiry_evidence)
        return description, arrays

    @classmethod
    def unpack(
        cls, description: Description, arrays: Arrays, vocabulary: Vocabulary | None
    ) -> "WhoSubModel":
        trained = StackedSubModel.unpack(description["trained"], arrays, vocabulary)
        encoder = replace(trained.encoder, findings=tuple(description["findings"]))
        knowledge = Knowledge.from_json(
            description["knowledge"], within("reader", arrays), encoder.findings, encoder.words
        )
        causes = tuple(map(Cause.from_json, description["causes"]))
        counts = np.array(description["counts"])
        return cls(causes, counts, encoder, trained, knowledge, within("inquiry", arrays))


def on_who_list(model: Model) -> Model:
    """A model that was trained on PHMRC's lists, made to answer on WHO's."""
    submodels: dict[str, SubModel] = {}
    for module, trained in model.submodels.items():
        assert isinstance(trained, StackedSubModel)
        submodels[module] = WhoSubModel.around(trained, module)
    wrapped = Model(model.method, submodels, model.vectors, model.facts, model.infant_router)
    # Summing what `save` would write takes longer than scoring a small file.
    wrapped.fingerprint = sha256((model.fingerprint + builtin_digest()).encode()).hexdigest()
    return wrapped


def _real_deaths(causes: tuple[Cause, ...], trained: SubModel, knowledge: Knowledge) -> Ints:
    """The training deaths of each WHO cause that a trained cause is, wholly or in the main."""
    shares = knowledge.split_by_shares(np.eye(len(trained.causes)))
    same_code = np.equal.outer(_codes_or_names(trained.cause_facts), _codes_or_names(causes))
    return trained.counts @ ((shares == 1) | (same_code & (shares >= MAIN_SHARE)))


def _inquiry_evidence(causes: tuple[Cause, ...], trained: StackedSubModel) -> Arrays:
    """Cue words, and what training found to be evidence of the same cause.

    Every maternal cause takes the evidence of a maternal death, since its own cues, such as "fever"
    or "bleed", are no sign of a pregnancy.
    """
    maternal = cause_list("phmrc")["Maternal"]
    stand_ins = tuple(maternal if cause.maternal else cause for cause in causes)
    evidence = known_evidence(stand_ins, trained.encoder)
    same = np.equal.outer(_codes_or_names(trained.cause_facts), _codes_or_names(stand_ins))
    for kind, learnt in trained.evidence.items():
        evidence[kind] |= learnt @ same.astype(np.float32) > 0
    return evidence


def _codes_or_names(causes: tuple[Cause, ...]) -> list[str]:
    return [cause.who_code or cause.name for cause in causes]
