"""InterVA's data checks, on all deaths at once, and the reasons for setting a death aside."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from narrative.learners.contracts import CODED, Scores
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints, Strings

MISSING = -1
INDETERMINATE, NO_POSSIBLE_CAUSE = "indeterminate", "no_possible_cause"
_NOTES = {
    CODED: "",
    "no_age": "The method needs an age group, and none is marked.",
    "no_sex": "The method needs the sex, and none is marked.",
    "no_symptoms": "No symptom is answered yes.",
    "no_answers": "None of the model's questions is answered.",
    NO_POSSIBLE_CAUSE: "The answers rule out every cause.",
    INDETERMINATE: "No cause is likely enough for InterVA to name it.",
}


@dataclass(frozen=True)
class IndicatorCheck:
    """What the probbase says about one indicator. Pairs are (indicator, answer)."""

    substantive: int
    dont_ask: tuple[tuple[int, int], ...]
    implies: tuple[int, int] | None
    only_if: int | None = None  # an indicator that must be yes for this one to count


def as_codes(items: Floats) -> Ints:
    """Answers as small integers: 1, 0 or MISSING."""
    return np.select([items == 1, items == 0], [np.int8(1), np.int8(0)], np.int8(MISSING))


def check_answers(
    items: Floats, rules: Sequence[IndicatorCheck], either_answer: bool = False
) -> Ints:
    """Clear the answers that should not have been asked for, and fill in those that are implied.

    InSilicoVA reads noes too, so with `either_answer` a don't-ask condition clears those as well.
    """
    columns = np.ascontiguousarray(as_codes(items).T)
    for _ in range(2):  # as in the reference programs
        for column, rule in zip(columns, rules, strict=True):
            for other, answer in rule.dont_ask:
                barred = columns[other] == answer
                if not either_answer:
                    barred &= column == rule.substantive
                column[barred] = MISSING
            counts = column == rule.substantive
            if rule.implies:
                target, answer = rule.implies
                columns[target, counts & (columns[target] != rule.substantive)] = answer
            if rule.only_if is not None:
                column[counts & (columns[rule.only_if] != 1)] = MISSING
    return columns.T


def first_reason(**reasons: Flags) -> Strings:
    """Each death's status: the first of the reasons that applies, or CODED."""
    return np.select(list(reasons.values()), list(reasons), CODED).astype(object)


def screen(items: Floats, ages: slice, sexes: slice, symptoms: slice) -> Strings:
    """The expert methods need a yes for age, for sex and for some symptom."""
    yes = items == 1
    return first_reason(
        no_age=~yes[:, ages].any(axis=1),
        no_sex=~yes[:, sexes].any(axis=1),
        no_symptoms=~yes[:, symptoms].any(axis=1),
    )


def verdicts(probabilities: Floats, statuses: Strings, details: Arrays | None = None) -> Scores:
    notes = np.array([_NOTES[status] for status in statuses], dtype=object)
    return Scores(probabilities, statuses, notes, details or {})
