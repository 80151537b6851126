"""The two things that a method can give: each death's scores, and a population's fractions."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np

from narrative.features.inputs import Inputs
from narrative.runtime.arrays import Arrays, Floats, Ints, Strings, strings

UNDETERMINED = "Undetermined"
CODED = "coded"
NO_INFORMATION = "no_information"
UNKNOWN_WORDS = "unknown_words"


@dataclass(frozen=True)
class Estimate:
    """The cause fractions of one population. With `undetermined` they sum to one."""

    fractions: Floats
    undetermined: float = 0.0
    draws: Floats | None = None  # likely fractions: draws by causes
    left_out: int = 0  # deaths that the method cannot read, which the fractions do not cover
    diagnostics: dict[str, float] = field(default_factory=dict)  # as in `GroupEstimates`


@dataclass(frozen=True)
class Scores:
    """A verdict on each death."""

    probabilities: Floats  # deaths by causes; rows sum to one, and larger ranks first
    statuses: Strings  # CODED, or a snake_case reason for leaving the death undetermined
    notes: Strings  # the reason as a sentence, or ""
    details: Arrays = field(default_factory=dict)  # further output columns
    estimate: Estimate | None = None  # where scoring these deaths also gave their fractions

    @classmethod
    def coded(cls, probabilities: Floats) -> "Scores":
        return cls(probabilities, strings(len(probabilities), CODED), strings(len(probabilities)))

    def take(self, rows: Ints) -> "Scores":
        details = {name: column[rows] for name, column in self.details.items()}
        return Scores(self.probabilities[rows], self.statuses[rows], self.notes[rows], details)


@dataclass(frozen=True)
class GroupEstimates:
    """An estimate with draws for each group of a population."""

    estimates: list[Estimate]
    statuses: Strings  # of each death
    diagnostics: dict[str, float] = field(default_factory=dict)  # such as a sampler's convergence


class DeathScorer(ABC):
    """Gives each death's probabilities."""

    @abstractmethod
    def score(self, inputs: Inputs) -> Scores:
        """The verdict on each death, in order."""


class FractionEstimator(ABC):
    """Gives a population's cause fractions."""

    @abstractmethod
    def fractions(self, inputs: Inputs, scores: Scores | None = None) -> Estimate:
        """The estimate for these deaths. Their `scores`, if the caller has them, save work."""

    @abstractmethod
    def fractions_by(
        self, inputs: Inputs, groups: Ints, scorer: DeathScorer, random: np.random.Generator
    ) -> GroupEstimates:
        """An estimate with draws for each group. Groups are numbered from 0.

        A method that tallies single deaths gets their scores from `scorer`.
        """
