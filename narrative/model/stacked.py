"""The sub-model whose learners vote under a meta-learner."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, get_args

import numpy as np

from narrative.ensemble.ensemble import Ensemble, Team, Votes
from narrative.features.inputs import Inputs
from narrative.learners.base import Learner
from narrative.learners.contracts import Scores
from narrative.model.abstaining import abstain
from narrative.model.conflicts import conflict_notes
from narrative.model.packing import Description, pack_common, unpack_common, unpack_submodel
from narrative.model.restrictions import Restrictions
from narrative.model.submodel import Breakdown, Rescorer, Source, SubModel
from narrative.runtime.arrays import (
    Arrays,
    Flags,
    Floats,
    Strings,
    nested,
    normalise,
    strings,
    within,
)
from narrative.runtime.on_demand import OnDemand
from narrative.text.vocabulary import Vocabulary

# With this much of the narrative's probability on a barred cause, an explanation gives the rule.
POINTING = 0.5


@dataclass(eq=False)
class StackedSubModel(SubModel):
    kind = "stacked"

    ensemble: Ensemble
    reference: Arrays = field(default_factory=dict)  # see `reference.py`
    evidence: Arrays = field(default_factory=dict)  # see `restrictions.py`
    earlier: dict[str, SubModel] = field(default_factory=dict)  # see `adaptation.py`
    mix: Floats | None = None  # what an adapted model expects, which its few deaths cannot show

    @property
    def learners(self) -> dict[str, Learner]:
        return dict(self.ensemble.learners)

    @property
    def training_mix(self) -> Floats:
        return super().training_mix if self.mix is None else self.mix

    @property
    def knowledge_only(self) -> frozenset[str]:
        inherited = {cause for source in self.earlier.values() for cause in source.knowledge_only}
        return frozenset(compress(self.causes, self.counts == 0)) & inherited

    @cached_property
    def restrictions(self) -> Restrictions:
        return Restrictions(self.cause_facts, self.encoder, self.evidence)

    def possible(self, inputs: Inputs) -> Flags:
        return self.restrictions.possible(inputs)

    def with_inherited(self, inputs: Inputs) -> Inputs:
        """Add the verdicts of the earlier models, for the learner that reads them."""
        if not self.earlier:
            return inputs
        verdicts = [
            source.score(source.encoder.narrowed(inputs, self.encoder)).probabilities
            for source in self.earlier.values()
        ]
        return replace(inputs, inherited=normalise(np.hstack(verdicts)))

    def score(self, inputs: Inputs) -> Scores:
        ensemble, possible = self.ensemble, self.possible(inputs)
        scores = Scores.coded(np.empty(possible.shape))
        for team, rows in ensemble.teams(inputs):
            deaths = inputs if len(rows) == len(inputs) else inputs.take(rows)
            votes = ensemble.votes(self.with_inherited(deaths), team)
            scores.probabilities[rows] = ensemble.verdict(team, votes, possible[rows])
            if ensemble.narrative_team and set(ensemble.narrative_team) <= set(team):
                scores.notes[rows] = self._contradictions(deaths, votes)
        silent = ~inputs.informative & ~inputs.answered
        if ensemble.original_team:
            silent &= ~inputs.unread
        return abstain(scores, silent, inputs, self.encoder)

    def _by_narrative(self, inputs: Inputs, votes: Votes) -> Floats:
        possible = self.restrictions.possible(inputs, trust_answers=False)
        return self.ensemble.verdict(self.ensemble.narrative_team, votes, possible)

    def _contradictions(self, inputs: Inputs, votes: Votes) -> Strings:
        """A note for each death whose narrative plainly says what its deciding answer denies."""
        notes = strings(len(inputs))
        for rule in self.restrictions.answer_rules(inputs):
            rows = np.flatnonzero(rule.deaths & inputs.informative)
            if not len(rows):
                continue
            team_votes = {name: votes[name][rows] for name in self.ensemble.narrative_team}
            deaths = inputs.take(rows)
            found = conflict_notes(
                self._by_narrative(deaths, team_votes),
                deaths.tokens,
                self.encoder.words,
                self.cause_facts,
                rule.causes,
                rule.reason,
            )
            notes[rows[found != ""]] = found[found != ""]
        return notes

    def _reasons(self, inputs: Inputs, votes: Votes) -> dict[int, list[str]]:
        """For the deaths whose narrative points to a cause that an answer barred, the rule."""
        reasons: dict[int, list[str]] = {}
        rules = list(self.restrictions.answer_rules(inputs))
        if not (rules and self.ensemble.narrative_team):
            return reasons
        by_narrative = self._by_narrative(inputs, votes)
        first = by_narrative.argmax(axis=1)
        pointed = inputs.informative & (by_narrative.max(axis=1) >= POINTING)
        for rule in rules:
            for row in np.flatnonzero(pointed & rule.deaths & rule.causes[first]).tolist():
                reasons.setdefault(row, [f"{self.causes[first[row]]} is ruled out: {rule.reason}."])
        return reasons

    def breakdown(self, inputs: Inputs) -> Breakdown:
        ensemble, possible = self.ensemble, self.possible(inputs)
        deaths = self.with_inherited(inputs)
        votes = OnDemand(
            ensemble.learners, lambda name: ensemble.learners[name].predict_proba(deaths)
        )
        voters = {name: np.zeros(len(inputs), dtype=bool) for name in votes}
        for team, rows in ensemble.teams(inputs):
            for name in team:
                voters[name][rows] = True

        def alone(source: Source) -> Floats:
            if source == "narrative":
                return self._by_narrative(inputs, votes)
            return ensemble.verdict(ensemble.answer_team, votes, possible)

        reads_both = ensemble.narrative_team and ensemble.answer_team
        by_source = OnDemand(get_args(Source) if reads_both else (), alone)
        members = OnDemand(votes, lambda name: ensemble.verdict([name], votes, possible))
        probabilities = ensemble.combine(inputs, votes, possible)
        return Breakdown(probabilities, members, voters, by_source, self._reasons(inputs, votes))

    def _team_of(self, death: Inputs) -> Team:
        team, _ = next(self.ensemble.teams(death))
        return team

    def reads_original(self, death: Inputs) -> bool:
        return any(self.ensemble.learners[name].reads_original for name in self._team_of(death))

    def rescorer(self, death: Inputs, source: Source) -> Rescorer | None:
        ensemble, team = self.ensemble, self._team_of(death)
        if source == "narrative":
            readers = [name for name in team if ensemble.learners[name].reads_text]
        else:
            readers = [name for name in team if ensemble.learners[name].reads_answers]
            if ensemble.anchor and death.answered[0]:
                readers.append(ensemble.anchor)
        if not readers:
            return None
        # The other learners cannot notice a change in this source, so they vote once.
        others = [name for name in team if name not in readers]
        settled, possible = ensemble.votes(self.with_inherited(death), others), self.possible(death)
        voters: dict[str, Rescorer] = {
            name: ensemble.learners[name].predict_proba for name in readers
        }
        if source == "narrative" and len(readers) > 1:  # a lone reader's vote is never estimated
            voters = {name: ensemble.learners[name].near(death) for name in readers}

        def rescore(variants: Inputs) -> Floats:
            votes = {name: vote.repeat(len(variants), axis=0) for name, vote in settled.items()}
            variants = self.with_inherited(variants)
            votes |= {name: vote(variants) for name, vote in voters.items()}
            return ensemble.verdict(team, votes, possible)

        return rescore

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        description, arrays = pack_common(self)
        arrays |= nested("reference", self.reference) | nested("evidence", self.evidence)
        for team, stack in self.ensemble.stacks.items():
            arrays |= nested(f"stack/{team}", stack)
        earlier = {}
        for module, source in self.earlier.items():
            earlier[module], source_arrays = source.pack()
            arrays |= nested(f"earlier/{module}", source_arrays)
        if self.mix is not None:
            arrays["mix"] = self.mix
        description |= {"teams": list(self.ensemble.stacks), "anchor": self.ensemble.anchor}
        return description | {"earlier": earlier}, arrays

    @classmethod
    def unpack(
        cls, description: Description, arrays: Arrays, vocabulary: Vocabulary | None
    ) -> "StackedSubModel":
        causes, counts, encoder, learners = unpack_common(description, arrays, vocabulary)
        stacks = {team: within(f"stack/{team}", arrays) for team in description["teams"]}
        earlier = {
            module: unpack_submodel(source, within(f"earlier/{module}", arrays), vocabulary)
            for module, source in description["earlier"].items()
        }
        ensemble = Ensemble(learners, stacks, description["anchor"])
        reference, evidence = within("reference", arrays), within("evidence", arrays)
        return cls(
            causes, counts, encoder, ensemble, reference, evidence, earlier, arrays.get("mix")
        )
