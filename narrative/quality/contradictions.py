"""Answers that cannot all be true. An unknown answer contradicts nothing."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from narrative.features.findings import findings_of
from narrative.features.maps import vocabulary
from narrative.records.records import ADULT_FROM_YEARS, Records
from narrative.runtime.arrays import Flags, Floats

_FERTILE_YEARS = 9, 60
_PREGNANCY = ("pregnant_or_recently", "pregnant_at_death", "died_within_6_weeks_of_delivery")
_PLAIN_PREGNANCY = ("pregnant", "pregnancy")  # as a table that is no known form heads it
_SIGNS_OF_LIFE = ("ever_cried", "ever_moved", "ever_breathed", "ever_suckled")
_INTENTS = ("accidental_injury", "self_inflicted", "inflicted_by_other")
# Their details have checks of their own, or follow from a broad question that forms word loosely.
_NOT_SYMPTOMS = ("female", "born_dead", "treated", "menopause", "pregnant_or_recently")
_ILLNESS_DAYS, _FEVER_DAYS, _DIARRHOEA_DAYS = "Id10120", "Id10148", "Id10182"  # in WHO's forms


class _Answers:
    """The findings of some deaths, with the columns that are no finding."""

    def __init__(self, records: Records) -> None:
        self.records = records
        findings = findings_of(records)
        self._columns = dict(zip(findings, findings.to_numpy().T, strict=True))
        for name in records.answers:
            if name.casefold() in _PLAIN_PREGNANCY:
                self._columns[name.casefold()] = records.answers[name].to_numpy()
        self._unknown = np.full(len(records), np.nan)

    def yes(self, *names: str) -> Flags:
        """Whether any of these is a yes."""
        return np.any([self._columns.get(name, self._unknown) == 1 for name in names], axis=0)

    def no(self, name: str) -> Flags:
        return self._columns.get(name, self._unknown) == 0

    def days(self, column: str) -> Floats:
        quantities = self.records.quantities
        return quantities[column].to_numpy() if column in quantities else self._unknown

    def date(self, fact: str) -> pd.Series:
        if fact not in self.records.interview:
            return pd.Series(pd.NaT, index=range(len(self.records)), dtype="datetime64[s]")
        return self.records.interview[fact].dt.normalize()


def _pregnant_man(answers: _Answers) -> Flags:
    return (answers.records.sexes == "male") & answers.yes(*_PREGNANCY, *_PLAIN_PREGNANCY)


def _pregnant_at_that_age(answers: _Answers) -> Flags:
    ages, (youngest, oldest) = answers.records.ages, _FERTILE_YEARS
    return ((ages < youngest) | (ages > oldest)) & answers.yes(*_PREGNANCY, *_PLAIN_PREGNANCY)


def _pregnant_after_menopause(answers: _Answers) -> Flags:
    return answers.yes("menopause") & answers.yes("pregnant_at_death")


def _stillborn_but_alive(answers: _Answers) -> Flags:
    lived = answers.yes(*_SIGNS_OF_LIFE) | (answers.records.ages >= 2 / 365.25)
    return answers.yes("born_dead") & lived


def _small_and_large(answers: _Answers) -> Flags:
    return answers.yes("small_at_birth") & answers.yes("large_at_birth")


def _several_intents(answers: _Answers) -> Flags:
    return np.count_nonzero([answers.yes(intent) for intent in _INTENTS], axis=0) > 1


@cache
def _details_by_symptom() -> dict[str, list[str]]:
    details: dict[str, list[str]] = {}
    for name, finding in vocabulary().items():
        needed = finding.needs.names if finding.needs else ()
        if len(needed) == 1 and needed[0] not in _NOT_SYMPTOMS:
            details.setdefault(needed[0], []).append(name)
    return details


def _detail_of_denied_symptom(answers: _Answers) -> Flags:
    pairs = _details_by_symptom().items()
    return np.any([answers.no(name) & answers.yes(*details) for name, details in pairs], axis=0)


def _symptom_outlasts_illness(answers: _Answers) -> Flags:
    """Durations are rounded, to months at worst, so only twice the length is a contradiction."""
    longest = np.fmax(answers.days(_FEVER_DAYS), answers.days(_DIARRHOEA_DAYS))
    return longest > 2 * (answers.days(_ILLNESS_DAYS) + 1)


def _illness_outlasts_life(answers: _Answers) -> Flags:
    """An age in completed days, months or years can be up to half of the time that was lived."""
    return answers.days(_ILLNESS_DAYS) > 2 * (answers.records.ages * 365.25 + 1)


def _age_outside_module(answers: _Answers) -> Flags:
    ages, modules = answers.records.ages, answers.records.modules
    return (
        ((modules == "neonate") & (ages >= 1))
        | ((modules == "child") & (ages >= 2 * ADULT_FROM_YEARS))
        | ((modules == "adult") & (ages < ADULT_FROM_YEARS / 2))
    )


def _interview_before_death(answers: _Answers) -> Flags:
    return (answers.date("started") < answers.date("date_of_death")).to_numpy()


CHECKS: dict[str, Callable[[_Answers], Flags]] = {
    "Male, and pregnant": _pregnant_man,
    "Pregnant, and aged under {} or over {}".format(*_FERTILE_YEARS): _pregnant_at_that_age,
    "Pregnant after the menopause": _pregnant_after_menopause,
    "Born dead, and cried, moved, breathed, suckled or lived for days": _stillborn_but_alive,
    "Both small and large at birth": _small_and_large,
    "An injury with two intents, such as accidental and self-inflicted": _several_intents,
    "A symptom or injury denied, and then described": _detail_of_denied_symptom,
    "Fever or diarrhoea for far longer than the illness": _symptom_outlasts_illness,
    "Ill for far longer than alive": _illness_outlasts_life,
    "An age far outside the questionnaire's age group": _age_outside_module,
    "Interviewed before the date of death": _interview_before_death,
}


def contradictions(records: Records) -> pd.DataFrame:
    """Deaths by `CHECKS`: true where the death's answers hold that contradiction."""
    answers = _Answers(records)
    return pd.DataFrame({wording: check(answers) for wording, check in CHECKS.items()})
