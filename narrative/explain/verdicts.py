"""What the model concludes about each death, before anything is taken out of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from narrative.explain.explanation import Explanation, Ranked, Vote
from narrative.features.inputs import Inputs
from narrative.learners.contracts import CODED, UNDETERMINED
from narrative.model.model import Model
from narrative.model.predictions import DECIMALS, RANKS
from narrative.model.routing import ALL, Routed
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
        breakdown = self.submodel.breakdown(self.inputs)
        with_prevalence = self.submodel.under("training", breakdown.probabilities)
        return replace(breakdown, probabilities=with_prevalence)

    def _vote(self, name: str, probabilities: Floats, first: int) -> Vote:
        choice = int(probabilities.argmax())
        return Vote(
            name=name,
            title=self.submodel.titles.get(name, name),
            cause=self.submodel.causes[choice],
            probability=round(float(probabilities[choice]), DECIMALS),
            support=round(float(probabilities[first]), DECIMALS),
        )

    def on_cause(self, row: int, cause: str) -> dict[str, Any]:
        """The parts of an `Explanation` that say how the learners and the sources see its cause."""
        first, breakdown = self.submodel.causes.index(cause), self.breakdown
        voters = sorted(name for name, voted in breakdown.voters.items() if voted[row])
        votes = [self._vote(name, breakdown.members[name][row], first) for name in voters]
        fields = {"votes": votes, "reasons": breakdown.reasons.get(row, [])}
        if not (breakdown.by_source and self.inputs.informative[row] and self.inputs.answered[row]):
            return fields
        narrative, answers = (
            breakdown.by_source["narrative"][row],
            breakdown.by_source["answers"][row],
        )
        return fields | {
            "from_narrative": self._vote("Narrative alone", narrative, first),
            "from_answers": self._vote("Answers alone", answers, first),
            "conflict": _in_conflict(narrative, answers),
        }


def _top(causes: Sequence[str], probabilities: Floats, submodel: SubModel) -> list[Ranked]:
    """One death's likeliest causes, without the impossible ones."""
    columns = np.argsort(-probabilities, kind="stable")[:RANKS]
    return [
        Ranked(
            cause=causes[column],
            probability=probabilities[column].round(DECIMALS),
            knowledge_only=causes[column] in submodel.knowledge_only,
        )
        for column in columns
        if probabilities[column] > 0
    ]


def _in_conflict(narrative: Floats, answers: Floats) -> bool:
    named = narrative.argmax()
    dissent = answers.argmax() != named and answers[named] < DISSENT * narrative[named]
    return bool(narrative[named] >= FIRM and dissent)


class ScoredDeaths:
    """Records with the status and sub-model that `predict` gives them."""

    def __init__(self, model: Model, records: Records) -> None:
        self.records, self.scores = records, model.score(records)
        self.causes, self.routes = model.causes, model.route(records)
        self.modules = self.routes.modules.copy()
        # A shared infant is explained by the sub-model that has its first cause.
        for row in self.routes.shared:
            first = self.causes[self.scores.probabilities[row].argmax()]
            if first not in model.submodels[self.modules[row]].causes:
                self.modules[row] = "child" if self.modules[row] == "neonate" else "neonate"

    def places_in(self, routed: Routed) -> list[tuple[int, int]]:
        """Of each death that this sub-model explains, its place among the routed and its row."""
        rows = enumerate(routed.rows.tolist())
        return [(place, row) for place, row in rows if self.modules[row] == routed.module]

    def verdict(self, row: int, opinions: Opinions, place: int) -> Explanation:
        """The death in `row`, which is at `place` among the opinions."""
        records, status, age = self.records, self.scores.statuses[row], self.records.ages[row]
        submodel = opinions.submodel
        if records.statuses[row]:  # such as no consent: nothing may be concluded
            top = []
        elif row in self.routes.shared:
            top = _top(self.causes, self.scores.probabilities[row], submodel)
        else:
            top = _top(submodel.causes, opinions.breakdown.probabilities[place], submodel)
        conclusions: dict[str, Any] = {"cause": UNDETERMINED, "top": top}
        if status == CODED:
            conclusions |= {"cause": top[0].cause} | opinions.on_cause(place, top[0].cause)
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
        deaths, by_row = ScoredDeaths(model, chunk), dict[int, Explanation]()
        for routed in model.by_submodel(chunk, deaths.routes):
            opinions = Opinions(routed.submodel, routed.submodel.encode(routed.records))
            for place, row in deaths.places_in(routed):
                by_row[row] = deaths.verdict(row, opinions, place)
        yield from (by_row[row] for row in range(len(chunk)))


def chunks(records: Records, size: int) -> Iterator[Records]:
    if 0 < len(records) <= size:
        return iter([records])
    return (records.take(slice(start, start + size)) for start in range(0, len(records), size))
