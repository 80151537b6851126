"""Recognise a table's layout, and plan how to read it."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from narrative.records import (
    age_columns,
    consent,
    openva,
    phmrc,
    rejection,
    reviewed,
    smartva,
    survey,
    values,
    who,
)
from narrative.records.forms import headings
from narrative.records.forms.questionnaire import FieldKind
from narrative.records.names import ROLES, is_personal, key
from narrative.records.plan import Column, Options, Plan, matches, several
from narrative.records.table import Table
from narrative.runtime.errors import InputError, option

_PARSERS: dict[str, Callable[[str], Any]] = {
    "id": str.strip,
    "text": str.strip,
    "label": values.label,
    "site": values.label,
    "sex": values.sex,
    "module": values.module,
    "year": values.year,
}
CLEANED = ("sex", "module", "site", "year")  # kept as they were read, not as they were written


def plan_table(table: Table, options: Options) -> Plan:
    export = who.is_export(table.header, options.form)
    shortened = not export and smartva.is_export(table.header)
    names = table.header
    if export or shortened:
        names = headings.who_fields(names) if export else headings.phmrc_fields(names)
    pairs = zip(names, table.header, strict=True)
    plan = Plan(table, ["" if matches(options.ignore, *pair) else pair[0] for pair in pairs])
    _plan_roles(plan, options)
    # Beside a form's own age, an added "age" may be the respondent's.
    if not ((export and who.has_ages(plan)) or (shortened and smartva.has_ages(plan))):
        age_columns.plan_plain(plan, options)
    if reviewed.is_export(plan):  # it holds nothing but what an earlier reading let through
        options = replace(options, symptoms=options.symptoms or "*", word_items=True)
    if reviewed.is_export(plan) and plan.has(reviewed.LAYOUT):
        reviewed.plan_forms(plan, options)
    elif export:
        who.plan_export(plan, options)
    elif shortened:
        smartva.plan_export(plan, options)
        if reviewed.is_export(plan):
            reviewed.restore_phmrc_codes(plan)
    elif phmrc.is_structured(plan):
        phmrc.plan_structured(plan, options)
    elif openva.coding_of(plan):
        openva.plan_indicators(plan, options)
    elif plan.has("open_response") and plan.has("newid"):
        plan.layout = "phmrc-narratives"
    _plan_named(plan, options)
    consent.plan_consent(plan)
    rejection.plan_rejection(plan)
    if plan.layout == "plain":
        who.refuse_unknown_form(plan, options)
    if plan.layout in ("plain", "phmrc-narratives"):
        _guess_id(plan)
        survey.plan_answers(plan, options)
    _narrow(plan, options)
    _plan_kept(plan, options)
    return plan


def _usual(plan: Plan, role: str) -> str:
    return next((name for name in ROLES[role] if plan.has(name)), ROLES[role][0])


def _plan_roles(plan: Plan, options: Options) -> None:
    for role, parse in _PARSERS.items():
        named = role in options.named and plan.has(options.named[role])
        plan.roles[role] = [] if named else plan.columns([_usual(plan, role)], parse)
    plan.roles["consent"] = []
    plan.roles["layout"] = []


def _plan_named(plan: Plan, options: Options) -> None:
    for role, name in options.named.items():
        if (place := plan.find(name)) is None:
            continue  # a joined file may have it
        if role in ("id", "site", "label") and _identifies(plan, place, role):
            raise InputError(
                f"The column '{name}' can identify a person, and {option(role)} would write its "
                "values to the output. Choose another column, or copy it under a neutral heading "
                "if it is safe."
            )
        if role != "age":
            plan.roles[role] = [Column(place, _PARSERS[role])]
        else:
            age_columns.plan_plain(plan, options)
        if role == "label":
            for kind in (plan.answers, plan.quantities, plan.choices):
                for item in [item for item, column in kind.items() if column.place == place]:
                    del kind[item]


def _identifies(plan: Plan, place: int, role: str = "") -> bool:
    name = key(plan.names[place])
    if role == "label":  # of the private columns, only a certificate's causes will do
        return place in plan.private and not _states_cause(plan, place)
    if role == "id" and re.fullmatch(r"(respondent|informant|household)_?(id|no|number)", name):
        return False
    return place in plan.private or is_personal(plan.names[place])


def _states_cause(plan: Plan, place: int) -> bool:
    question = plan.questionnaire.get(plan.names[place]) if plan.questionnaire else None
    return question is not None and question.kind is FieldKind.DIAGNOSIS


def _guess_id(plan: Plan) -> None:
    """A first column with a name such as "study_id" is the ID, unless it is a person's."""
    first = next((name for name in plan.names if name), "")
    if not plan.roles["id"] and re.search(r"(^|[\W_])(?i:id)$|[a-z]I[dD]$", first):
        plan.roles["id"] = [] if is_personal(first) else plan.columns([first])


def _narrow(plan: Plan, options: Options) -> None:
    """Apply the `symptoms` option, and refuse a question that has two columns."""
    for kind in (plan.answers, plan.quantities, plan.choices, plan.split, plan.totals):
        for name in list(kind):
            place = plan.find(name)
            heading = name if place is None else plan.table.header[place]
            if options.symptoms and not matches(options.symptoms, name, heading):
                del kind[name]


def _plan_kept(plan: Plan, options: Options) -> None:
    wanted = several(options.keep)
    if "year" not in map(key, wanted):
        plan.roles["year"] = []
    personal = {column.place for role in ("id", "text") for column in plan.roles[role]}
    for name in wanted:
        if key(name) in CLEANED or (place := plan.find(name)) is None:
            continue
        if place in personal or _identifies(plan, place):
            raise InputError(
                f"The column '{name}' can identify a person, so results cannot be grouped by it. "
                "Use a wider grouping, such as site, sex, module or year."
            )
        plan.extra[name] = Column(place, values.label)
