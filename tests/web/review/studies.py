"""Small model-written studies, and reviewers who use them."""

import re

from fastapi.testclient import TestClient

from narrative.explain.explanation import Explanation, Ranked, Word
from narrative.web.review import people, workflow
from narrative.web.review.pages import create_app
from narrative.web.review.schema import Person, Study, StudyDeath
from narrative.web.review.workflow import Choice
from narrative.web.security import hash_token

CAUSES = {"Drowning": "W74", "Pneumonia": "J22", "Stroke": "I64"}
NARRATIVE = "Sudden paralysis, BP<90 <script>alert(1)</script>"
INTERVIEW = {
    "stated": [("What a health worker said was the cause", "CVA <i>probably")],
    "asked": [("Was there a fever?", "Yes"), ("Was there a cough?", "No")],
}


def fill(store, size=6, coders=2, blind=False, sampled=(), model_cause="Stroke", causes=CAUSES):
    """Deaths 1 to `size` of men aged 70, queued in that order."""
    word = Word(
        word="paralysis", term="paralysis", negated=False, spans=[(7, 16)], weight=0.3, contrast=0.3
    )
    others = [cause for cause in causes if cause != model_cause][:2]
    top = [
        Ranked(cause=cause, probability=probability)
        for cause, probability in zip([model_cause, *others], [0.61, 0.27, 0.12], strict=True)
    ]
    rows = [
        Study(
            title="Test study",
            url="http://127.0.0.1",
            coders=coders,
            blind=blind,
            seed=0,
            population=size,
            model="none",
            causes={"": causes},
            questions={"fever": "Was there a fever?", "cough": "Was there a cough?"},
        )
    ]
    for number in range(1, size + 1):
        record = {"id": f"VA-{number:03}", "narrative": NARRATIVE, "sex": "male", "age": 70.0}
        explanation = Explanation(
            **record, cause=model_cause, status="coded", top=top, words=[word]
        )
        rows.append(
            StudyDeath(
                id=number,
                position=number,
                sampled=number in sampled,
                reason="random" if number in sampled else "uncertain",
                model_cause=model_cause,
                wanted=coders,
                record=record | {"age": "70", "module": "", "site": "Site A"},
                cause_list="",
                answers={"fever": "yes"},
                interview=INTERVIEW,
                explanation=explanation.model_dump(mode="json"),
            )
        )
    store.create(rows)
    return store


def join(store, *names):
    return [people.identify(store, token) for token in people.add(store, names).values()]


def code(store, person, *causes, rating=None):
    """Give these causes to the reviewer's next deaths; return the deaths' numbers."""
    numbers = []
    for cause in causes:
        numbers.append(workflow.take_next(store, person))
        workflow.decide(store, person, numbers[-1], Choice(cause, rating=rating), seen=0)
    return numbers


def form(page, **fields):
    """What a browser would send from this page."""
    hidden = re.findall(r'type="hidden" name="(\w+)" value="(\w*)"', page.text)
    return dict(hidden) | fields


def sign_in(store, name=None, token=None):
    """A client of the study's pages: a new reviewer, the holder of a token, or nobody."""
    client = TestClient(create_app(store), base_url="http://127.0.0.1")
    if name or token:
        client.get(f"/enter/{token or people.add(store, [name])[name]}").raise_for_status()
    return client


def submit(client, page, **fields):
    return client.post(page.url.path, data=form(page, **fields))


def add_coordinator(store):
    """Give the coordinator's token."""
    with store.writing() as session:
        session.add(Person(name="Coordinator", coordinator=True, token_hash=hash_token("t")))
    return "t"
