"""What a sub-model read of each death: all that cause fractions need, in a few hundred bytes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from pandas.util import hash_array

from narrative.features.inputs import Inputs
from narrative.fractions.drift import FeatureSample, is_new_site
from narrative.learners.base import Learner
from narrative.learners.contracts import NO_INFORMATION, UNKNOWN_WORDS, Scores
from narrative.model.reference import (
    ANSWERS,
    WORDS,
    cue_scores,
    discriminant_scores,
    features,
    sources,
)
from narrative.model.stacked import StackedSubModel
from narrative.model.submodel import SubModel
from narrative.runtime.arrays import Flags, Floats, Ints, Strings, normalise

# Different deaths often share this few words and answers of yes, so those do not mark a copy.
TERSE = 6
NETWORK_STRAY, OTHER_STRAY = 6.0, 0.3


def was_read(statuses: Strings) -> Flags:
    """False for the deaths of which the model knows only the age and sex."""
    return (statuses != NO_INFORMATION) & (statuses != UNKNOWN_WORDS)


def stray_of(learners: Sequence[Learner]) -> float:
    """How far these learners' joint mean probabilities stray from the training mix.

    The unit is how far chance takes the training deaths' own mix. A network's final fit has a bias
    of its own, which calibration on other fits cannot remove. Several learners' biases average out.
    """
    strays = [NETWORK_STRAY if learner.cost.uses_gpu else OTHER_STRAY for learner in learners]
    return sum(strays) / len(strays) ** 2


def trained_part(submodel: SubModel) -> StackedSubModel:
    """The sub-model's classifier, whose causes all have training deaths."""
    trained = submodel.trained_part
    assert isinstance(trained, StackedSubModel)
    return trained


@dataclass(frozen=True)
class Evidence:
    """Each array has a row for each death. Those by cause have the trained part's causes."""

    submodel: SubModel
    stray: float  # of the learners that gave the probabilities: see `stray_of`
    sample: FeatureSample  # of the deaths that were read
    probabilities: Floats  # under the training mix
    discriminant: Floats  # see `reference.discriminant_scores`
    cues: Floats  # see `reference.cue_scores`
    knowledge: Floats  # see `SubModel.knowledge_of`
    weights: Floats  # below one where a death is shared with another sub-model
    read: Flags
    has_source: Flags  # see `reference.sources`
    keys: Ints  # equal for copies of a record, which are no new evidence
    ages: Floats
    male: Flags
    female: Flags

    @classmethod
    def gather(
        cls, submodel: SubModel, inputs: Inputs, ids: Strings, weights: Floats
    ) -> tuple["Evidence", Scores]:
        """Score some deaths once. The scores are those of `submodel.score`."""
        trained = trained_part(submodel)
        scores = trained.score(inputs)
        probabilities = scores.probabilities.astype(np.float32)
        knowledge = submodel.knowledge_of(inputs)
        moved = submodel.on_own_causes(scores.probabilities, knowledge)
        scores = replace(scores, probabilities=moved)
        read, keys, has_source = was_read(scores.statuses), _keys(inputs, ids), sources(inputs)
        values = np.zeros((len(inputs), 0), dtype=np.float32)
        discriminant = cues = np.zeros_like(probabilities)
        if trained.reference:  # a model that was adapted on a few deaths has none
            values = features(trained.reference, inputs)
            discriminant = discriminant_scores(trained.reference, values, has_source)
            cues = cue_scores(trained.reference, values)
        sample = FeatureSample(keys, values, has_source, probabilities).take(read)
        evidence = cls(
            submodel=submodel,
            stray=stray_of(list(trained.learners.values())),
            sample=FeatureSample.merged([sample]),
            probabilities=probabilities,
            discriminant=discriminant,
            cues=cues.astype(np.float16),
            knowledge=knowledge.astype(np.float16),
            weights=weights.astype(float),
            read=read,
            has_source=has_source,
            keys=keys,
            ages=inputs.ages.astype(float),
            male=inputs.male,
            female=inputs.female,
        )
        return evidence, scores

    def __len__(self) -> int:
        return len(self.read)

    def without_submodel(self) -> dict[str, Any]:
        """The other fields, which are small enough to send from a worker."""
        return {name: getattr(self, name) for name in ("stray", "sample", *_PER_DEATH)}

    def take(self, rows: Ints) -> "Evidence":
        arrays = {name: getattr(self, name)[rows] for name in _PER_DEATH}
        return replace(self, sample=self.sample_of(rows), **arrays)

    def sample_of(self, rows: Ints) -> FeatureSample:
        return self.sample.take(np.isin(self.sample.keys, self.keys[rows]))

    def on_own_causes(self, probabilities: Floats, rows: Ints) -> Floats:
        """Probabilities of the trained causes for these rows, moved onto the sub-model's causes."""
        return self.submodel.on_own_causes(probabilities, self.knowledge[rows].astype(np.float32))

    @property
    def trained(self) -> StackedSubModel:
        return trained_part(self.submodel)

    @cached_property
    def training_mix(self) -> Floats:
        """That of the training deaths which had the same source to read as these.

        Some causes leave blank narratives more often, and that is no sign of a new mix.
        """
        if not self.trained.reference:
            return self.trained.training_mix
        counts = self.trained.reference["counts"].astype(float)
        answered = self.has_source[self.read, ANSWERS].mean()
        of_answers, of_words = normalise(np.maximum(counts[[ANSWERS, WORDS]], 1))
        return answered * of_answers + (1 - answered) * of_words

    @cached_property
    def new_site(self) -> bool:
        return self.is_new_site(self.sample)

    def is_new_site(self, sample: FeatureSample) -> bool:
        reference = self.trained.reference
        if not reference or not len(sample.keys):
            return True
        return is_new_site(reference, sample, self.training_mix)


