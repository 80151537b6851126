"""What a reviewer can do: take the next death, decide, correct, and see the model."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from narrative.learners.contracts import UNDETERMINED
from narrative.web.review.outcome import settle
from narrative.web.review.schema import Assignment, Death, Decision, Person, Study, now
from narrative.web.review.store import Store

HOLD = timedelta(minutes=30)
RATINGS = {1: "Bad", 2: "Poor", 3: "Fair", 4: "Good", 5: "Excellent"}
LONGEST_COMMENT = 2000


class Refused(Exception):
    """A request that changed nothing. The message is for the reviewer."""


class NotYours(Refused):
    pass


class Invalid(Refused):
    pass


class Stale(Refused):
    pass


@dataclass(frozen=True)
class Choice:
    cause: str = ""
    comment: str = ""
    rating: int | None = None

    @classmethod
    def of(cls, decision: Decision) -> "Choice":
        return cls(decision.cause, decision.comment, decision.rating)


def assignment_of(session: Session, person: Person, death_id: int) -> Assignment:
    assignment = session.get(Assignment, (death_id, person.id))
    if assignment is None:
        raise NotYours("This death is not one of yours.")
    return assignment


def own_decisions(death: Death, person: Person) -> list[Decision]:
    return [decision for decision in death.decisions if decision.person_id == person.id]


def take_next(store: Store, person: Person) -> int | None:
    """Hold a death for this reviewer: the one they left open, else a disputed one, else the next.

    A hold only steers others elsewhere. A decision is still taken after it has lapsed.
    """
    others = (Assignment.person_id != person.id) & (Assignment.held_until > now())
    holds = select(func.count()).where(others, Assignment.death_id == Death.id).scalar_subquery()
    mine = select(Assignment.death_id).where(Assignment.person_id == person.id)
    coded = mine.where(Assignment.held_until.is_(None))
    query = (
        select(Death)
        .where(Death.wanted > holds, Death.id.not_in(coded))
        .order_by(Death.id.in_(mine).desc(), Death.disputed.desc(), Death.position)
    )
    study = store.study
    with store.writing() as session:
        death = session.scalar(query.limit(1))
        if death is None:
            return None
        assignment = session.get(Assignment, (death.id, person.id))
        if assignment is None:
            hidden = death.sampled or study.blind
            assignment = Assignment(death_id=death.id, person_id=person.id, model_shown=not hidden)
            session.add(assignment)
        assignment.held_until = now() + HOLD
        return death.id


def decide(store: Store, person: Person, death_id: int, choice: Choice, seen: int) -> None:
    """Add a decision, from a page that showed `seen` earlier ones. A repeat adds nothing."""
    study = store.study
    with store.writing() as session:
        assignment = assignment_of(session, person, death_id)
        death = assignment.death
        _check(choice, study, assignment)
        earlier = own_decisions(death, person)
        if earlier and Choice.of(earlier[-1]) == choice:
            return
        if seen != len(earlier):
            raise Stale(
                "Not saved: you have saved this death since that page was opened. Check your "
                "earlier decisions below, and save again to correct them."
            )
        # A rating or comment added to a blind choice leaves it blind.
        unmoved = bool(earlier) and earlier[-1].blind and earlier[-1].cause == choice.cause
        death.decisions.append(
            Decision(
                person_id=person.id,
                revision=len(earlier) + 1,
                blind=unmoved or not assignment.model_shown,
                **vars(choice),
            )
        )
        assignment.held_until = None
        outcome = settle(death, study.coders)
        death.wanted, death.disputed = outcome.wanted, outcome.disputed and outcome.wanted > 0


def reveal(store: Store, person: Person, death_id: int) -> None:
    """Let the reviewer see the model. From now on a new cause from them is not blind."""
    with store.writing() as session:
        assignment = assignment_of(session, person, death_id)
        if not own_decisions(assignment.death, person):
            raise Invalid("Choose a cause before you see the model.")
        assignment.model_shown = True


def _check(choice: Choice, study: Study, assignment: Assignment) -> None:
    if choice.cause not in (*study.causes[assignment.death.cause_list], UNDETERMINED):
        raise Invalid("Not saved. Cause: choose one from the list, or Undetermined.")
    if len(choice.comment) > LONGEST_COMMENT or "\0" in choice.comment:
        raise Invalid(f"Not saved. Comment: write at most {LONGEST_COMMENT} characters of text.")
    if choice.rating is not None and not (choice.rating in RATINGS and assignment.model_shown):
        raise Invalid("Not saved. Rating: give 1 to 5, once you have seen the explanation.")
