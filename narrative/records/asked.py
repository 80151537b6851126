"""One death's answers as they were asked, for a person to read."""

import re
from typing import NamedTuple

from narrative.records.forms.durations import in_words
from narrative.records.forms.questionnaire import FieldKind, Question, described
from narrative.records.questions import questions
from narrative.records.records import DONT_KNOW, REFUSED, UNREADABLE, Records

_UNKNOWN = {
    DONT_KNOW: "Don't know",
    REFUSED: "Refused",
    UNREADABLE: "An answer that is not in the official form",
}
_UNIT = "(?:Minutes|Hours|Days|Weeks|Months|Years)"
# Wording that names a unit, and the same without it, for an answer that brings its own.
_WITHOUT_UNIT = (
    (rf"^{_UNIT} of ", "Duration of "),
    (rf"^{_UNIT} ", "Time "),
    (r"^Age in \w+", "Age"),
    (r",? in (days|grams)$", ""),
)


class Asked(NamedTuple):
    column: str
    wording: str  # model-written, for the version of the form that was used
    answer: str


def answers_as_asked(records: Records, row: int) -> list[Asked]:
    """The questions that were put about one death, in the form's order, with answers in words.

    A duration appears once, in the unit that it was given in. "Don't know" and "Refused" are
    kept, and skipped questions are left out. So is whatever states the diagnosis: see
    `Records.for_physician`. A table without a known form keeps its columns' order within yes/no
    answers, numbers and choices.
    """
    values, unknown = _values(records, row), records.unknown.iloc[row].to_dict()
    asked = []
    for question in _questions(records, row):
        if question.name in values:
            asked.append(_asked(question, values[question.name]))
        elif reason := _UNKNOWN.get(unknown.get(question.name, 0)):
            asked.append(Asked(question.name, _wording(question), reason))
    return asked


def answers_by_column(records: Records, row: int) -> dict[str, Asked]:
    """Each column that holds an answer of one death, with its question as it was asked.

    The columns that the form fills from one question, as for a duration, share that question.
    """
    values, form = _values(records, row), described(records.layouts[row] or records.layout)
    answers = {
        question.name: _asked(question, values[question.name])
        for question in _questions(records, row)
        if question.name in values
    }
    if form:
        for column in [column for column in values if column not in answers]:
            asked = answers.get(form.asked_for(column))
            answers[column] = asked or _asked(form[column], values[column])
    return answers


def _values(records: Records, row: int) -> dict[str, str | float]:
    """One death's answers by column. A duration as it was given replaces its calculated total."""
    numbers = records.quantities.iloc[row].dropna().to_dict()
    texts = [*records.choices.iloc[row].items(), *records.form.iloc[row].items()]
    yes_no = records.answers.iloc[row].dropna().to_dict()
    values = numbers | {column: text for column, text in texts if text}
    values |= {column: "yes" if answer else "no" for column, answer in yes_no.items()}
    return {str(column): value for column, value in values.items()}


def _asked(question: Question, value: str | float) -> Asked:
    return Asked(question.name, _wording(question), _in_words(question, value))


def _questions(records: Records, row: int) -> list[Question]:
    layout = records.layouts[row] or records.layout
    columns = dict.fromkeys([*records.answers, *records.quantities, *records.choices])
    listed: list[Question] = []
    if form := described(layout):
        listed = form.asked({*columns, *records.form})
        columns = {name: None for name in columns if not form.get(name)}  # of a joined file
    elif layout == "phmrc-release":
        columns = {name: None for name in questions("phmrc") if name in columns} | columns
    return listed + [
        Question(name, FieldKind.OTHER, wording=records.questions.get(name, name))
        for name in columns
    ]


def _in_words(question: Question, value: str | float) -> str:
    if not isinstance(value, str):
        return in_words(value, question.unit)
    if question.kind is FieldKind.YES_NO:
        return value.capitalize()
    ticked, words = value.split("|"), dict(question.codes)
    in_order = [code for code in words if code in ticked] + [c for c in ticked if c not in words]
    return "; ".join(words.get(code) or code.capitalize() for code in in_order)


def _wording(question: Question) -> str:
    wording = question.wording
    if question.unit:
        for pattern, replacement in _WITHOUT_UNIT:
            wording = re.sub(pattern, replacement, wording)
    return wording
