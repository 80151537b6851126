"""What the model concludes about each death, before anything is taken out of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from narrative.ensemble.model import ALL, DECIMALS, Model, leading
from narrative.ensemble.part import Part, Team
from narrative.explain.explanation import Explanation, Ranked, Vote
from narrative.learners.base import CODED, UNDETERMINED
from narrative.learners.inputs import Inputs
from narrative.records.records import Records
from narrative.runtime.arrays import Floats
from narrative.runtime.errors import InputError

# A vague narrative contradicts nothing. A conflict needs one that names a cause this firmly,
FIRM = 0.4
# and answers that put another cause first and give the narrative's less than this share as much.
DISSENT = 1 / 3
_CHUNK = 2000


def check_explainable(model: Model) -> None:
    if not model.individual:
        raise InputError(
            f"The {model.method} method estimates cause fractions only, so it has no cause to "
            "explain for a death. Use `narrative csmf` with it, or explain another model."
        )
    if model.on_population:
        raise InputError(
            f"The {model.method} method assigns each death's cause from all the deaths together, "
            "so one death's answers do not explain it. Explain a model that scores deaths one by "
            "one, such as interva5 or the ensemble."
        )


@dataclass(frozen=True)
class Opinions:
    """The votes on deaths of one sub-model, and what they come to."""

    part: Part
    inputs: Inputs

    @cached_property
    def teams(self) -> dict[int, Team]:
        return {row: team for team, rows in self.part.teams(self.inputs) for row in rows.tolist()}

    @cached_property
    def votes(self) -> dict[str, Floats]:
        needed = set().union(*self.teams.values())
        return self.part.votes(self.inputs, [name for name in self.part.learners if name in needed])

    @cached_property
    def probabilities(self) -> Floats:
        return self.part.combine(self.inputs, self.votes)

    @cached_property
    def ranks(self) -> list[list[int]]:
        """The columns of each death's three likeliest causes, without the impossible ones."""
        columns = np.column_stack([own for own, _ in leading(self.probabilities, 3)])
        return [[column for column in own if column >= 0] for own in columns.tolist()]

    @cached_property
    def _by_source(self) -> dict[int, tuple[Floats, Floats]]:
        """For deaths that have both sources, the probabilities from each alone."""
        part, inputs = self.part, self.inputs
        rows = np.flatnonzero(part.encoder.told(inputs) & inputs.answered).tolist()
        if not (rows and part.text_learners and part.answer_learners):
            return {}
        told = part.combine(inputs, self.votes, only=part.text_learners)
        answered = part.combine(inputs, self.votes, only=part.answer_learners)
        return {row: (told[row], answered[row]) for row in rows}

    def _vote(self, name: str, probabilities: Floats, first: int) -> Vote:
        own = int(probabilities.argmax())
        probability, support = (round(float(probabilities[at]), DECIMALS) for at in (own, first))
        cause = self.part.causes[own]
        return Vote(name=name, cause=cause, probability=probability, support=support)

    @cached_property
    def _calibrated_votes(self) -> dict[str, Floats]:
        """Raw votes are on different scales: some learners train on balanced causes."""
        return {
            name: self.part.combine(self.inputs, self.votes, only=[name]) for name in self.votes
        }

    def fields(self, row: int, coded: bool) -> dict[str, Any]:
        """The parts of an `Explanation` that come from the votes."""
        causes, ranks = self.part.causes, self.ranks[row]
        shares = self.probabilities[row].round(DECIMALS)
        top = [Ranked(cause=causes[rank], probability=shares[rank]) for rank in ranks]
        if not coded:
            return {"cause": UNDETERMINED, "top": top}
        first, team = ranks[0], self.teams[row]
        votes = [
            self._vote(name, self._calibrated_votes[name][row], first) for name in sorted(team)
        ]
        fields = {"cause": causes[first], "top": top, "votes": votes}
        if row not in self._by_source:
            return fields
        told, answered = self._by_source[row]
        named = told.argmax()
        return fields | {
            "from_narrative": self._vote("Narrative alone", told, first),
            "from_answers": self._vote("Answers alone", answered, first),
            "conflict": bool(
                told[named] >= FIRM
                and answered.argmax() != named
                and answered[named] < DISSENT * told[named]
            ),
        }


class Deaths:
    """Records with the status and sub-model that `predict` gives them."""

    def __init__(self, model: Model, records: Records) -> None:
        self.records, self.scores = records, model.score(records)
        self.modules = model.route(records)[0]

    def verdict(self, row: int, opinions: Opinions, place: int) -> Explanation:
        """The death in `row`, which is at `place` among the opinions."""
        records, status, age = self.records, self.scores.statuses[row], self.records.ages[row]
        return Explanation(
            id=records.ids[row],
            status=status,
            note=self.scores.notes[row],
            module="" if self.modules[row] == ALL else self.modules[row],
            sex=records.sexes[row],
            age=None if np.isnan(age) else age,
            narrative=records.narratives[row],
            **opinions.fields(place, status == CODED),
        )


def verdicts(model: Model, records: Records) -> Iterator[Explanation]:
    """Each death's causes, votes and conflict flag, without the slow weighing of its evidence."""
    check_explainable(model)
    for chunk in chunks(records, _CHUNK):
        deaths, found = Deaths(model, chunk), dict[int, Explanation]()
        for part, rows, own in model.by_part(chunk):
            opinions = Opinions(part, part.encode(own))
            found |= {row: deaths.verdict(row, opinions, at) for at, row in enumerate(rows)}
        yield from (found[row] for row in range(len(chunk)))


def chunks(records: Records, size: int) -> Iterator[Records]:
    if 0 < len(records) <= size:
        return iter([records])
    return (records.take(slice(start, start + size)) for start in range(0, len(records), size))
