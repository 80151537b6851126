"""A cell to its answer, by what the questionnaire says of the question."""

import math
import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from narrative.records import values
from narrative.records.forms.questionnaire import FieldKind, Question
from narrative.records.records import DONT_KNOW, REFUSED, UNREADABLE

_UNKNOWN_NUMBERS = {
    **dict.fromkeys(("88", "888", "8888"), REFUSED),
    **dict.fromkeys(("99", "999", "9999"), DONT_KNOW),
}
_UNKNOWN_CHOICES = _UNKNOWN_NUMBERS | {"8": REFUSED, "9": DONT_KNOW}
Codes = tuple[tuple[str, str], ...]


class Answer(NamedTuple):
    value: Any  # NaN or "" if there is none
    unknown: int = 0  # as in `Records.unknown`


def _why_unanswered(cell: str) -> int:
    """What a cell that gives no answer says instead."""
    code = values.code(cell)
    if code in values.BLANK or code in values.NOT_ASKED:
        return 0
    if code in values.REFUSALS:
        return REFUSED
    if code in values.MISSING:
        return DONT_KNOW
    return _UNKNOWN_CHOICES.get(code, UNREADABLE)


def with_reason(parse: Callable[[str], Any]) -> Callable[[str], Answer]:
    """A parser of plain values that also says why a value is missing."""

    def parse_with_reason(cell: str) -> Answer:
        value = parse(cell)
        missing = value == "" if isinstance(value, str) else math.isnan(value)
        reason = _why_unanswered(cell) if missing else 0
        return Answer(value, 0 if reason == UNREADABLE else reason)

    return parse_with_reason


def parser_for(question: Question, decimal_comma: bool) -> Callable[[str], Answer]:
    """Questions with the same codes share a parser, so that their cells are decoded together."""
    if question.kind in (FieldKind.NUMBER, FieldKind.AMOUNT, FieldKind.TOTAL):
        return _shared(_number, question.codes, decimal_comma, _is_whole(question))
    if question.kind is FieldKind.YES_NO:
        return _shared(_yes_or_no, question.codes)
    return _shared(_several if question.kind is FieldKind.SEVERAL else _choice, question.codes)


def _is_whole(question: Question) -> bool:
    """Whether 1.095 and 1,095 are thousands, as in grams and in WHO's totals of days or hours."""
    calculated = question.kind is FieldKind.TOTAL and "_" not in question.name
    return question.unit == "grams" or (calculated and question.unit in ("days", "hours"))


@cache
def _shared(parse: Callable[..., Answer], *arguments: object) -> Callable[[str], Answer]:
    return partial(parse, *arguments)


def _words(text: str) -> str:
    """Codes and labels alike, without the differences of case, accents and punctuation."""
    return " ".join(re.findall(r"\w+", values.code(text).replace("(specify)", "")))


@cache
def _spellings(codes: Codes) -> dict[str, str]:
    """An export holds a choice's code, or its label; some tools write either with spaces."""
    spellings = {_words(code).replace("_", " "): code for code, _ in codes}
    spellings |= {_words(label): code for code, label in reversed(codes)}
    return spellings | {_words(code): code for code, _ in codes}


def _number(codes: Codes, decimal_comma: bool, whole: bool, cell: str) -> Answer:
    amount = values.number(cell, decimal_comma, whole)
    if math.isnan(amount):
        return Answer(math.nan, _why_unanswered(cell))
    if amount < 0:
        return Answer(math.nan, DONT_KNOW)
    written = values.text_of(amount)
    if written in _UNKNOWN_NUMBERS and written not in dict(codes):
        return Answer(math.nan, _UNKNOWN_NUMBERS[written])
    return Answer(amount)


def _yes_or_no(codes: Codes, cell: str) -> Answer:
    # Id10310's labels spell their meaning out in brackets.
    code = _spellings(codes).get(_words(cell)) or values.code(cell).partition(" (")[0]
    if code == "none of the above":  # Id10173_a's "no", while it was a list of one sound
        code = "no"
    if code in values.YES or code in values.NO or code in values.AMBIGUOUS_ANSWERS:
        return Answer(values.answer(code))
    return Answer(math.nan, _why_unanswered(cell))


def _choice(codes: Codes, cell: str) -> Answer:
    if code := _spellings(codes).get(_words(cell)):
        return Answer(code)
    if code := _as_yes_or_no(codes, cell):
        return Answer(code)
    return Answer("", _why_unanswered(cell))


def _as_yes_or_no(codes: Codes, cell: str) -> str:
    """A "yes" or "no" among the choices is rewritten as those of yes/no questions are."""
    code = values.code(cell)
    meaning = "yes" if code in values.YES else "no" if code in values.NO else ""
    return meaning if meaning in dict(codes) else ""


@cache
def _any_choice(codes: Codes) -> re.Pattern[str]:
    spellings = {*_spellings(codes), *filter(None, map(_words, values.MISSING))}
    longest_first = sorted(spellings, key=len, reverse=True)
    return re.compile(rf"\b({'|'.join(longest_first)}|\w+)\b")


def _several(codes: Codes, cell: str) -> Answer:
    """Ticked options, as codes or labels with anything between them. The known ones are kept."""
    single = _choice(codes, cell)
    if single.unknown != UNREADABLE:
        return single
    ticked, reasons = set(), {0}
    for option in _any_choice(codes).findall(_words(cell)):
        if option in _spellings(codes):
            ticked.add(_spellings(codes)[option])
        else:
            reasons.add(_why_unanswered(option.replace("n t ", "n't ")))
    if ticked and UNREADABLE not in reasons:
        reasons = {0}
    return Answer("|".join(sorted(ticked)), max(reasons))