_PER_DEATH = [
    field.name for field in fields(Evidence) if field.name not in ("submodel", "stray", "sample")
]


class EvidenceCollector:
    """Joins one sub-model's evidence from many chunks, keeping one bounded feature sample.

    Each array grows in place, since joining pieces at the end would need the memory twice.
    """

    def __init__(self) -> None:
        self._buffers = {name: bytearray() for name in _PER_DEATH}
        self._latest: Evidence | None = None
        self._deaths = 0

    def add(self, evidence: Evidence) -> None:
        for name, buffer in self._buffers.items():
            buffer += getattr(evidence, name).tobytes()
        if self._latest is not None:
            sample = FeatureSample.merged([self._latest.sample, evidence.sample])
            evidence = replace(evidence, sample=sample)
        self._latest = evidence
        self._deaths += len(evidence)

    def joined(self) -> Evidence:
        assert self._latest is not None
        arrays: dict[str, Any] = {}
        for name, buffer in self._buffers.items():
            like = getattr(self._latest, name)
            arrays[name] = np.frombuffer(buffer, like.dtype).reshape(self._deaths, *like.shape[1:])
        return replace(self._latest, **arrays)


def effective_deaths(keys: Ints, weights: Floats) -> float:
    """How many distinct deaths would tell as much as these (Kish, 1965)."""
    copies = np.bincount(np.unique(keys, return_inverse=True)[1], weights)
    return float(copies.sum() ** 2 / (copies @ copies))


def _keys(inputs: Inputs, ids: Strings) -> Ints:
    """A hash of each death's narrative and answers, and of its ID too where they are terse."""
    answers = np.nan_to_num(np.hstack([inputs.items, inputs.quantities], dtype=np.float32), nan=-1)
    multipliers = hash_array(np.arange(answers.shape[1]))
    keys = answers.view(np.uint32) @ multipliers + hash_array(inputs.narratives, categorize=False)
    terse = inputs.tokens.lengths + (inputs.items > 0).sum(axis=1) <= TERSE
    keys[terse] += hash_array(ids[terse])
    return hash_array(keys)
