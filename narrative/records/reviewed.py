"""The export of a physician review, whose answers were cleaned by an earlier reading.

Its `layout` column names each death's questionnaire. The headings alone could not: one study may
hold several forms, in which the same question number means different things.
"""

import math
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

from narrative.records import openva, phmrc, smartva, survey, values, who
from narrative.records.forms.questionnaire import FieldKind, described
from narrative.records.plan import Column, Options, Plan
from narrative.records.questions import questions

LAYOUT = "layout"
_HEALTH_CARE = (who.HEALTH_CARE, smartva.HEALTH_CARE, phmrc.HEALTH_CARE, openva.HEALTH_CARE)


def is_export(plan: Plan) -> bool:
    return plan.has("random_sample") and plan.has("blind")


def plan_forms(plan: Plan, options: Options) -> None:
    """Give each column the type that it has in the deaths' forms, or else that of its contents."""
    plan.roles[LAYOUT] = plan.columns([LAYOUT])
    layouts = _layouts_named(plan)
    if openva.coding_of(plan):
        openva.plan_indicators(plan, options)  # they also hold the band of age
    for place, name in enumerate(plan.names):
        kinds = {kind for layout in layouts if (kind := _kind_in(layout, name))}
        if not options.hce and any(pattern.match(name) for pattern in _HEALTH_CARE):
            plan.private.add(place)
        elif kinds:
            _plan_question(plan, place, kinds)
    survey.plan_answers(plan, options)
    plan.layout = layouts[0] if layouts else "plain"


def restore_phmrc_codes(plan: Plan) -> None:
    """Studies of schema 0001 took any ODK column of zeros and ones for a yes/no question."""

    def as_code(parse: Callable[[str], Any], cell: str) -> Any:
        return parse({"yes": "1", "no": "0"}.get(cell, cell))

    for columns in (plan.quantities, plan.choices, plan.form, *plan.totals.values()):
        for name, column in columns.items():
            columns[name] = Column(column.place, partial(as_code, column.parse))


def _layouts_named(plan: Plan) -> list[str]:
    (column,) = plan.roles[LAYOUT]
    with closing(plan.table.blocks()) as blocks:
        cells = dict.fromkeys(cell for block in blocks for cell in block.texts(column.place))
    return [cell.strip() for cell in cells if cell.strip()]


def _kind_in(layout: str, name: str) -> FieldKind | None:
    if (form := described(layout)) and (question := form.get(name)):
        return FieldKind.NUMBER if question.name in form.parts else question.kind
    if layout in ("phmrc-release", "phmrc-indicators") and name in questions("phmrc"):
        if layout == "phmrc-indicators" and not name.startswith("c"):
            return FieldKind.YES_NO  # only the adults' answers were cut to yes and no
        return FieldKind(questions("phmrc")[name].kind)
    return None


def _plan_question(plan: Plan, place: int, kinds: set[FieldKind]) -> None:
    """A question whose type differs between the forms is read as each of its types."""
    name = plan.names[place]
    several_types = len(kinds) > 1
    if FieldKind.YES_NO in kinds:
        plan.answers[name] = Column(place, _answer_if_any if several_types else values.answer)
    if FieldKind.NUMBER in kinds:
        plan.quantities[name] = Column(place, _number_if_any if several_types else values.number)
    if kinds & {FieldKind.CHOICE, FieldKind.SEVERAL}:
        plan.choices[name] = Column(place, str.strip)
    if place not in plan.feature_places():  # such as a diagnosis that was pasted in
        plan.private.add(place)


def _answer_if_any(cell: str) -> float:
    return {"yes": 1.0, "no": 0.0}.get(cell, math.nan)


def _number_if_any(cell: str) -> float:
    try:
        return values.number(cell)
    except ValueError:
        return math.nan
