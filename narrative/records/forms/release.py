"""An export of a PHMRC form in the columns of PHMRC's structured release.

The `release` field of a question says where its answer goes:

    a2_02                       the same answer or number, under this name
    not a5_01_8                 the opposite answer
    a2_04=mild|a2_04=moderate   for each code in turn, a column and its value there
    a5_01_1|a5_01_2             for each code in turn, the yes/no column that it ticks
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from narrative.records.forms.questionnaire import PHMRC_ODK, Question, questionnaire
from narrative.records.questions import questions, wordings
from narrative.records.records import Records

_TABLE_OF_KIND = {"yes-no": "answers", "number": "quantities", "choice": "choices"}


def as_release(records: Records) -> Records:
    """The deaths of a `phmrc-shortened` export as the layout `phmrc-release`.

    Durations are in days, and the key words that the interviewer ticked are `word_*` answers.
    """
    given = {**records.answers, **records.quantities, **records.choices}
    columns: dict[str, Any] = {}
    unknown: dict[str, Any] = {}
    for question in questionnaire(PHMRC_ODK).questions.values():
        if not question.release or question.name not in given:
            continue
        for name, column in _translated(question, given[question.name]).items():
            # Two questions can feed a column: "under a day" and a number of days, for one.
            columns[name] = columns[name].fillna(column) if name in columns else column
            if question.name in records.unknown:
                unknown[name] = np.maximum(unknown.get(name, 0), records.unknown[question.name])

    index = range(len(records))
    tables = {
        table: pd.DataFrame({n: c for n, c in columns.items() if _table_of(n) == table}, index)
        for table in _TABLE_OF_KIND.values()
    }
    return replace(
        records,
        answers=tables["answers"].astype(np.float32),
        quantities=tables["quantities"].astype(np.float32),
        choices=tables["choices"].astype(object).fillna(""),
        unknown=pd.DataFrame(unknown, index, dtype=np.int8),
        layout="phmrc-release",
        layouts=np.where(records.layouts == PHMRC_ODK, "phmrc-release", records.layouts),
        questions=wordings("phmrc-release", columns),
    )


def odk_columns() -> dict[str, tuple[str, ...]]:
    """For each column that `as_release` can give, the export's columns that it comes from."""
    sources: dict[str, tuple[str, ...]] = {}
    for question in questionnaire(PHMRC_ODK).questions.values():
        targets = question.release.removeprefix("not ").split("|")
        for name in dict.fromkeys(target.partition("=")[0] for target in targets if target):
            sources[name] = (*sources.get(name, ()), question.name)
    return sources


def _table_of(name: str) -> str:
    return "answers" if name.startswith("word_") else _TABLE_OF_KIND[questions("phmrc")[name].kind]


def _translated(question: Question, column: pd.Series) -> dict[str, pd.Series]:
    """The release's columns that one question fills, with NaN where it was not answered."""
    if question.release.startswith("not "):
        return {question.release.removeprefix("not "): 1 - column}
    if "|" not in question.release:
        return {question.release: column}
    codes = [code for code, _ in question.codes]
    targets = dict(zip(codes, question.release.split("|"), strict=True))
    ticks = {text: text.split("|") for text in column.unique() if text}
    if "=" not in question.release:
        return {
            name: column.map({text: float(code in ticked) for text, ticked in ticks.items()})
            for code, name in targets.items()
        }
    levels = {code: target.partition("=")[2] for code, target in targets.items()}
    chosen = {text: "|".join(sorted(map(levels.__getitem__, ticks[text]))) for text in ticks}
    name = question.release.partition("=")[0]
    found = column.map({text: level for text, level in chosen.items() if level})
    return {name: found.astype(float) if _table_of(name) == "quantities" else found}
