"""What a study stores of each interview: one form for the physician, another for the export."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from narrative.features.maps import MAP_FILES
from narrative.records.asked import answers_as_asked
from narrative.records.reader import from_rows
from narrative.records.records import Records
from narrative.records.reviewed import LAYOUT
from narrative.records.values import text_of
from narrative.web.review.deceased import UNDER_ONE
from narrative.web.review.schema import Study, StudyDeath


def without_stated_causes(records: Records) -> Records:
    """The deaths as a model may see them: without a health worker's word or the certificate."""
    return replace(records, for_physician=pd.DataFrame(index=range(len(records))))


def record_of(records: Records, row: int) -> dict[str, str]:
    """`StudyDeath.record`: the export's columns that describe the death."""
    record = {
        "id": records.ids[row],
        "narrative": records.narratives[row],
        "sex": records.sexes[row],
        "age": UNDER_ONE if records.infants[row] else text_of(records.ages[row]),
        "module": records.modules[row],
        "site": records.sites[row],
    }
    layout = records.layouts[row] or records.layout
    if layout in MAP_FILES:
        record[LAYOUT] = layout
    return record


def answers_of(records: Records, row: int) -> dict[str, str]:
    """`StudyDeath.answers`: those that were given, as the reader reads them back from an export."""
    yes_no = records.answers.iloc[row].dropna()
    numbers = records.quantities.iloc[row].dropna()
    return {
        **{column: text for column, text in records.choices.iloc[row].items() if text},
        **{column: text_of(np.float32(number)) for column, number in numbers.items()},
        **{column: "yes" if answer else "no" for column, answer in yes_no.items()},
    }


def interview_of(records: Records, row: int) -> dict[str, Any]:
    """`StudyDeath.interview`: pairs of a question and its answer, for the physician alone."""
    stated = records.for_physician.iloc[row].to_dict()
    return {
        "stated": [(records.questions[column], text) for column, text in stated.items() if text],
        "asked": [(asked.wording, asked.answer) for asked in answers_as_asked(records, row)],
    }


def stored_interview(death: StudyDeath, study: Study) -> dict[str, Any]:
    """A study of schema 0001 kept only the export's answers, so they are read once more."""
    if death.interview is not None:
        return death.interview
    blanks = dict.fromkeys(["narrative", "random_sample", "blind", *study.questions], "")
    return interview_of(from_rows([blanks | death.answers]), 0)
