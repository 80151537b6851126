"""What the model concludes about each death, before anything is taken out of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from narrative.explain.explanation import Explanation, Ranked, Vote
from narrative.features.inputs import Inputs
from narrative.learners.contracts import CODED, UNDETERMINED
from narrative.model.model import Model
from narrative.model.predictions import DECIMALS, RANKS, leading
from narrative.model.routing import ALL
from narrative.model.submodel import Breakdown, SubModel
from narrative.records.records import Records
from narrative.runtime.arrays import Floats
from narrative.runtime.errors import InputError

# A vague narrative contradicts nothing. A conflict needs one that names a cause this firmly,
FIRM = 0.4
# and answers that put another cause first and give the narrative's less than this share as much.
DISSENT = 1 / 3
_CHUNK = 2000


def check_explainable(model: Model) -> None:
    if not model.scores_deaths:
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

    submodel: SubModel
    inputs: Inputs

    @cached_property
    def breakdown(self) -> Breakdown:
        return self.submodel.breakdown(self.inputs)

    @cached_property
    def ranks(self) -> list[list[int]]:
        """The columns of each death's likeliest causes, without the impossible ones."""
        by_rank = [columns for columns, _ in leading(self.breakdown.probabilities, RANKS)]
        by_death = np.column_stack(by_rank).tolist()
        return [[column for column in columns if column >= 0] for columns in by_death]

    def _vote(self, name: str, probabilities: Floats, first: int) -> Vote:
        choice = int(probabilities.argmax())
        return Vote(
            name=name,
            cause=self.submodel.causes[choice],
            probability=round(float(probabilities[choice]), DECIMALS),
            support=round(float(probabilities[first]), DECIMALS),
        )

    def fields(self, row: int, coded: bool) -> dict[str, Any]:
        """The parts of an `Explanation` that come from the votes."""
        causes, ranks, found = self.submodel.causes, self.ranks[row], self.breakdown
        shares = found.probabilities[row].round(DECIMALS)
        top = [Ranked(cause=causes[rank], probability=shares[rank]) for rank in ranks]
        if not coded:
            return {"cause": UNDETERMINED, "top": top}
        first = ranks[0]
        voters = sorted(name for name, took_part in found.voters.items() if took_part[row])
        votes = [self._vote(name, found.members[name][row], first) for name in voters]
        fields: dict[str, Any] = {"cause": causes[first], "top": top, "votes": votes}
        fields["reasons"] = found.reasons.get(row, [])
        if not (found.by_source and self.inputs.informative[row] and self.inputs.answered[row]):
            return fields
        narrative, answers = found.by_source["narrative"][row], found.by_source["answers"][row]
        return fields | {
            "from_narrative": self._vote("Narrative alone", narrative, first),
            "from_answers": self._vote("Answers alone", answers, first),
            "conflict": _in_conflict(narrative, answers),
        }


def _in_conflict(narrative: Floats, answers: Floats) -> bool:
    named = narrative.argmax()
    dissent = answers.argmax() != named and answers[named] < DISSENT * narrative[named]
    return bool(narrative[named] >= FIRM and dissent)


class ScoredDeaths:
    """Records with the status and sub-model that `predict` gives them."""

    def __init__(self, model: Model, records: Records) -> None:
        self.records, self.scores = records, model.score(records)
        self.modules = model.route(records)[0]

    def verdict(self, row: int, opinions: Opinions, place: int) -> Explanation:
        """The death in `row`, which is at `place` among the opinions."""
        records, status, age = self.records, self.scores.statuses[row], self.records.ages[row]
        if records.statuses[row]:  # such as no consent: nothing may be concluded
            conclusions = {"cause": UNDETERMINED, "top": []}
        else:
            conclusions = opinions.fields(place, status == CODED)
        return Explanation(
            id=records.ids[row],
            status=status,
            note=self.scores.notes[row],
            module="" if self.modules[row] == ALL else self.modules[row],
            sex=records.sexes[row],
            age=None if np.isnan(age) else age,
            narrative=records.narratives[row],
            **conclusions,
        )


def verdicts(model: Model, records: Records) -> Iterator[Explanation]:
    """Each death's causes, votes and conflict flag, without the slow weighing of its evidence."""
    check_explainable(model)
    for chunk in chunks(records, _CHUNK):
        deaths, found = ScoredDeaths(model, chunk), dict[int, Explanation]()
        for routed in model.by_submodel(chunk):
            opinions = Opinions(routed.submodel, routed.submodel.encode(routed.records))
            for place, row in enumerate(routed.rows):
                found[row] = deaths.verdict(row, opinions, place)
        yield from (found[row] for row in range(len(chunk)))


def chunks(records: Records, size: int) -> Iterator[Records]:
    if 0 < len(records) <= size:
        return iter([records])
    return (records.take(slice(start, start + size)) for start in range(0, len(records), size))
