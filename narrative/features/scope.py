"""What the names in the findings' rules stand for, in one table of deaths."""

import re
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from narrative.features import rules
from narrative.features.maps import vocabulary
from narrative.features.rules import UNKNOWN, Rule, Truths
from narrative.records.records import Records
from narrative.runtime.arrays import Flags, Floats, Ints

_UNITS_A_YEAR = {"age_days": 365.25, "age_years": 1}
SEX_AND_AGE = frozenset({"female", *_UNITS_A_YEAR})  # the names that are not columns
_SEX_OR_AGE_INDICATOR = re.compile("i0(19|22)[a-z]")  # openVA's


class AnswerColumns:
    """The columns of some deaths as arrays. One that the table lacks is unknown throughout.

    Sex and age are unknown for a death that answered nothing else: alone they give no findings.
    """

    def __init__(self, records: Records) -> None:
        self.records = records
        self._answers = dict(zip(records.answers, records.answers.to_numpy().T, strict=True))
        self._numbers = dict(zip(records.quantities, records.quantities.to_numpy().T, strict=True))
        self._truths: dict[str, Truths] = {}
        self._choices: dict[str, tuple[Ints, list[str]]] = {}

    @cached_property
    def _answered(self) -> Flags:
        answers = self.records.answers
        blank = np.isnan(answers.to_numpy())
        blank[:, [bool(_SEX_OR_AGE_INDICATOR.fullmatch(name)) for name in answers]] = True
        return np.asarray(~blank.all(axis=1))

    @cached_property
    def female(self) -> Truths:
        answered, sexes = self._answered, self.records.sexes
        return rules.truths_of(answered & (sexes == "female"), answered & (sexes == "male"))

    def truth(self, name: str, rows: Ints) -> Truths:
        if name == "female":
            return self.female[rows]
        if name not in self._answers:
            return np.full(len(rows), UNKNOWN)
        if name not in self._truths:
            answers = np.ascontiguousarray(self._answers[name])
            if _SEX_OR_AGE_INDICATOR.fullmatch(name):
                answers = np.where(self._answered, answers, np.nan)
            self._truths[name] = rules.truths_of(answers == 1, answers == 0)
        return self._truths[name].take(rows)

    def amount(self, name: str, rows: Ints) -> Floats:
        if name in _UNITS_A_YEAR:
            ages = np.where(self._answered[rows], self.records.ages[rows], np.nan)
            return np.round(ages * _UNITS_A_YEAR[name], 2)
        if name not in self._numbers:
            return np.full(len(rows), np.nan)
        return self._numbers[name][rows]

    def chosen(self, name: str, codes: frozenset[str], rows: Ints) -> Truths:
        if name not in self.records.choices:
            return np.full(len(rows), UNKNOWN)
        if name not in self._choices:
            places, texts = pd.factorize(self.records.choices[name])
            self._choices[name] = places, list(texts)
        places, distinct = self._choices[name]
        holds = np.array([not codes.isdisjoint(text.split("|")) for text in distinct])
        answered = np.array([text != "" for text in distinct])
        return rules.truths_of(holds, answered & ~holds)[places[rows]]


class MapScope:
    """A name is a rule of the map, else a column. Within its own rule, a name is the column."""

    def __init__(
        self, cells: AnswerColumns, rows: Ints, named: Mapping[str, Rule], implies_no: bool
    ) -> None:
        self.size = len(rows)
        self._cells, self._rows, self._named, self._implies_no = cells, rows, named, implies_no
        self._truths: dict[str, Truths] = {}

    def truth(self, name: str) -> Truths:
        if name not in self._truths:
            self._truths[name] = self._cells.truth(name, self._rows)
            if name in self._named:
                self._truths[name] = self._by_rule(name)
        return self._truths[name]

    def _by_rule(self, name: str) -> Truths:
        truths = rules.truth(self._named[name].tree, self)
        finding = vocabulary().get(name)
        if self._implies_no and finding and finding.needs:
            ruled_out = -rules.truth(finding.needs.tree, self)
            return rules.first_known(truths, rules.no_if(ruled_out))
        return truths

    def amount(self, name: str) -> Floats:
        if name in self._named:
            return rules.amount(self._named[name].tree, self)
        return self._cells.amount(name, self._rows)

    def chosen(self, name: str, codes: frozenset[str]) -> Truths:
        return self._cells.chosen(name, codes, self._rows)
