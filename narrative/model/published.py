"""The sub-models of the published methods: trained on a user's deaths, or on an expert probbase."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from narrative.features.inputs import Inputs
from narrative.learners.base import Learner
from narrative.learners.contracts import DeathScorer, FractionEstimator, Scores
from narrative.learners.expert.table import ProbbaseMethod
from narrative.learners.published import PublishedMethod
from narrative.model.abstaining import abstain
from narrative.model.packing import Description, pack_common, unpack_common
from narrative.model.restrictions import Restrictions
from narrative.model.submodel import Breakdown, Rescorer, Source, SubModel
from narrative.records.records import Records
from narrative.runtime.arrays import Arrays, Floats, normalise
from narrative.runtime.errors import InputError
from narrative.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from narrative.learners.expert.methods import Expert

_TRACE = 1e-300  # keeps a death rankable when all its probability was on impossible causes


def no_single_causes(method: str) -> InputError:
    return InputError(
        f"The {method} method estimates cause fractions only, not the cause of each death. Use "
        "`narrative csmf` with this model, or train another method."
    )


@dataclass(eq=False)
class PublishedSubModel(SubModel):
    kind = "published"

    name: str
    method: PublishedMethod

    @property
    def learners(self) -> dict[str, Learner]:
        return {self.name: self.method}

    @property
    def estimator(self) -> FractionEstimator:
        return self.method

    @property
    def probbase_method(self) -> ProbbaseMethod | None:
        return self.method if isinstance(self.method, ProbbaseMethod) else None

    @property
    def scores_deaths(self) -> bool:
        return isinstance(self.method, DeathScorer)

    @property
    def follows_prior(self) -> bool:
        return self.method.uses_training_mix

    def _method_scores(self, inputs: Inputs) -> Scores:
        if not isinstance(self.method, DeathScorer):
            raise no_single_causes(self.name)
        return self.method.score(inputs)

    def score(self, inputs: Inputs) -> Scores:
        scores = self._method_scores(inputs)
        possible = Restrictions(self.cause_facts, self.encoder).possible(inputs)
        allowed = normalise((scores.probabilities.astype(float) + _TRACE) * possible)
        scores = replace(scores, probabilities=allowed)
        return abstain(scores, ~inputs.answered, inputs, self.encoder)

    def _probabilities(self, inputs: Inputs) -> Floats:
        return self.score(inputs).probabilities

    def breakdown(self, inputs: Inputs) -> Breakdown:
        return Breakdown(self._probabilities(inputs))

    def rescorer(self, death: Inputs, source: Source) -> Rescorer | None:
        return self._probabilities if source == "answers" else None

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        return pack_common(self)

    @classmethod
    def unpack(
        cls, description: Description, arrays: Arrays, vocabulary: Vocabulary | None
    ) -> "PublishedSubModel":
        causes, counts, encoder, learners = unpack_common(description, arrays, vocabulary)
        ((name, method),) = learners.items()
        return cls(causes, counts, encoder, name, method)


@dataclass(eq=False)
class ExpertSubModel(PublishedSubModel):
    """A probbase has its own rules for who can die of what, and for what it cannot read."""

    method: "Expert"

    def adapt(self, records: Records) -> Records:
        from narrative.learners.expert.builtin import as_indicators

        return as_indicators(self.method, records)

    def score(self, inputs: Inputs) -> Scores:
        return self._method_scores(inputs)

    @property
    def fixed_questions(self) -> set[str]:
        items, layout = self.method.task.items, self.method.format
        return {*items[layout.ages], *items[layout.sexes]}
