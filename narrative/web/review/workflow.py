"""What a reviewer can do: take the next death, decide, correct, and see the model."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from narrative.learners.contracts import UNDETERMINED
from narrative.web.review.additions import added_causes
from narrative.web.review.deceased import Deceased
from narrative.web.review.offer import Offered, causes_offered
from narrative.web.review.outcome import settle
from narrative.web.review.schema import Assignment, Decision, Person, Study, StudyDeath, now
from narrative.web.review.store import Store

HOLD = timedelta(minutes=30)
RATINGS = {1: "Bad", 2: "Poor", 3: "Fair", 4: "Good", 5: "Excellent"}
LONGEST_COMMENT = 2000


class Refused(Exception):
    """A request that changed nothing. The message tells the reviewer why, and what to do."""


class NotYours(Refused):
    """The death was never handed to this reviewer."""


class InvalidField(Refused):
    """A field holds what the form could not have offered."""


class Stale(Refused):
    """The page was opened before the reviewer's last decision."""


class Unconfirmed(Refused):
    """The age or sex rules the cause out, and the reviewer has not yet said that she means it."""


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
        raise NotYours("This death is not one of yours. Go back to the study to take the next.")
    return assignment


def decisions_by(person: Person, death: StudyDeath) -> list[Decision]:
    return [decision for decision in death.decisions if decision.person_id == person.id]


def causes_for(session: Session, study: Study, death: StudyDeath) -> dict[str, Offered]:
    modules = Deceased.of(death.record).modules
    return causes_offered(study, added_causes(session), death.cause_list, modules)


def take_next(store: Store, person: Person) -> int | None:
    """Hold a death for this reviewer: the one they left open, else a disputed one, else the next.

    A hold only steers others elsewhere. A decision is still taken after it has lapsed.
    """
    others = (Assignment.person_id != person.id) & (Assignment.held_until > now())
    holds = (
        select(func.count()).where(others, Assignment.death_id == StudyDeath.id).scalar_subquery()
    )
    mine = select(Assignment.death_id).where(Assignment.person_id == person.id)
    coded = mine.where(Assignment.held_until.is_(None))
    query = (
        select(StudyDeath)
        .where(StudyDeath.wanted > holds, StudyDeath.id.not_in(coded))
        .order_by(StudyDeath.id.in_(mine).desc(), StudyDeath.disputed.desc(), StudyDeath.position)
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


def decide(
    store: Store, person: Person, death_id: int, choice: Choice, seen: int, confirmed: str = ""
) -> None:
    """Add a decision. A repeat of the last one adds nothing.

    Args:
        seen: How many earlier decisions the reviewer's page showed.
        confirmed: A cause that the reviewer means although the age or sex rules it out.
    """
    study = store.study
    with store.writing() as session:
        assignment = assignment_of(session, person, death_id)
        death = assignment.death
        offered = causes_for(session, study, death)
        _check_fields(choice, offered, assignment.model_shown)
        earlier = decisions_by(person, death)
        if earlier and Choice.of(earlier[-1]) == choice:
            return
        if seen != len(earlier):
            raise Stale(
                "You have saved this death since that page was opened. Check your earlier "
                "decisions, and save again to correct them."
            )
        same_cause = bool(earlier) and earlier[-1].cause == choice.cause
        if not same_cause and choice.cause not in (confirmed, UNDETERMINED):
            _check_possible(offered[choice.cause], death)
        # A rating or comment added to a blind choice leaves it blind.
        blind = not assignment.model_shown or (same_cause and earlier[-1].blind)
        death.decisions.append(
            Decision(person_id=person.id, revision=len(earlier) + 1, blind=blind, **vars(choice))
        )
        assignment.held_until = None
        outcome = settle(death, study.coders)
        death.wanted = outcome.wanted
        death.disputed = outcome.disputed and outcome.wanted > 0


def reveal(store: Store, person: Person, death_id: int) -> None:
    """Let the reviewer see the model. From now on a new cause from them is not blind."""
    with store.writing() as session:
        assignment = assignment_of(session, person, death_id)
        if not decisions_by(person, assignment.death):
            raise InvalidField("Choose a cause before you see the model.")
        assignment.model_shown = True


def _check_fields(choice: Choice, offered: dict[str, Offered], model_shown: bool) -> None:
    if choice.cause not in (*offered, UNDETERMINED):
        raise InvalidField("Cause: choose one from the list, or Undetermined, and save again.")
    if len(choice.comment) > LONGEST_COMMENT or "\0" in choice.comment:
        raise InvalidField(f"Comment: write at most {LONGEST_COMMENT} characters, and save again.")
    if choice.rating is not None and not (choice.rating in RATINGS and model_shown):
        raise InvalidField(
            "Rating: give 1 to 5 once you have seen the explanation, and save again."
        )


def _check_possible(offered: Offered, death: StudyDeath) -> None:
    if objection := Deceased.of(death.record).objection_to(offered.cause):
        raise Unconfirmed(
            f"{offered.cause.name} seems impossible: {objection}. Choose another cause, or "
            "confirm this one and save again."
        )
