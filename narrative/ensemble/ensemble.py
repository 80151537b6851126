"""Base learners with their meta-learners."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from narrative.ensemble.anchored import apply_anchored, fit_anchored
from narrative.ensemble.stack import apply_stack, fit_stack
from narrative.features.inputs import Inputs
from narrative.learners.base import Classifier
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints

LEAST_DEATHS = 100  # both with and without a narrative, to fit meta-learners for each apart

Team = tuple[str, ...]  # learners that share a meta-learner
Votes = Mapping[str, Floats]  # each learner's raw probabilities


class SilentTeam(Team):
    """The narrative's learners, with a meta-learner for when they have nothing to read."""


def team_key(team: Sequence[str]) -> str:
    names = "+".join(sorted(team))
    return f"silent {names}" if isinstance(team, SilentTeam) else names


@dataclass
class Ensemble:
    """There is a meta-learner for the narrative, one for the answers and one for both, so a death
    with one source gets what a model trained on that source would give."""

    learners: dict[str, Classifier]
    stacks: dict[str, Arrays] = field(default_factory=dict)  # by `team_key`
    anchor: str | None = None  # in an adapted model, the learner that is in every team

    @property
    def narrative_team(self) -> Team:
        return tuple(name for name, learner in self.learners.items() if not learner.reads_answers)

    @property
    def answer_team(self) -> Team:
        learners = self.learners.items()
        return tuple(
            name for name, learner in learners if not learner.reads_text or name == self.anchor
        )

    @property
    def original_team(self) -> Team:
        """The learners that can read words which the vocabulary lacks."""
        return tuple(name for name in self.narrative_team if self.learners[name].reads_original)

    def teams(self, inputs: Inputs) -> Iterator[tuple[Team, Ints]]:
        """Group deaths by the learners that have something to read about them."""
        everyone, answered = tuple(self.learners), inputs.answered
        only_original = ~answered & inputs.unread & (team_key(self.original_team) in self.stacks)
        silent_team, unanswered = SilentTeam(self.narrative_team), ~answered & ~only_original
        silent = unanswered & ~inputs.informative & (team_key(silent_team) in self.stacks)
        cases = [
            (self.narrative_team or everyone, unanswered & ~silent),
            (silent_team, silent),
            (self.answer_team or everyone, answered & ~inputs.informative),
            (everyone, answered & inputs.informative),
            (self.original_team, only_original),
        ]
        for team, deaths in cases:
            if deaths.any():
                yield team, np.flatnonzero(deaths)

    def votes(self, inputs: Inputs, names: Sequence[str]) -> dict[str, Floats]:
        return {name: self.learners[name].predict_proba(inputs) for name in names}

    def verdict(self, team: Sequence[str], votes: Votes, possible: Flags) -> Floats:
        """Calibrated probabilities from one team's votes."""
        ordered = [votes[name] for name in sorted(team)]
        apply = apply_anchored if self.anchor in team else apply_stack
        return apply(self.stacks[team_key(team)], ordered, possible)

    def combine(self, inputs: Inputs, votes: Votes, possible: Flags) -> Floats:
        """Calibrated probabilities, each death's from the votes of its own team."""
        result = np.empty(possible.shape)
        for team, rows in self.teams(inputs):
            team_votes = {name: votes[name][rows] for name in team}
            result[rows] = self.verdict(team, team_votes, possible[rows])
        return result

    def fit_stacks(
        self,
        inputs: Inputs,
        votes: Votes,
        labels: Ints,
        possible: Flags,
        possible_unanswered: Flags,
    ) -> None:
        """Fit a meta-learner for each team and each lone learner, on out-of-fold votes.

        `possible_unanswered` has the causes that each death could have if it had no answers.
        """
        for team, deaths in self._training_deaths(inputs):
            allowed = possible_unanswered
            if any(self.learners[name].reads_answers for name in team):
                deaths, allowed = deaths & inputs.answered, possible
            # No weight could get right a death whose label a rule bars, and trying would bias all.
            reachable = deaths & allowed[np.arange(len(labels)), labels]
            rows = np.flatnonzero(reachable if reachable.any() else deaths)
            ordered = [votes[name][rows] for name in sorted(team)]
            if self.anchor and self.anchor in team:
                anchor = sorted(team).index(self.anchor)
                stack = fit_anchored(ordered, labels[rows], allowed[rows], anchor)
            else:
                stack = fit_stack(ordered, labels[rows], allowed[rows])
            self.stacks[team_key(team)] = stack

    def _training_deaths(self, inputs: Inputs) -> list[tuple[Team, Flags]]:
        """Each team, with the deaths that are like those which it will be asked about."""
        every, informative = np.ones(len(inputs), dtype=bool), inputs.informative
        everyone, narrative_team = tuple(self.learners), self.narrative_team
        teams = [narrative_team, self.answer_team, self.original_team, everyone]
        deaths = dict.fromkeys([*filter(None, teams), *((name,) for name in everyone)], every)
        if not narrative_team or min(informative.sum(), (~informative).sum()) < LEAST_DEATHS:
            return list(deaths.items())
        deaths[narrative_team] = informative
        if self.answer_team and (informative & inputs.answered).sum() >= LEAST_DEATHS:
            deaths[everyone] = informative
        return [*deaths.items(), (SilentTeam(narrative_team), ~informative)]
