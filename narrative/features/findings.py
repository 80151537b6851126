"""Findings: the clinical facts in a death's answers, the same whichever form asked them."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import pandas as pd

from narrative.features import rules
from narrative.features.maps import MAP_FILES, rules_for, vocabulary
from narrative.features.rules import Rule, Truths
from narrative.features.scope import SEX_AND_AGE, AnswerColumns, MapScope
from narrative.records.forms.questionnaire import PHMRC_ODK
from narrative.records.forms.release import as_release, odk_columns
from narrative.records.records import MODULES, Records
from narrative.runtime.arrays import Floats, Ints


def findings_of(records: Records) -> pd.DataFrame:
    """Each death's findings, as float32: 1 yes, 0 no, NaN unknown.

    There is a column for each finding that the deaths' layouts can report, in the vocabulary's
    order. A table that is no known form reports its yes/no columns that are named as findings.
    """
    layouts = set(records.known_layouts()) or {records.layout}
    reported = {name for layout in layouts for name in _findings_in(records, layout)}
    names = [name for name in vocabulary() if name in reported]
    return pd.DataFrame(finding_values(records, names), columns=names, copy=False)


def finding_values(records: Records, names: Sequence[str]) -> Floats:
    """The same as an array of deaths by these findings. One that is not reported is unknown."""
    unknown = np.full((len(records), len(names)), np.nan, dtype=np.float32)
    if not unknown.size:
        return unknown
    layout_codes, layouts = pd.factorize(records.known_layouts())
    if not any(_findings_in(records, layout) for layout in layouts):
        return unknown
    module_codes, modules = pd.factorize(records.known_modules())
    groups = layout_codes * len(modules) + module_codes
    as_read = AnswerColumns(records)
    translated = AnswerColumns(as_release(records)) if PHMRC_ODK in layouts else as_read
    parts = []
    for group in np.unique(groups):
        layout, module = layouts[group // len(modules)], modules[group % len(modules)]
        cells = translated if layout == PHMRC_ODK else as_read
        parts.append(_evaluate(cells, np.flatnonzero(groups == group), layout, module, names))
    file_order = np.argsort(np.argsort(groups, kind="stable"))
    return rules.as_numbers(np.hstack(parts).T[file_order])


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
    if layout == PHMRC_ODK:
        asked_as = odk_columns()
        for finding, columns in found.items():
            found[finding] = [name for column in columns for name in asked_as.get(column, ())]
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
        elif read not in SEX_AND_AGE:
            columns.append(read)
    return columns


def _evaluate(
    cells: AnswerColumns, rows: Ints, layout: str, module: str, names: Sequence[str]
) -> Truths:
    """Findings by deaths, for one layout's and one module's rows. An unknown module may be any."""
    truths = np.zeros((len(names), len(rows)), np.int8)
    for possible in [module] if module else MODULES:
        named = _rules(layout, possible)
        scope = MapScope(cells, rows, named, implies_no=layout in MAP_FILES)
        for place, name in enumerate(names):
            if name in named:
                truths[place] = rules.first_known(truths[place], scope.truth(name))
    return truths
