"""InSilicoVA (McCormick and others, 2016): causes and cause fractions, estimated together.

    answer | cause ~ Bernoulli(the level of the probbase's grade for that item and cause)
    cause ~ Categorical(fractions)
    fractions = softmax(logs), with logs ~ Normal(centre, spread²)

`sampler.py` draws the causes, `log_fractions.py` the fractions and `levels.py` the levels.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from narrative.features.inputs import Inputs
from narrative.learners.base import Cost
from narrative.learners.contracts import CODED, DeathScorer, Estimate, GroupEstimates, Scores
from narrative.learners.expert.checks import NO_POSSIBLE_CAUSE, verdicts
from narrative.learners.expert.table import ProbbaseMethod
from narrative.runtime.arrays import Flags, Floats, Ints, Strings, normalise

if TYPE_CHECKING:
    from narrative.learners.expert.sampler import Diagnostics, Posterior


@dataclass(frozen=True)
class CheckedDeaths:
    """Deaths as the sampler needs them."""

    statuses: Strings
    answers: Ints  # deaths by the items in `items`
    items: Flags  # the items and the causes that the sampler sees
    causes: Flags
    allowed: Flags  # deaths by all causes
    settled: Floats  # the probabilities of deaths that bypass the sampler; zeros for the others


@dataclass(frozen=True)
class Sampled:
    """What one run of the sampler found."""

    scores: Scores
    estimates: list[Estimate]  # of each group
    diagnostics: "Diagnostics"  # how well the chains converged
    levels: Floats | None  # the posterior mean of each grade's level, from N to I


class InSilicoVA(ProbbaseMethod):
    """With `state["steps"]`, the grades' levels are sampled too."""

    cost = Cost(slow_per_population=True)
    stored_settings: ClassVar = {
        "seed": "seed",
        "conversion": "expert.insilicova.conversion",
        "midpoints": "expert.insilicova.midpoints",
        "chains": "expert.insilicova.chains",
        "warm_up": "expert.insilicova.warm_up",
        "draws": "expert.insilicova.draws",
        "max_draws": "expert.insilicova.max_draws",
        "max_rhat": "expert.insilicova.max_rhat",
        "min_ess": "expert.insilicova.min_ess",
        "max_spread": "expert.insilicova.max_spread",
    }

    @property
    def on_population(self) -> bool:
        return True

    @property
    def strength(self) -> float:
        """How tightly the levels are held to the grades' values."""
        return 1.0

    @abstractmethod
    def read(self, inputs: Inputs) -> CheckedDeaths:
        """Check the answers, and decide which deaths, items and causes are sampled."""

    def predict_proba(self, inputs: Inputs) -> Floats:
        return self.score(inputs).probabilities

    def score(self, inputs: Inputs) -> Scores:
        run = self.run(inputs)
        return replace(run.scores, estimate=replace(run.estimates[0], diagnostics=run.diagnostics))

    def fractions(self, inputs: Inputs, scores: Scores | None = None) -> Estimate:
        if scores and scores.estimate:
            return scores.estimate
        return self.run(inputs).estimates[0]

    def fractions_by(
        self, inputs: Inputs, groups: Ints, scorer: DeathScorer, random: np.random.Generator
    ) -> GroupEstimates:
        run = self.run(inputs, groups)
        return GroupEstimates(run.estimates, run.scores.statuses, run.diagnostics)

    def run(self, inputs: Inputs, groups: Ints | None = None) -> Sampled:
        """Sample once. Groups are numbered from 0, and share the levels and nothing else."""
        deaths = self.read(inputs)
        if groups is None:
            groups = np.zeros(len(inputs), dtype=np.int64)
        statuses, causes = deaths.statuses, deaths.causes
        sampled = (statuses == CODED) & deaths.allowed.any(axis=1)
        bypassed = (statuses == CODED) & deaths.settled.any(axis=1)
        statuses[(statuses == CODED) & ~sampled & ~bypassed] = NO_POSSIBLE_CAUSE
        probabilities = np.where(bypassed[:, None], deaths.settled, 0)
        totals = np.zeros((groups.max(initial=0) + 1, len(causes)))
        np.add.at(totals, groups[bypassed], probabilities[bypassed])
        draws = list(totals[:, None])  # deaths of each cause in each draw, by group
        diagnostics: Diagnostics = {}
        levels = None

        if sampled.any():
            present, numbers, sizes = np.unique(
                groups[sampled], return_inverse=True, return_counts=True
            )
            posterior = self._sample(deaths, sampled, numbers)
            probabilities[np.ix_(sampled, causes)] = posterior.probabilities
            diagnostics, levels = posterior.diagnostics, posterior.levels
            draws = [np.repeat(fixed, len(posterior.draws), axis=0) for fixed in draws]
            for number, (group, size) in enumerate(zip(present, sizes, strict=True)):
                draws[group][:, causes] += size * posterior.draws[:, number]

        probabilities[statuses != CODED] = normalise(self.state["table"][0, : len(causes)])
        unread = np.bincount(groups[statuses != CODED], minlength=len(draws))
        estimates = list(map(_estimate, draws, unread.tolist()))
        return Sampled(verdicts(probabilities, statuses), estimates, diagnostics, levels)

    def _sample(self, deaths: CheckedDeaths, sampled: Flags, groups: Ints) -> "Posterior":
        from narrative.learners.expert.sampler import SamplerInput, sample

        cells = np.ix_(np.flatnonzero(deaths.items) + 1, np.flatnonzero(deaths.causes))
        problem = SamplerInput(
            answers=deaths.answers[sampled],
            allowed=deaths.allowed[np.ix_(sampled, deaths.causes)],
            groups=groups,
            table=self.state["table"][cells],
            steps=self.state["steps"][cells] if "steps" in self.state else None,
            strength=self.strength,
        )
        settings = self.task.settings
        return sample(problem, settings.expert.insilicova, settings.seed)


def _estimate(counts: Floats, left_out: int) -> Estimate:
    """From one group's deaths by draw and cause. A group with none is wholly undetermined."""
    shares = normalise(counts)
    return Estimate(shares.mean(axis=0), 0.0 if shares.any() else 1.0, shares, left_out)
