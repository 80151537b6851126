"""A death's answers as items: its findings, then the answers of the form that was trained on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from narrative.features.findings import findings_of, sources
from narrative.features.items import ItemRules, warn_once
from narrative.features.maps import MAP_FILES
from narrative.records.forms.questionnaire import WHO_VERSIONS, in_several_units
from narrative.records.records import Records
from narrative.runtime.arrays import Floats
from narrative.runtime.errors import InputError


def form_of(layout: str) -> str:
    """The versions of one questionnaire, such as who2016-v151 and who2016-v153, are one form."""
    return layout.split("-v")[0]


@dataclass(frozen=True)
class AnswerEncoder:
    """Findings mean the same in every form. Other columns are read only from the training forms."""

    rules: ItemRules  # for the other columns
    findings: tuple[str, ...] = ()
    forms: tuple[str, ...] = ()  # those that `rules` was fitted on, if there are findings

    @classmethod
    def fit(cls, records: Records, findings: bool, other_columns: bool) -> "AnswerEncoder":
        """What does not vary among the training deaths gives no item."""
        table = findings_of(records) if findings else None
        varied = () if table is None else table.columns[(table == 1).any() & (table == 0).any()]
        if not len(varied):
            return cls(ItemRules.fit(records))
        if not other_columns:
            return cls(ItemRules([]), tuple(varied))
        layouts = sorted(set(records.known_layouts()))
        rules = ItemRules.fit(_with_fixed_meanings(records, layouts))
        # Sex and age are in the profile. As items they would be unknown in every other form.
        rules = replace(rules, sexes=[], age_bands={})
        return cls(rules, tuple(varied), tuple(sorted(set(map(form_of, layouts)))))

    @classmethod
    def fit_published(cls, records: Records, findings: bool) -> "AnswerEncoder":
        """For a published method, which reads sex and age as items like any other.

        It takes a table's own columns, as its authors did. But WHO's versions give one column
        several meanings, so their exports are read as findings.
        """
        rules = ItemRules.fit(records)
        from_who = set(records.known_layouts()) <= set(WHO_VERSIONS)
        varied = cls.fit(records, True, False).findings if findings and from_who else ()
        if not varied:
            return cls(rules)
        return cls(ItemRules([], sexes=rules.sexes, age_bands=rules.age_bands), varied)

    @property
    def items(self) -> tuple[str, ...]:
        return (*self.findings, *self.rules.names)

    def encode(self, records: Records, findings: Floats, required: bool) -> tuple[Floats, Floats]:
        """The items and the quantities, given the values of `self.findings`.

        A model that can do with narratives alone passes `required=False`: answers that it cannot
        read are then left unused.
        """
        if not self.findings:
            self.rules.check(records, required)
            return self.rules.items(records), self.rules.quantities(records)
        items = np.full((len(records), len(self.rules.names)), np.nan, dtype=np.float32)
        quantities = np.full((len(records), len(self.rules.scales)), np.nan, dtype=np.float32)
        layouts = records.known_layouts()
        trained = [layout for layout in set(layouts) if form_of(layout) in self.forms]
        if trained and self.rules.columns:
            rows = np.isin(layouts, trained)
            deaths = records if rows.all() else records.take(rows)
            items[rows], quantities[rows] = self.rules.items(deaths), self.rules.quantities(deaths)
        elif self.rules.names and not self.rules.columns:  # see `fit_published`
            answered = ~np.isnan(findings).all(axis=1)
            items[answered] = self.rules.sex_and_age(records)[answered]
        items = np.hstack([findings, items])
        if np.isnan(items).all() and _has_unknown_form(records):
            _report_unread_answers(required)
        return items, quantities

    def to_json(self) -> dict[str, Any]:
        return {"rules": self.rules.to_json(), "findings": self.findings, "forms": self.forms}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "AnswerEncoder":
        rules = ItemRules.from_json(data["rules"])
        return cls(rules, tuple(data["findings"]), tuple(data["forms"]))


def _with_fixed_meanings(records: Records, layouts: list[str]) -> Records:
    """The records without the columns whose meaning or unit depends on the form or its version.

    Those of a single form stay beside its findings, since they can say more. A plain table's
    column that is named as a finding is that finding, and no more.
    """
    records = replace(
        records, quantities=records.quantities.drop(columns=in_several_units(), errors="ignore")
    )
    if len(set(map(form_of, layouts))) == 1 and layouts[0] in MAP_FILES:
        return records
    mapped = {name for layout in layouts for names in sources(layout).values() for name in names}
    return replace(
        records,
        answers=records.answers.drop(columns=mapped, errors="ignore"),
        choices=records.choices.drop(columns=mapped, errors="ignore"),
    )


def _has_unknown_form(records: Records) -> bool:
    return bool(records.answered().any()) and findings_of(records.take([0])).columns.empty


def _report_unread_answers(required: bool) -> None:
    problem = "The table's answers belong to no questionnaire that the model reads (WHO or PHMRC)"
    if required:
        raise InputError(f"{problem}. Give it such an export, or train a model on this table.")
    warn_once(f"{problem}, so only the narrative, age and sex are used.")
