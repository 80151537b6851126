"""What a model asks of the sub-model of each module, whatever its method."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from narrative.causes.cause import Cause
from narrative.features.encoder import Encoder
from narrative.features.inputs import Inputs
from narrative.learners.base import Learner
from narrative.learners.contracts import DeathScorer, FractionEstimator
from narrative.model.priors import Prior, prior_weights
from narrative.records.records import Records
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints, normalise

if TYPE_CHECKING:
    from narrative.learners.expert.table import ProbbaseMethod

Source = Literal["narrative", "answers"]
Rescorer = Callable[[Inputs], Floats]
_TRACE = 1e-30  # keeps a death rankable when the prior rules out all of its possible causes


@dataclass(frozen=True)
class Breakdown:
    """Probabilities with what went into them. Every array has a row for each death.

    A member's or a source's probabilities may be worked out only when they are looked up.
    """

    probabilities: Floats
    members: Mapping[str, Floats] = field(default_factory=dict)  # each learner's, calibrated
    voters: dict[str, Flags] = field(default_factory=dict)  # whether that learner took part
    # From each source alone, where the sub-model can tell them apart.
    by_source: Mapping[Source, Floats] = field(default_factory=dict)
    reasons: dict[int, list[str]] = field(default_factory=dict)  # by row: the rules that decided


@dataclass(eq=False)
class SubModel(DeathScorer):
    kind: ClassVar[str]  # names the class in a model folder
    kinds: ClassVar[dict[str, Any]] = {}  # every class that has such a name

    cause_facts: tuple[Cause, ...]
    counts: Ints  # training deaths of each cause
    encoder: Encoder
    # What the user's stated knowledge multiplies each cause's odds by: see `prevalence.py`.
    prevalence: Floats | None = field(default=None, kw_only=True)

    def __init_subclass__(cls) -> None:
        SubModel.kinds.setdefault(cls.kind, cls)

    @cached_property
    def causes(self) -> tuple[str, ...]:
        return tuple(cause.name for cause in self.cause_facts)

    @property
    @abstractmethod
    def learners(self) -> dict[str, Learner]:
        """By name. A published method has one."""

    @property
    def titles(self) -> dict[str, str]:
        """For each name among the `members` of a `Breakdown`, the words that a page shows."""
        return {name: learner.title for name, learner in self.learners.items()}

    @property
    def estimator(self) -> FractionEstimator | None:
        """The method's own way to cause fractions. Without one, `narrative.fractions` has some."""
        return None

    @property
    def probbase_method(self) -> "ProbbaseMethod | None":
        """The method, if it is InterVA or InSilicoVA."""
        return None

    @property
    def scores_deaths(self) -> bool:
        """False for a method that gives cause fractions only."""
        return True

    @property
    def on_population(self) -> bool:
        return any(learner.on_population for learner in self.learners.values())

    @property
    def knowledge_only(self) -> frozenset[str]:
        """The causes that rest on model-written knowledge, and were checked on no real death."""
        return frozenset()

    @property
    def training_mix(self) -> Floats:
        return normalise(np.maximum(self.counts, 1).astype(float))

    @property
    def follows_prior(self) -> bool:
        """Whether its probabilities rest on the training mix, and so can be moved to another."""
        return True

    def under(self, prior: Prior, probabilities: Floats) -> Floats:
        """Probabilities under the training mix, moved to another prior by Bayes' rule.

        Any stated prevalence is applied too.
        """
        if self.prevalence is not None:
            stated = probabilities * self.prevalence
            stated[~stated.any(axis=1)] = self.prevalence  # all its possible causes are ruled out
            probabilities = normalise(stated)
        if prior == "training" or not self.follows_prior:
            return probabilities
        weights = prior_weights(prior, self.causes) / self.training_mix
        return normalise(probabilities * (weights + _TRACE))

    @property
    def trained_part(self) -> "SubModel":
        """The classifier within, whose causes all have training deaths."""
        return self

    def knowledge_of(self, inputs: Inputs) -> Floats:
        """All that `on_own_causes` needs of these deaths, with a row for each."""
        return np.zeros((len(inputs), 0))

    def on_own_causes(self, trained_probabilities: Floats, evidence: Floats) -> Floats:
        """The probabilities of the trained part's causes, moved onto this sub-model's."""
        return trained_probabilities

    def adapt(self, records: Records) -> Records:
        """The records with the answers in the form that the encoder reads."""
        return records

    def encode(self, records: Records) -> Inputs:
        """Encode records that `adapt` has given."""
        return self.encoder.encode(records)

    @abstractmethod
    def breakdown(self, inputs: Inputs) -> Breakdown:
        """The probabilities of `score`, with the learners' and the sources' own."""

    @abstractmethod
    def rescorer(self, death: Inputs, source: Source) -> Rescorer | None:
        """Scores variants of one death that differ in one source. None if that source is unused."""

    def reads_original(self, death: Inputs) -> bool:
        """Whether this death's narrative is read as text, and not only as tokens."""
        return False

    @property
    def fixed_questions(self) -> set[str]:
        """The questions that say who died. They are not evidence that can be taken away."""
        return {"sex", "age"}

    @abstractmethod
    def pack(self) -> tuple[dict[str, Any], Arrays]:
        """All that scoring needs, as JSON and arrays. The class method `unpack` reverses it."""
