"""InSilicoVA: causes and cause fractions of a population, estimated together."""

from abc import abstractmethod
from dataclasses import dataclass
from hashlib import sha256
from typing import TYPE_CHECKING

import numpy as np

from narrative.learners.base import CODED, Estimate, Learner, Scores
from narrative.learners.expert.checks import NO_POSSIBLE_CAUSE, verdicts
from narrative.learners.inputs import Inputs
from narrative.runtime.arrays import Flags, Floats, Ints, Strings, normalise

if TYPE_CHECKING:
    from narrative.learners.expert.sampler import Diagnostics


@dataclass(frozen=True)
class Reading:
    """Deaths as the sampler needs them."""

    statuses: Strings
    answers: Ints  # deaths by the items in `items`
    items: Flags  # the items and the causes that the sampler sees
    causes: Flags
    allowed: Flags  # deaths by all causes
    settled: Floats  # the probabilities of deaths that bypass the sampler; zeros for the others


@dataclass(frozen=True)
class _Run:
    key: bytes
    scores: Scores
    estimates: list[Estimate]
    diagnostics: "Diagnostics"
    levels: Floats | None


class InSilicoVA(Learner):
    """`state["table"]` is as InterVA's. With `state["steps"]`, the grades' levels are sampled."""

    reads_answers = True
    published = True
    _latest: _Run | None = None

    @property
    def on_population(self) -> bool:
        return True

    @property
    def strength(self) -> float:
        """How tightly the levels are held to the grades' values."""
        return 1.0

    @property
    def diagnostics(self) -> "Diagnostics":
        """How well the chains of the latest run converged."""
        return self._latest.diagnostics if self._latest else {}

    @property
    def levels(self) -> Floats | None:
        """The latest run's posterior mean of each grade's level, from N to I."""
        return self._latest.levels if self._latest else None

    @abstractmethod
    def read(self, inputs: Inputs) -> Reading:
        """Check the answers, and decide which deaths, items and causes are sampled."""

    def predict_proba(self, inputs: Inputs) -> Floats:
        return self.score(inputs).probabilities

    def score(self, inputs: Inputs) -> Scores:
        # A copy, so that no caller can alter the run that is kept.
        return self._run(inputs).scores.take(np.arange(len(inputs)))

    def fractions(self, inputs: Inputs, scores: Scores) -> Estimate:
        return self._run(inputs).estimates[0]

    def fractions_by(self, inputs: Inputs, groups: Ints) -> tuple[list[Estimate], Scores]:
        """Fractions of subpopulations, numbered from 0, that share the levels and nothing else."""
        run = self._run(inputs, groups)
        return run.estimates, run.scores

    def _run(self, inputs: Inputs, groups: Ints | None = None) -> _Run:
        groups = (
            np.zeros(len(inputs), dtype=np.int64) if groups is None else groups.astype(np.int64)
        )
        parts = (inputs.items, groups, self.state["table"])
        key = b"".join(sha256(part.tobytes()).digest() for part in parts)
        latest = self._latest
        if latest is None or latest.key != key:
            latest = self._latest = self._sample(self.read(inputs), groups, key)
        return latest

    def _sample(self, reading: Reading, groups: Ints, key: bytes) -> _Run:
        from narrative.learners.expert.sampler import Problem, sample

        statuses, causes = reading.statuses, reading.causes
        sampled = (statuses == CODED) & reading.allowed.any(axis=1)
        bypassed = (statuses == CODED) & reading.settled.any(axis=1)
        statuses[(statuses == CODED) & ~sampled & ~bypassed] = NO_POSSIBLE_CAUSE
        probabilities = reading.settled * bypassed[:, None]
        totals = np.zeros((groups.max(initial=0) + 1, len(causes)))
        np.add.at(totals, groups[bypassed], probabilities[bypassed])
        draws = list(totals[:, None])  # deaths of each cause in each draw, by group
        diagnostics: Diagnostics = {}
        levels = None

        if sampled.any():
            cells = np.ix_(np.flatnonzero(reading.items) + 1, np.flatnonzero(causes))
            present, numbers, sizes = np.unique(
                groups[sampled], return_inverse=True, return_counts=True
            )
            problem = Problem(
                reading.answers[sampled],
                reading.allowed[np.ix_(sampled, causes)],
                numbers,
                self.state["table"][cells],
                self.state["steps"][cells] if "steps" in self.state else None,
                self.strength,
            )
            settings = self.task.settings
            posterior = sample(problem, settings.expert.insilicova, settings.seed)
            probabilities[np.ix_(sampled, causes)] = posterior.probabilities
            diagnostics, levels = posterior.diagnostics, posterior.levels
            draws = [np.repeat(fixed, len(posterior.draws), axis=0) for fixed in draws]
            for number, (group, size) in enumerate(zip(present, sizes, strict=True)):
                draws[group][:, causes] += size * posterior.draws[:, number]

        probabilities[statuses != CODED] = normalise(self.state["table"][0, : len(causes)])
        unread = np.bincount(groups[statuses != CODED], minlength=len(draws))
        estimates = [
            Estimate(shares.mean(axis=0), float(not shares.any()), shares, left_out)
            for shares, left_out in zip(map(normalise, draws), unread.tolist(), strict=True)
        ]
        return _Run(key, verdicts(probabilities, statuses), estimates, diagnostics, levels)
