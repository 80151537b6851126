"""A death's answers as a reader would say them."""

import numpy as np

from narrative.records.records import Records


def given_answers(records: Records, row: int) -> dict[str, str]:
    """The text of each question that was answered, by column."""
    given = {}
    for column, value in zip(records.answers, records.answers.to_numpy()[row], strict=True):
        if not np.isnan(value):
            given[column] = "Yes" if value else "No"
    for column, value in zip(records.quantities, records.quantities.to_numpy()[row], strict=True):
        if not np.isnan(value):
            given[column] = np.format_float_positional(value, precision=2, trim="-")
    for column, text in zip(records.choices, records.choices.iloc[row], strict=True):
        if text:
            given[column] = text.replace("|", ", ")
    return given
