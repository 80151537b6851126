"""The sub-model whose learners vote under a meta-learner."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from narrative.ensemble.ensemble import Ensemble, Team
from narrative.features.inputs import Inputs
from narrative.learners.base import Learner
from narrative.learners.contracts import Scores
from narrative.model.abstaining import abstain
from narrative.model.packing import Description, pack_common, unpack_common
from narrative.model.restrictions import possible_causes
from narrative.model.submodel import Breakdown, Rescorer, Source, SubModel
from narrative.runtime.arrays import Arrays, Flags, Floats, nested, normalise, within
from narrative.text.vocabulary import Vocabulary


@dataclass(eq=False)
class StackedSubModel(SubModel):
    kind = "stacked"

    ensemble: Ensemble
    reference: Arrays = field(default_factory=dict)  # see `reference.py`
    earlier: dict[str, "StackedSubModel"] = field(default_factory=dict)  # see `adaptation.py`

    @property
    def learners(self) -> dict[str, Learner]:
        return dict(self.ensemble.learners)

    def possible(self, inputs: Inputs) -> Flags:
        return possible_causes(self.cause_facts, inputs)

    def with_inherited(self, inputs: Inputs) -> Inputs:
        """Add the verdicts of the earlier models, for the learner that reads them."""
        if not self.earlier:
            return inputs
        verdicts = []
        for source in self.earlier.values():
            known = inputs.tokens.ids < source.encoder.word_count
            narratives = replace(inputs, tokens=inputs.tokens.keep(known))
            team = tuple(source.learners)
            votes = source.ensemble.votes(source.with_inherited(narratives), team)
            verdicts.append(source.ensemble.verdict(team, votes, source.possible(inputs)))
        return replace(inputs, inherited=normalise(np.hstack(verdicts)))

    def score(self, inputs: Inputs) -> Scores:
        found = self.ensemble.predict_proba(self.with_inherited(inputs), self.possible(inputs))
        silent = ~inputs.informative & ~inputs.answered
        if self.ensemble.original_team:
            silent &= ~inputs.unread
        return abstain(Scores.coded(found), silent, inputs, self.encoder)

    def breakdown(self, inputs: Inputs) -> Breakdown:
        ensemble, possible = self.ensemble, self.possible(inputs)
        votes = ensemble.votes(self.with_inherited(inputs), tuple(ensemble.learners))
        voters = {name: np.zeros(len(inputs), dtype=bool) for name in votes}
        for team, rows in ensemble.teams(inputs):
            for name in team:
                voters[name][rows] = True
        by_source: dict[Source, Floats] = {}
        if ensemble.narrative_team and ensemble.answer_team:
            by_source["narrative"] = ensemble.verdict(ensemble.narrative_team, votes, possible)
            by_source["answers"] = ensemble.verdict(ensemble.answer_team, votes, possible)
        members = {name: ensemble.verdict([name], votes, possible) for name in votes}
        return Breakdown(ensemble.combine(inputs, votes, possible), members, voters, by_source)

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
        if not readers:
            return None
        # The other learners cannot notice a change in this source, so they vote once.
        others = [name for name in team if name not in readers]
        settled, possible = ensemble.votes(self.with_inherited(death), others), self.possible(death)

        def rescore(variants: Inputs) -> Floats:
            votes = {name: vote.repeat(len(variants), axis=0) for name, vote in settled.items()}
            votes |= ensemble.votes(self.with_inherited(variants), readers)
            return ensemble.verdict(team, votes, possible)

        return rescore

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        description, arrays = pack_common(self)
        arrays |= nested("reference", self.reference)
        for team, stack in self.ensemble.stacks.items():
            arrays |= nested(f"stack/{team}", stack)
        earlier = {}
        for module, source in self.earlier.items():
            earlier[module], source_arrays = source.pack()
            arrays |= nested(f"earlier/{module}", source_arrays)
        return description | {"teams": list(self.ensemble.stacks), "earlier": earlier}, arrays

    @classmethod
    def unpack(
        cls, description: Description, arrays: Arrays, vocabulary: Vocabulary | None
    ) -> "StackedSubModel":
        causes, counts, encoder, learners = unpack_common(description, arrays, vocabulary)
        stacks = {team: within(f"stack/{team}", arrays) for team in description["teams"]}
        earlier = {
            module: cls.unpack(source, within(f"earlier/{module}", arrays), vocabulary)
            for module, source in description["earlier"].items()
        }
        ensemble = Ensemble(learners, stacks)
        return cls(causes, counts, encoder, ensemble, within("reference", arrays), earlier)
