"""What each page is given. A template cannot leak what it never receives."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import selectinload

from narrative.explain.explanation import Explanation
from narrative.web.review.additions import added_causes
from narrative.web.review.deceased import UNDER_ONE
from narrative.web.review.interview import stored_interview
from narrative.web.review.outcome import standing
from narrative.web.review.schema import Decision, Person, StudyDeath
from narrative.web.review.statistics import summarise
from narrative.web.review.store import Store
from narrative.web.review.workflow import Choice, assignment_of, causes_for, decisions_by

PAGE_SIZE = 50
_NOT_FROM_THE_MODEL = {"id", "narrative", "sex", "age"}


@dataclass(frozen=True)
class Coded:
    """Where a reviewer stands on one death."""

    number: int
    id: str
    latest: Decision
    counted: Decision  # in the random sample, a blind choice outlasts a later change

    @classmethod
    def by(cls, person: Person, death: StudyDeath) -> "Coded | None":
        decisions = decisions_by(person, death)
        if not decisions:
            return None
        (counted,) = standing(decisions, prefer_blind=death.sampled)
        return cls(death.id, death.record["id"], decisions[-1], counted)

    @property
    def overruled(self) -> bool:
        return self.latest.cause != self.counted.cause


def death_view(store: Store, person: Person, death_id: int) -> dict[str, Any]:
    """One death as this reviewer may see it: no other's code, and no model until it is shown."""
    study = store.study
    with store.reading() as session:
        assignment = assignment_of(session, person, death_id)
        death = assignment.death
        coded = Coded.by(person, death)
        offered = causes_for(session, study, death)
        explanation = Explanation.model_validate(death.explanation)
        deceased = explanation.model_dump(include=_NOT_FROM_THE_MODEL)
        deceased |= {"module": death.record["module"], "infant": death.record["age"] == UNDER_ONE}
        view = {
            "number": death.id,
            "deceased": deceased,
            "interview": stored_interview(death, study),
            "offered": offered,
            "earlier": decisions_by(person, death),
            "coded": coded,
            "choice": Choice.of(coded.latest) if coded else Choice(),
        }
    if not assignment.model_shown:
        return view | {"explanation": None, "reason": None, "likeliest": []}
    ranked = [rank.cause for rank in explanation.top] if explanation.coded else []
    likeliest = [cause for cause in ranked if cause in offered]
    return view | {"explanation": explanation, "reason": death.reason, "likeliest": likeliest}


def home_view(store: Store, person: Person, page: int) -> dict[str, Any]:
    """The deaths that a reviewer has coded, the most recently saved first."""
    latest = select(func.max(Decision.id)).filter_by(person_id=person.id).group_by("death_id")
    query = (
        select(StudyDeath)
        .join(Decision, StudyDeath.id == Decision.death_id)
        .where(Decision.id.in_(latest))
        .order_by(Decision.id.desc())
        .options(selectinload(StudyDeath.decisions))
    )
    with store.reading() as session:
        total = session.scalar(select(func.count()).select_from(latest.subquery())) or 0
        deaths = session.scalars(query.offset((page - 1) * PAGE_SIZE).limit(PAGE_SIZE))
        rows = [Coded.by(person, death) for death in deaths]
    return {"rows": rows, "total": total, "page": page, "older": page * PAGE_SIZE < total}


def saved_view(store: Store, person: Person, death_id: int | None) -> Coded | None:
    """The confirmation of a decision, read back from the database."""
    if death_id is None:
        return None
    with store.reading() as session:
        death = session.get(StudyDeath, death_id)
        return Coded.by(person, death) if death else None


def progress_view(store: Store) -> dict[str, Any]:
    """The coordinator's figures, and the causes that were added."""
    with store.reading() as session:
        added = added_causes(session)
    return {"summary": summarise(store), "added": added}
