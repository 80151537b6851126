"""Findings: the clinical facts in a death's answers, the same whichever form asked them."""

from collections.abc import Mapping
from functools import cache, cached_property

import numpy as np
import pandas as pd

from narrative.features import rules
from narrative.features.maps import MAP_FILES, rules_for, vocabulary
from narrative.features.rules import NO, UNKNOWN, YES, Rule, Truths
from narrative.records.records import MODULES, Records
from narrative.runtime.arrays import Floats, Ints

_DAYS_IN = {"age_days": 1, "age_years": 365.25}
_NOT_COLUMNS = {"female", *_DAYS_IN}


def findings_of(records: Records) -> pd.DataFrame:
    """Each death's findings, as float32: 1 yes, 0 no, NaN unknown.

    There is a column for each finding that the deaths' layouts can report, in the vocabulary's
    order. A table that is no known form reports its yes/no columns that are named as findings.
    """
    layout_codes, layouts = pd.factorize(records.known_layouts())
    reported = {name for layout in layouts for name in _findings_in(records, layout)}
    names = [name for name in vocabulary() if name in reported]
    if not names:
        return pd.DataFrame(index=range(len(records)))
    module_codes, modules = pd.factorize(records.known_modules())
    groups = layout_codes * len(modules) + module_codes
    cells = _Cells(records)
    parts = []
    for group in np.unique(groups):
        layout, module = layouts[group // len(modules)], modules[group % len(modules)]
        parts.append(_evaluate(cells, np.flatnonzero(groups == group), layout, module, names))
    file_order = np.argsort(np.argsort(groups, kind="stable"))
    truths = np.hstack(parts).take(file_order, axis=1)
    return pd.DataFrame(_as_numbers(truths).T, columns=names, copy=False)


def wording(finding: str) -> str:
    """The finding in words, such as "Cough for three weeks or more"."""
    return vocabulary()[finding].wording


@cache
def reported_by(layout: str, module: str) -> frozenset[str]:
    """The findings that a layout can tell for a module, or for any module if that is ""."""
    modules = [module] if module else MODULES
    named = {name for module in modules for name in _rules(layout, module)}
    return frozenset(named.intersection(vocabulary()))


@cache
def sources(layout: str, module: str = "") -> Mapping[str, tuple[str, ...]]:
    """The columns of `Records` behind each finding, with its own question first.

    A no that is only implied (no cough, so no long cough) rests on the finding that it needs.
    """
    found: dict[str, list[str]] = {}
    for known_module in [module] if module else MODULES:
        named = _rules(layout, known_module)
        for finding in vocabulary():
            if finding in named:
                found.setdefault(finding, []).extend(_columns_behind(finding, named))
    return {finding: tuple(dict.fromkeys(columns)) for finding, columns in found.items()}


def _rules(layout: str, module: str) -> Mapping[str, Rule]:
    return rules_for(layout, module) if layout in MAP_FILES else _same_names()


@cache
def _same_names() -> Mapping[str, Rule]:
    return {name: rules.parse(name) for name in vocabulary()}


def _findings_in(records: Records, layout: str) -> frozenset[str]:
    if layout in MAP_FILES:
        return reported_by(layout, "")
    return frozenset(records.answers.columns).intersection(vocabulary())


def _columns_behind(name: str, named: Mapping[str, Rule]) -> list[str]:
    columns = []
    for read in named[name].names:
        if read in named and read != name:
            columns += _columns_behind(read, named)
        elif read not in _NOT_COLUMNS:
            columns.append(read)
    return columns


def _evaluate(cells: "_Cells", rows: Ints, layout: str, module: str, names: list[str]) -> Truths:
    """Findings by deaths, for one layout's and one module's rows. An unknown module may be any."""
    truths = np.zeros((len(names), len(rows)), np.int8)
    for possible in [module] if module else MODULES:
        named = _rules(layout, possible)
        scope = _Scope(cells, rows, named, implies_no=layout in MAP_FILES)
        for place, name in enumerate(names):
            if name in named:
                truths[place] = rules.first_known(truths[place], scope.truth(name))
    return truths


def _as_numbers(truths: Truths) -> Floats:
    numbers = np.empty(3, np.float32)
    numbers[[YES, NO, UNKNOWN]] = 1, 0, np.nan
    table = np.empty(truths.shape, np.float32)
    for finding, row in zip(truths, table, strict=True):  # a row at a time stays in the cache
        numbers.take(finding, out=row, mode="wrap")
    return table


class _Cells:
    """The columns of some deaths as arrays. One that the table lacks is unknown throughout."""

    def __init__(self, records: Records) -> None:
        self.records = records
        self._answers = dict(zip(records.answers, records.answers.to_numpy().T, strict=True))
        self._numbers = dict(zip(records.quantities, records.quantities.to_numpy().T, strict=True))
        self._truths: dict[str, Truths] = {}
        self._choices: dict[str, tuple[Ints, list[str]]] = {}

    @cached_property
    def female(self) -> Truths:
        """Unknown for a death with no answers, which its sex alone must not give findings."""
        answered = ~np.isnan(self.records.answers.to_numpy()).all(axis=1)
        sexes = self.records.sexes
        return rules.truths_of(answered & (sexes == "female"), answered & (sexes == "male"))

    def truth(self, name: str, rows: Ints) -> Truths:
        if name == "female":
            return self.female[rows]
        if name not in self._answers:
            return np.full(len(rows), UNKNOWN)
        if name not in self._truths:
            answers = np.ascontiguousarray(self._answers[name])
            self._truths[name] = rules.truths_of(answers == 1, answers == 0)
        return self._truths[name].take(rows)

    def amount(self, name: str, rows: Ints) -> Floats:
        if name in _DAYS_IN:
            return np.round(self.records.ages[rows] * 365.25 / _DAYS_IN[name], 2)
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


class _Scope:
    """A name is a rule of the map, else a column. Within its own rule, a name is the column."""

    def __init__(
        self, cells: _Cells, rows: Ints, named: Mapping[str, Rule], implies_no: bool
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
            return rules.first_known(truths, rules.no_if(-rules.truth(finding.needs.tree, self)))
        return truths

    def amount(self, name: str) -> Floats:
        if name in self._named:
            return rules.amount(self._named[name].tree, self)
        return self._cells.amount(name, self._rows)

    def chosen(self, name: str, codes: frozenset[str]) -> Truths:
        return self._cells.chosen(name, codes, self._rows)
