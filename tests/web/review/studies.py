"""Small model-written studies, and reviewers who use them."""

import re

from narrative.explain.explanation import Explanation, Ranked, Word
from narrative.web.review import people, workflow
from narrative.web.review.schema import Death, Study
from narrative.web.review.workflow import Choice

CAUSES = {"Drowning": "W74", "Pneumonia": "J22", "Stroke": "I64"}
NARRATIVE = "Sudden paralysis, BP<90 <script>alert(1)</script>"


def fill(store, size=6, coders=2, blind=False, sampled=(), model_cause="Stroke"):
    """Deaths 1 to `size`, queued in that order."""
    word = Word(
        word="paralysis", term="paralysis", negated=False, spans=[(7, 16)], weight=0.3, contrast=0.3
    )
    others = [cause for cause in CAUSES if cause != model_cause]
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
            causes={"": CAUSES},
            questions={"fever": "Was there a fever?", "cough": "Was there a cough?"},
        )
    ]
    for number in range(1, size + 1):
        record = {"id": f"VA-{number:03}", "narrative": NARRATIVE, "sex": "male", "age": 70.0}
        explanation = Explanation(
            **record, cause=model_cause, status="coded", top=top, words=[word]
        )
        rows.append(
            Death(
                id=number,
                position=number,
                sampled=number in sampled,
                reason="random" if number in sampled else "uncertain",
                model_cause=model_cause,
                wanted=coders,
                record=record | {"age": "70", "module": "", "site": "Site A"},
                cause_list="",
                answers={"fever": "yes"},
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
