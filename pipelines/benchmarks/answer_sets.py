"""Turn compact sets of answers into a WHO 2022 export, by filling in the official form."""

import math
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

UNITS = {"h": "hours", "d": "days", "m": "months", "y": "years"}
SEXES = {"f": "female", "m": "male"}

# What an unremarkable death answers, where that is not "no". A count that is not here is 2.
ORDINARY = """
    013 009 002=low 003=low 004=dry 008=family_member 058=home 059=married 077_a=less 077_b=OK
    104 105 106=0 109 110 111 271 272 408 351=0 367=9 382=8 385=clear 387 391 393 173_nc=no
    150=mild 151=continuous 165=continuous 199=all_over 203=slowly 413_a=years 413_d=30
    414_a=years 414_d=30 296 310 309=9 317=singleton 332=8 337=home 342 330
"""
MENOPAUSE_AGE = 50

_XPATH_TO_PYTHON = [
    (r"selected\(\s*\$\{(\w+)\}", r"selected('\1'"),
    (r"string-length\(\s*\$\{(\w+)\}\s*\)", r"len(text('\1'))"),
    (r"\$\{(\w+)\}(?=\s*!?=\s*['\"])", r"text('\1')"),
    (r"\$\{(\w+)\}", r"number('\1')"),
    (r"(?<![<>!])=", "=="),
    (r"\bdiv\b", "/"),
    (r"\bmod\b", "%"),
    (r"\bif\s*\(", "choose("),
    (r"\s+", " "),
]


def export_of(answer_sets: Path, form: Path) -> pd.DataFrame:
    """One row of a 2022 export for each line of `answer_sets`, with its `kind` and `expect`."""
    survey = pd.read_excel(form, "survey", dtype=str, engine="openpyxl").fillna("")
    questions = survey.map(str.strip).to_dict("records")
    lines = answer_sets.read_text(encoding="utf-8").splitlines()
    rows = []
    for number, line in enumerate(lines, start=1):
        if line.startswith("#"):
            continue
        code, kind, sex, age, *answers = line.split()
        given = {"Id10019": SEXES[sex], **_age(age), **_answers(answers, questions)}
        row = _fill_in(questions, given)
        if skipped := sorted(set(given) - set(row)):
            raise ValueError(f"Line {number} answers what the form does not ask: {skipped}")
        rows.append({"instanceID": f"line {number}", "kind": kind, "expect": code, **row})
    names = [question["name"] for question in questions if not _is_layout(question)]
    columns = ["instanceID", "kind", "expect", *names]
    return pd.DataFrame(rows, columns=columns, dtype=str).fillna("")


def _is_layout(question: dict[str, str]) -> bool:
    return question["type"] in ("", "note", "begin group", "end group")


def _age(age: str) -> dict[str, str]:
    """The form's answers for an age such as `3d`, `14m` or `60y`."""
    count, unit = age[:-1], UNITS[age[-1]]
    if unit == "days" and int(count) < 28:
        return {"age_group": "neonate", "age_neonate_days": count}
    if unit == "years" and int(count) >= 12:
        return {"age_group": "adult", "age_adult": count}
    return {"age_group": "child", "age_child_unit": unit, f"age_child_{unit}": count}


def _answers(words: list[str], questions: list[dict[str, str]]) -> dict[str, str]:
    """Answers by question name, from words such as `147`, `150=severe` and `148:5d`."""
    answers = {}
    for word in words:
        if ":" in word:
            number, length = word.split(":")
            answers.update(_duration(number, length, questions))
        else:
            number, _, answer = word.partition("=")
            answers[f"Id10{number}"] = answer or "yes"
    return answers


def _duration(number: str, length: str, questions: list[dict[str, str]]) -> dict[str, str]:
    """The form asks for a duration's unit, and then for its count in that unit's own question."""
    count, unit = length[:-1], UNITS[length[-1]]
    for question in questions:
        opened_by = re.search(rf"([Ii]d10{number}_units?)\W+{unit}", question["relevant"])
        if opened_by:
            return {opened_by[1]: unit, question["name"]: count}
    raise ValueError(f"The form does not ask for Id10{number} in {unit}")


def _fill_in(questions: list[dict[str, str]], given: dict[str, str]) -> dict[str, str]:
    """Go through the form as a tablet does, answering only what it asks."""
    answers = _answers(ORDINARY.split(), questions)
    answers["Id10120_0"] = given.get("age_neonate_days", "")
    if int(given.get("age_adult", 0)) >= MENOPAUSE_AGE:
        answers["Id10299"] = "yes"
    answers.update(given)

    row: dict[str, str] = {}
    evaluate = _evaluator(row)
    groups_open: list[bool] = []
    for question in questions:
        is_asked = all(groups_open) and bool(evaluate(question["relevant"] or "True"))
        if question["type"] == "begin group":
            groups_open.append(is_asked)
        elif question["type"] == "end group":
            groups_open.pop()
        elif is_asked and question["type"] == "calculate":
            row[question["name"]] = _as_text(evaluate(question["calculation"]))
        elif is_asked and not _is_layout(question):
            row[question["name"]] = answers.get(question["name"], _plain_answer(question))
    return row


def _plain_answer(question: dict[str, str]) -> str:
    if "YES_NO" in question["type"]:
        return "no"
    if question["type"] == "integer":
        return "2"
    if "_unit" in question["name"]:
        return "days"
    return ""


def _as_text(value: float | str) -> str:
    if isinstance(value, str):
        return value
    return "" if math.isnan(value) else f"{value:g}"


def _evaluator(row: dict[str, str]) -> Callable[[str], Any]:
    """Evaluates the form's XPath on the answers that `row` holds at the time."""
    functions = {
        "text": lambda name: row.get(name, ""),
        "number": lambda name: pd.to_numeric(row.get(name) or "nan", errors="coerce"),
        "selected": lambda name, choice: choice in row.get(name, "").split(),
        "choose": lambda condition, then, otherwise: then if condition else otherwise,
        "int": lambda value: value if math.isnan(value) else int(value),
        "null": "",
    }
    return lambda xpath: eval(_compiled(xpath), functions)


@cache
def _compiled(xpath: str) -> Any:
    for pattern, replacement in _XPATH_TO_PYTHON:
        xpath = re.sub(pattern, replacement, xpath)
    return compile(xpath.strip(), "form", "eval")
