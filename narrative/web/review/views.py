"""What each page is given. A template cannot leak what it never receives."""

from typing import Any

from sqlalchemy import func, select

from narrative.explain.explanation import Explanation
from narrative.learners.contracts import UNDETERMINED
from narrative.web.review.schema import Death, Decision, Person
from narrative.web.review.store import Store
from narrative.web.review.workflow import Choice, assignment_of, own_decisions

PAGE_SIZE = 50
_FROM_THE_INTERVIEW = {"id", "narrative", "sex", "age"}


def death_view(store: Store, person: Person, death_id: int) -> dict[str, Any]:
    """One death as this reviewer may see it: no other's code, and no model until it is shown."""
    study = store.study
    with store.reading() as session:
        assignment = assignment_of(session, person, death_id)
        death = assignment.death
        earlier = own_decisions(death, person)
        explanation = Explanation.model_validate(death.explanation)
        answers = [(study.questions[column], answer) for column, answer in death.answers.items()]
    shown = assignment.model_shown
    interview = explanation.model_dump(include=_FROM_THE_INTERVIEW)
    return {
        "number": death.id,
        "interview": interview | {"module": death.record["module"]},
        "answers": answers,
        "causes": study.causes[death.cause_list],
        "explanation": explanation if shown else None,
        "reason": death.reason if shown else None,
        "accept": explanation.cause if shown and explanation.cause != UNDETERMINED else None,
        "earlier": earlier,
        "choice": Choice.of(earlier[-1]) if earlier else Choice(),
    }


def home_view(store: Store, person: Person, page: int) -> dict[str, Any]:
    """A reviewer's own latest decisions, newest first."""
    latest = select(func.max(Decision.id)).filter_by(person_id=person.id).group_by("death_id")
    query = (
        select(Decision, Death.record)
        .join(Death, Death.id == Decision.death_id)
        .where(Decision.id.in_(latest))
        .order_by(Decision.id.desc())
    )
    with store.reading() as session:
        coded = session.scalar(select(func.count()).select_from(latest.subquery())) or 0
        rows = session.execute(query.offset((page - 1) * PAGE_SIZE).limit(PAGE_SIZE)).all()
    return {"rows": rows, "coded": coded, "page": page, "older": page * PAGE_SIZE < coded}


def saved_view(store: Store, person: Person, death_id: int | None) -> dict[str, Any] | None:
    """The confirmation of a decision, read back from the database."""
    if death_id is None:
        return None
    with store.reading() as session:
        death = session.get(Death, death_id)
        if not (death and (own := own_decisions(death, person))):
            return None
    return {"number": death.id, "id": death.record["id"], "cause": own[-1].cause}
