"""Each version of a questionnaire, as its file in `data/forms/` describes it.

A file has one row for each column of an export, in the form's order. The wording is model-written.

    column   the form's name for the field
    kind     one of `FieldKind`
    unit     of a number; an amount without one is in the unit that the interviewer chose
    total    the duration (or weight) that this amount or choice of unit belongs to
    codes    "code=words; ..." without "don't know" and "refused", which every question takes.
             For yes-no, other ways to say yes or no. For a number, an 88 or 99 that is real
    wording  what the question asks in this version
    release  PHMRC only: where the answer stands in the structured release (see `release.py`)
"""

import csv
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property
from importlib.resources import files

from narrative.runtime.errors import InputError, suggestion

_DESCRIPTIONS = [file.name for file in (files("narrative.records") / "data" / "forms").iterdir()]
WHO_VERSIONS = tuple(
    sorted(name[:-4] for name in _DESCRIPTIONS if re.match(r"who\d.*\.tsv$", name))
)
WHO_FORMS = ("who2016", *WHO_VERSIONS)  # what a user may state
PHMRC_ODK = "phmrc-shortened"
# From version 1.5 the form fills in the first of each pair from the second.
_COPIES = {"Id10173": "Id10173_a", "Id10315": "Id10315_a"}
_WHOLE_FORM = 100  # an export with this many questions says something by those that it lacks


class FieldKind(StrEnum):
    YES_NO = "yes-no"
    NUMBER = "number"
    CHOICE = "choice"
    SEVERAL = "several"
    TOTAL = "total"  # a duration in one unit, calculated from its amounts
    AMOUNT = "amount"  # a number that is read only for its total
    UNIT = "unit"  # the unit in which a duration was given
    BACKGROUND = "background"  # a choice that is shown and mapped, but is never a feature
    DIAGNOSIS = "diagnosis"  # text that states the cause, for a physician alone
    OTHER = "other"  # not an answer: names, dates, ages, notes to the interviewer


@dataclass(frozen=True)
class Question:
    name: str
    kind: FieldKind
    unit: str = ""
    total: str = ""
    codes: tuple[tuple[str, str], ...] = ()  # each code with its words
    wording: str = ""
    release: str = ""


@dataclass(frozen=True)
class Questionnaire:
    layout: str
    questions: dict[str, Question]  # by lower-case name, in the form's order

    def get(self, name: str) -> Question | None:
        return self.questions.get(name.lower())

    def __getitem__(self, name: str) -> Question:
        return self.questions[name.lower()]

    @cached_property
    def parts(self) -> dict[str, list[Question]]:
        """Each total's amounts and choice of unit."""
        parts: dict[str, list[Question]] = {}
        for question in self.questions.values():
            if question.total:
                parts.setdefault(question.total, []).append(question)
        return parts

    def asked_for(self, column: str) -> str:
        """The question among those of `asked` that gives this column its value."""
        question = self[column]
        return question.total or _COPIES.get(question.name, question.name)

    def asked(self, columns: Collection[str]) -> list[Question]:
        """The questions among `columns` as the respondent met them: each duration once."""
        return [
            question
            for question in self.questions.values()
            if question.name in columns
            and question.total in ("", question.name)
            and _COPIES.get(question.name) not in columns
        ]


@cache
def data_rows(name: str) -> list[dict[str, str]]:
    """The rows of a table in `data/`, each without the cells that it leaves off its end."""
    text = files("narrative.records").joinpath(f"data/{name}.tsv").read_text("utf-8")
    header, *rows = csv.reader(text.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    return [dict(zip(header, row, strict=False)) for row in rows]


def _question(row: dict[str, str]) -> Question:
    pairs = (pair.partition("=") for pair in row.get("codes", "").split("; ") if pair)
    return Question(
        name=row["column"],
        kind=FieldKind(row["kind"]),
        codes=tuple((code, words) for code, _, words in pairs),
        **{field: row.get(field, "") for field in ("unit", "total", "wording", "release")},
    )


@cache
def questionnaire(layout: str) -> Questionnaire:
    """The description of one of `WHO_VERSIONS`, or of `PHMRC_ODK`."""
    questions = list(map(_question, data_rows(f"forms/{layout}")))
    if layout == PHMRC_ODK:
        questions += _lettered_amounts(questions)
    by_name: dict[str, Question] = {}
    for question in questions:
        by_name.setdefault(question.name.lower(), question)
    return Questionnaire(layout, by_name)


def _lettered_amounts(questions: list[Question]) -> list[Question]:
    """PHMRC asks for a unit, and then for the amount under that name plus a letter."""
    return [
        Question(question.name + letter, FieldKind.NUMBER, total=question.total)
        for question in questions
        if question.kind is FieldKind.UNIT and re.search(r"\d$", question.name)
        for letter in "abcde"
    ]


def described(layout: str) -> Questionnaire | None:
    return questionnaire(layout) if layout in (*WHO_VERSIONS, PHMRC_ODK) else None


@cache
def who_names() -> dict[str, str]:
    """The fields of every WHO version, by lower-case name."""
    forms = map(questionnaire, WHO_VERSIONS)
    return {name: question.name for form in forms for name, question in form.questions.items()}


@cache
def in_several_units() -> list[str]:
    """The numbers whose unit depends on WHO's version: months in one, days in another."""
    units: dict[str, set[str]] = {}
    for form in map(questionnaire, WHO_VERSIONS):
        for question in form.questions.values():
            if question.unit:
                units.setdefault(question.name, set()).add(question.unit)
    return [name for name, found in units.items() if len(found) > 1]


def closest_version(names: Iterable[str], form: str | None = None) -> Questionnaire:
    """The WHO version that has the most of these columns. Cells play no part.

    Among equals it is the one with the fewest further columns, or the earliest if the export has
    been cut down to a few questions. A `form`, one of `WHO_FORMS`, narrows the choice.
    """
    if form and form not in WHO_FORMS:
        raise InputError(f"There is no form '{form}'. {suggestion(form, WHO_FORMS)}")
    versions = [version for version in WHO_VERSIONS if version.startswith(form or "")]
    present = {name.lower() for name in names} & who_names().keys()

    def distance(version: Questionnaire) -> tuple[int, int]:
        foreign, absent = present - version.questions.keys(), version.questions.keys() - present
        return len(foreign), len(absent) if len(present) >= _WHOLE_FORM else 0

    return min(map(questionnaire, versions), key=distance)
