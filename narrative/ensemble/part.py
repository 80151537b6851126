"""The sub-model of one module: its encoder, learners and meta-learners."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from narrative.ensemble.encoder import Encoder
from narrative.ensemble.priors import Prior, prior_weights
from narrative.ensemble.stack import apply_stack
from narrative.learners.base import Learner, Scores, Task
from narrative.learners.inputs import Inputs
from narrative.learners.settings import Settings
from narrative.records.causes import sex_of
from narrative.records.records import Records
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints, normalise

Team = tuple[str, ...]  # learners that share a meta-learner

INHERITED = "inherited"
NO_INFORMATION = "no_information"
UNKNOWN_WORDS = "unknown_words"


def team_key(team: Sequence[str]) -> str:
    return "+".join(sorted(team))


@dataclass
class Part:
    causes: tuple[str, ...]
    counts: Ints  # training deaths of each cause; zeros for an expert model
    encoder: Encoder
    learners: dict[str, Learner]
    stacks: dict[str, Arrays] = field(default_factory=dict)  # by `team_key`
    reference: Arrays = field(default_factory=dict)  # see `reference.py`
    sources: dict[str, "Part"] = field(default_factory=dict)  # see `adaptation.py`

    def task(self, settings: Settings) -> Task:
        rules, vocabulary = self.encoder.rules, self.encoder.vocabulary
        items = () if rules is None else tuple(rules.names)
        inherited = tuple(cause for source in self.sources.values() for cause in source.causes)
        return Task(self.causes, settings, items, vocabulary.words if vocabulary else (), inherited)

    @property
    def prior(self) -> Floats:
        return normalise(np.maximum(self.counts, 1).astype(float))

    @property
    def first_learner(self) -> Learner:
        """The only learner of a published method. All of a sub-model's learners share its task."""
        return next(iter(self.learners.values()))

    @property
    def stacked(self) -> bool:
        return bool(self.stacks)

    @property
    def follows_prior(self) -> bool:
        """Whether its probabilities rest on the training mix, and so can be moved to another."""
        return self.stacked or all(own.uses_training_mix for own in self.learners.values())

    @property
    def on_population(self) -> bool:
        return any(learner.on_population for learner in self.learners.values())

    @property
    def text_learners(self) -> Team:
        return tuple(name for name, own in self.learners.items() if not own.reads_answers)

    @property
    def answer_learners(self) -> Team:
        return tuple(name for name, own in self.learners.items() if not own.reads_text)

    @property
    def original_learners(self) -> Team:
        """Those that can read words which the vocabulary lacks."""
        return tuple(name for name in self.text_learners if self.learners[name].reads_original)

    def encode(self, records: Records) -> Inputs:
        return self._known_words(self.encoder.encode(records))

    def _known_words(self, inputs: Inputs) -> Inputs:
        """A sub-model from an earlier model knows only the first of the vocabulary's words."""
        size = len(self.first_learner.task.words)
        known = inputs.tokens.ids < size
        return inputs if known.all() else replace(inputs, tokens=inputs.tokens.keep(known))

    @cached_property
    def _only_sex(self) -> tuple[Flags, Flags]:
        sexes = np.array([sex_of(cause) for cause in self.causes])
        return sexes == "male", sexes == "female"

    def possible(self, inputs: Inputs) -> Flags:
        """Deaths by causes: false where the cause cannot befall that sex."""
        men_only, women_only = self._only_sex
        barred = np.outer(inputs.female, men_only) | np.outer(inputs.male, women_only)
        return ~barred | barred.all(axis=1, keepdims=True)

    def teams(self, inputs: Inputs) -> Iterator[tuple[Team, Ints]]:
        """Group deaths by the learners that have something to read about them."""
        every, told, answered = tuple(self.learners), self.encoder.told(inputs), inputs.answered
        choices = [self.text_learners or every, self.answer_learners or every, every]
        choice = answered * (1 + told)
        if self.original_learners:
            choices.append(self.original_learners)
            choice[self.encoder.unread(inputs, told) & ~answered] = 3
        for number in np.unique(choice):
            yield choices[number], np.flatnonzero(choice == number)

    def inherit(self, inputs: Inputs) -> Inputs:
        """Add the verdicts of the earlier models."""
        verdicts = []
        for source in self.sources.values():
            own = source._known_words(inputs)
            verdicts.append(source.combine(own, source.votes(own), only=tuple(source.learners)))
        return replace(inputs, inherited=normalise(np.hstack(verdicts))) if verdicts else inputs

    def votes(self, inputs: Inputs, only: Sequence[str] | None = None) -> dict[str, Floats]:
        names = self.learners if only is None else only
        inputs = self.inherit(inputs) if INHERITED in names else inputs
        return {name: self.learners[name].predict_proba(inputs) for name in names}

    def combine(
        self,
        inputs: Inputs,
        votes: Mapping[str, Floats],
        prior: Prior = "training",
        only: Sequence[str] | None = None,
    ) -> Floats:
        """Calibrated probabilities from the votes of each death's own team, or of `only`."""
        if not self.stacked:
            return self._under(prior, self._within_sex(inputs, next(iter(votes.values()))))
        possible, result = self.possible(inputs), np.empty((len(inputs), len(self.causes)))
        for team, rows in [(only, slice(None))] if only else self.teams(inputs):
            own = [votes[name][rows] for name in sorted(team)]
            result[rows] = apply_stack(self.stacks[team_key(team)], own, possible[rows])
        return self._under(prior, result)

    def _under(self, prior: Prior, probabilities: Floats) -> Floats:
        if prior == "training" or not self.follows_prior:
            return probabilities
        weights = prior_weights(prior, self.causes) / self.prior
        return normalise(probabilities * (weights + 1e-30))

    def _within_sex(self, inputs: Inputs, probabilities: Floats) -> Floats:
        if not self.counts.any():  # an expert probbase has its own rules
            return probabilities
        return normalise((probabilities.astype(float) + 1e-300) * self.possible(inputs))

    def score(self, inputs: Inputs, prior: Prior = "training") -> Scores:
        if self.stacked:
            result: Floats = np.empty((len(inputs), len(self.causes)))
            for team, rows in self.teams(inputs):
                own = inputs if len(rows) == len(inputs) else inputs.take(rows)
                result[rows] = self.combine(own, self.votes(own, team), prior, team)
            scores = Scores.coded(result)
        else:
            scores = self.first_learner.score(inputs)
            result = self._under(prior, self._within_sex(inputs, scores.probabilities))
            scores = replace(scores, probabilities=result)
        return self._with_reasons(inputs, scores) if self.counts.any() else scores

    def _with_reasons(self, inputs: Inputs, scores: Scores) -> Scores:
        """Leave undetermined the deaths of which the model has read nothing."""
        told = self.encoder.told(inputs)
        silent, unread = ~told & ~inputs.answered, self.encoder.unread(inputs, told)
        if self.original_learners:
            silent &= ~unread
        lacks = ["the narrative is blank or says nothing about the death"]
        lacks = lacks if self.encoder.vocabulary else []
        if self.encoder.rules is not None:
            lacks.append("none of the model's questions is answered")
        statuses, notes = scores.statuses.copy(), scores.notes.copy()
        statuses[silent] = NO_INFORMATION
        notes[silent] = ", and ".join(lacks).capitalize() + "."
        statuses[silent & unread] = UNKNOWN_WORDS
        notes[silent & unread] = (
            "The model knows none of the words that could tell the cause. "
            "Is the narrative in another language?"
        )
        return replace(scores, statuses=statuses, notes=notes)
