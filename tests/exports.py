"""Exports with invented answers, in the columns of the project's descriptions of the forms."""

import pandas as pd

from narrative.records.forms.questionnaire import FieldKind, questionnaire


def export_of(layout, *deaths):
    """A row for each mapping of column to cell, with every other field of the form blank."""
    columns = [
        question.name
        for question in questionnaire(layout).questions.values()
        if not question.name.endswith(("_days", "_minutes", "_years", "_grams"))
        or question.kind is not FieldKind.TOTAL
    ]
    blank = dict.fromkeys([*columns, *(name for death in deaths for name in death)], "")
    return pd.DataFrame([blank | death for death in deaths], dtype=object)
