"""One death's answers as they were asked, for a person to read."""

import math
import re
from typing import Any, NamedTuple

from narrative.records.forms.durations import in_words
from narrative.records.forms.questionnaire import Kind, Question, described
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
    yes_no = records.answers.iloc[row].to_dict()
    given = records.quantities.iloc[row].to_dict() | records.choices.iloc[row].to_dict()
    given |= {name: text for name, text in records.form.iloc[row].items() if text}
    unknown = records.unknown.iloc[row].to_dict()
    asked = []
    for question in _questions(records, row):
        name = question.name
        answer = {1: "Yes", 0: "No"}.get(yes_no.get(name)) or _in_words(question, given.get(name))
        if answer := answer or _UNKNOWN.get(unknown.get(name, 0), ""):
            asked.append(Asked(name, _wording(question), answer))
    return asked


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
        Question(name, Kind.OTHER, wording=records.questions.get(name, name)) for name in columns
    ]


def _in_words(question: Question, value: Any) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return "" if math.isnan(value) else in_words(value, question.unit)
    ticked, words = value.split("|"), dict(question.codes)
    in_order = [code for code in words if code in ticked] + [c for c in ticked if c not in words]
    return "; ".join(words.get(code) or code.capitalize() for code in in_order)


def _wording(question: Question) -> str:
    wording = question.wording
    if question.unit:
        for pattern, replacement in _WITHOUT_UNIT:
            wording = re.sub(pattern, replacement, wording)
    return wording
