"""How the scoring service describes itself: to programs at /model, and to people at its root."""

import json
from typing import Any

from fastapi import FastAPI

from narrative.features.findings import sources, wording
from narrative.model.loading import BUILT_IN
from narrative.model.model import Model
from narrative.records.forms.questionnaire import WHO_VERSIONS, FieldKind, Question, questionnaire
from narrative.reports.render import environment_with

EXAMPLE = {
    "form": "who2022",
    "records": [
        {
            "id": "A1",
            "sex": "female",
            "age": 34,
            "narrative": "She coughed for three months and grew very thin.",
            "Id10153": "yes",
            "Id10157": "yes",
        }
    ],
}
_PERSON = {
    "instanceID": "The ID, or give `id`",
    "Id10476": "The narrative, or give `narrative`",
    "Id10019": "The sex, or give `sex`",
    "ageInDays": "The age, from this or any of the form's age fields, or give `age` in years",
    "Id10013": "Consent. A death without it is not coded",
}


def describe(model: Model) -> dict[str, Any]:
    """The body of /model."""
    encoders = [submodel.encoder for submodel in model.submodels.values()]
    fitted = [encoder.rules for encoder in encoders if encoder.rules]
    findings = {finding for encoder in encoders for finding in encoder.findings}
    return model.describe() | {
        "name": model.name if model.name in BUILT_IN else None,  # a folder's path may name a user
        "fingerprint": model.fingerprint,
        "codes": {
            name: {"who_code": cause.who_code, "icd10": cause.icd10, "icd11": cause.icd11}
            for name, cause in model.cause_facts.items()
        },
        "questions": {name: rules.wording(name) for rules in fitted for name in rules.columns},
        "findings": {name: wording(name) for name in sorted(findings)},
        "forms": {version: _fields(version, findings) for version in WHO_VERSIONS if findings},
    }


def _fields(version: str, findings: set[str]) -> dict[str, dict[str, Any]]:
    """The fields of a WHO form that the model reads, in the form's order."""
    behind = sources(version)
    read = {column for finding in findings for column in behind.get(finding, ())}
    questions = questionnaire(version).questions.values()
    answers = {q.name: _question(q) for q in questions if q.name in read or q.total in read}
    return {name: {"wording": words} for name, words in _PERSON.items()} | answers


def _question(question: Question) -> dict[str, Any]:
    about: dict[str, Any] = {"wording": question.wording, "kind": question.kind.value}
    about |= {"unit": question.unit, "part_of": question.total}
    if question.kind in (FieldKind.CHOICE, FieldKind.SEVERAL, FieldKind.UNIT, FieldKind.BACKGROUND):
        about["choices"] = dict(question.codes)
    return {name: value for name, value in about.items() if value}


def home_page(app: FastAPI, card: dict[str, Any] | None) -> str:
    """The routes, an example and a form to try. Without a `card`, the form asks for a token."""
    routes = [
        (method.upper(), path, operation["description"])
        for path, operations in app.openapi()["paths"].items()
        for method, operation in operations.items()
    ]
    page = environment_with("narrative.web", "service_page").get_template("home.html")
    return page.render(routes=routes, card=card, example=json.dumps(EXAMPLE, indent=2))
