"""The layouts of the PHMRC gold-standard data: narratives, structured release, indicators."""

import math
import re
from functools import partial

from narrative.records import ages, consent, values
from narrative.records.forms.parsers import with_reason
from narrative.records.names import key
from narrative.records.plan import AgeSource, Column, Options, Plan
from narrative.records.questions import questions
from narrative.records.survey import holds_only_answers

HEALTH_CARE = re.compile(r"a1_01_|a6_|c5_")
_SECTIONS = {"adult": "a2", "child": "c4", "neonate": "c3"}
_WEIGHTS = ("c1_08b", "c5_07_1", "c5_07_2")


def _amount(cell: str, decimal_comma: bool, weight: bool) -> float:
    """The release writes 0 for a weight that was not taken, and nines for "don't know"."""
    amount = values.number(cell, decimal_comma, whole=weight)
    return math.nan if amount in (99, 999, 9999) or (weight and amount == 0) else amount


def age_group(plan: Plan, stem: str) -> AgeSource:
    """The age in the columns a, b and c of a question: years, months and days."""
    return ages.group(plan, {f"{stem}a": "y", f"{stem}b": "m", f"{stem}c": "d"}, unknown=(99,))


def is_structured(plan: Plan) -> bool:
    known = questions("phmrc")
    return sum(key(name) in known for name in plan.names) >= 3


def plan_structured(plan: Plan, options: Options) -> None:
    """The release and openVA's indicators share their column names, but not their contents."""
    known = questions("phmrc")
    places = {key(name): place for place, name in enumerate(plan.names) if name}
    measured = [
        known[name].name
        for name in places
        if name[0] == "a" and name in known and known[name].kind != "yes-no"
    ]
    dichotomised = any(re.search(r"\d[ab]?_s\d$", name) for name in places) or holds_only_answers(
        plan.table, [places[name] for name in measured]
    )
    plan.layout = "phmrc-indicators" if dichotomised else "phmrc-release"
    plan.private = {
        place for name, place in places.items() if re.match(r"g[124]_0[1-3]|g5_0[13]|g1_06", name)
    }
    if not plan.has("module"):
        sections = {name[:2] for name in places if name in known}
        only = [module for module, part in _SECTIONS.items() if part in sections]
        plan.module = only[0] if len(only) == 1 else ""
    if dichotomised:
        known = known | questions("phmrc_indicators")
        plan.flags("sex", {"g1_05": "female", "g1_05_s1": "male"})
    else:
        plan.roles["sex"] += plan.columns(["g5_02", "g1_05"], values.sex)
        plan.roles["year"] += plan.columns(["g5_03y", "g1_06y"], values.year)
        plan.roles["consent"] += plan.columns(["g3_01"], consent.status)
        plan.ages += [age_group(plan, "g5_04"), age_group(plan, "g1_07")]
    amount = partial(_amount, decimal_comma=plan.table.separator == ";")
    duration, weight = (with_reason(partial(amount, weight=flag)) for flag in (False, True))
    answer, choice, mentioned = map(with_reason, (values.answer, values.choice, values.mentioned))
    plan.gives_reasons = True
    for name, place in places.items():
        if name.startswith("word_") and options.word_items:
            plan.answers[name] = Column(place, mentioned)
        if name not in known or (not options.hce and HEALTH_CARE.match(name)):
            continue
        if (dichotomised and name[0] != "c") or known[name].kind == "yes-no":
            plan.answers[name] = Column(place, answer)
        elif known[name].kind == "number":
            plan.quantities[name] = Column(place, weight if name in _WEIGHTS else duration)
        else:
            plan.choices[name] = Column(place, choice)
