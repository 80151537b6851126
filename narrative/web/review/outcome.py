"""What the decisions on a death add up to."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from narrative.web.review.schema import Decision, StudyDeath


@dataclass(frozen=True)
class Outcome:
    death: StudyDeath
    wanted: int  # codes still needed
    disputed: bool  # the two coders differ, whether or not a third has decided
    cause: str | None  # the final cause, once no code is wanted
    blind: bool  # every code that the final cause rests on was chosen blind


def standing(decisions: Iterable[Decision], prefer_blind: bool) -> list[Decision]:
    """Each reviewer's last decision, or last blind one, in the order that they first coded."""
    last: dict[int, Decision] = {}
    for decision in decisions:
        earlier = last.get(decision.person_id)
        if not (prefer_blind and earlier and earlier.blind and not decision.blind):
            last[decision.person_id] = decision
    return list(last.values())


def settle(death: StudyDeath, coders: int) -> Outcome:
    """The first coders decide if they agree, and otherwise the next one does.

    In the random sample only blind choices count, or the model could confirm itself.
    """
    codes = standing(death.decisions, prefer_blind=death.sampled)
    disputed = len({code.cause for code in codes[:coders]}) > 1
    needed = coders + disputed
    if len(codes) < needed:
        return Outcome(death, needed - len(codes), disputed, None, False)
    blind = all(code.blind for code in codes[:needed])
    return Outcome(death, 0, disputed, codes[needed - 1].cause, blind)


def outcomes(session: Session, coders: int) -> list[Outcome]:
    """Every death's outcome, in the order of the queue."""
    query = (
        select(StudyDeath).order_by(StudyDeath.position).options(selectinload(StudyDeath.decisions))
    )
    return [settle(death, coders) for death in session.scalars(query)]


def usable_sample(queue: Iterable[Outcome]) -> list[Outcome]:
    """The random sample up to its first unsettled death.

    Any beginning of a random order is a random sample. All the settled deaths are not one, since
    those on which physicians disagree settle last.
    """
    sample = (outcome for outcome in queue if outcome.death.sampled)
    return list(takewhile(lambda outcome: not outcome.wanted, sample))
