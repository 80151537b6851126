"""Exports of the WHO 2016 and 2022 forms from ODK Central, Briefcase, Aggregate and Kobo."""

import math
import re
from collections.abc import Callable
from functools import partial

from narrative.records import ages, consent, values
from narrative.records.plan import Column, Options, Plan
from narrative.records.questions import questions

_QUESTION = re.compile(r"id10\d{3}\w*", re.IGNORECASE)
_LABELLED = re.compile(r"(?:^|/)\((id10\d{3}\w*)\)", re.IGNORECASE)  # Kobo's "(Id10147) Did..."
_HEALTH_CARE = re.compile(r"id101(2[5-9]|3\d|4[0-4])|id1048[2-4]")
_MAPPED_ONLY = ("Id10004", "Id10019", "Id10059")
_FOR_GROUPING = re.compile(r"id100(0[2348]|19|52|58|59|63|65)")
# Age from dates comes first, then age as reported, then the form's rounded summaries.
_AGES = (
    {"ageInDays": "d"},
    {"age_neonate_days": "d", "age_neonate_hours": "h"},
    {"age_child_days": "d"},
    {"age_child_months": "m"},
    {"age_child_years": "y"},
    {"age_adult": "y"},
    {"ageInDaysNeonate": "d"},
    {"ageInDays2": "d"},
    {"ageInMonthsByYear": "m"},
    {"ageInYears": "y"},
    {"ageInYears2": "y"},
)
_MODULE_FLAGS = {"isNeonatal": "neonate", "isChild": "child", "isAdult": "adult"}


def bare_name(heading: str) -> str:
    """A heading without its groups. One option of a split question gives "question/option"."""
    if labelled := _LABELLED.search(heading):
        return labelled[1]
    parts = re.split(r"[-:/.]", heading)
    if len(parts) > 1 and _QUESTION.fullmatch(parts[-2]) and not _QUESTION.fullmatch(parts[-1]):
        return f"{parts[-2]}/{parts[-1]}"
    return parts[-1].strip()


def is_export(header: list[str]) -> bool:
    names = [bare_name(heading).lower() for heading in header if "id10" in heading.lower()]
    return "id10476" in names or sum(bool(_QUESTION.fullmatch(name)) for name in names) >= 3


def _version(plan: Plan) -> str:
    if plan.has("Id10476_audio", "ageInDays2") or (plan.has("Id10220") and not plan.has("Id10219")):
        return "who2022"
    newer = plan.has("ageInYears2", "ageInDaysNeonate", "Id10023_a")
    return "who2016-v151" if newer else "who2016-v141"


def _amount(cell: str, decimal_comma: bool, whole: bool = False) -> float:
    amount = values.number(cell, decimal_comma, whole)
    return math.nan if amount in (88, 99, 888, 999, 8888, 9999) else amount


def _choice(cell: str) -> str:
    return values.choice(cell).replace(" ", "_")


def several(cell: str) -> str:
    return "|".join(sorted(set(values.choice(cell.replace("|", " ")).split()) - values.MISSING))


def _as_written(cell: str, whole: bool = False) -> str:
    """The cell's own code, with a number in its plainest spelling."""
    try:
        return values.text_of(values.number(cell, whole=whole)) or values.label(cell)
    except ValueError:
        return values.label(cell)


def plan_export(plan: Plan, options: Options) -> None:
    plan.layout = _version(plan)
    plan.roles["id"] = plan.columns(["instanceID", "_uuid", "KEY"]) or plan.roles["id"]
    plan.roles["text"] = plan.columns(["Id10476"]) or plan.roles["text"]
    plan.roles["sex"] = plan.columns(["Id10019"], values.sex) or plan.roles["sex"]
    plan.roles["consent"] = plan.columns(["Id10013"], consent.status)
    dates = ["Id10023", "Id10023_a", "Id10023_b", "Id10024"]
    plan.roles["year"] = plan.columns(dates, values.year) or plan.roles["year"]
    for suffix in ("", "1", "2"):
        plan.flags("module", {flag + suffix: module for flag, module in _MODULE_FLAGS.items()})
    plan.roles["module"] += plan.columns(["age_group"], values.module)
    if plan.has(*(name for group in _AGES for name in group)):
        plan.ages = []  # an added "age" may be the respondent's
    for group in _AGES:
        # The form computes ages from dates, so a mistyped date gives nonsense: try the next field.
        reported = next(iter(group)).startswith(("age_neonate", "age_child"))
        plan.ages.append(ages.group(plan, group, (88, 99) if reported else (), lenient=True))
    for name in (*_MAPPED_ONLY, *(name for group in _AGES for name in group)):
        for column in plan.columns([name], partial(_as_written, whole="days" in name.lower())):
            plan.form[name] = column
    _plan_questions(plan, options.hce)


def _plan_questions(plan: Plan, hce: bool) -> None:
    known = questions("who")
    kinds: dict[str, tuple[dict[str, Column], Callable[[str], object]]] = {
        "yes-no": (plan.answers, values.answer),
        "number": (plan.quantities, partial(_amount, decimal_comma=plan.table.separator == ";")),
        "choice": (plan.choices, _choice),
        "several": (plan.choices, several),
    }
    for place, name in enumerate(plan.names):
        stem, _, option = name.lower().partition("/")
        if stem not in known:
            harmless = _FOR_GROUPING.fullmatch(stem) or stem[:7] in known
            if _QUESTION.fullmatch(stem) and not harmless:
                plan.private.add(place)
        elif hce or not _HEALTH_CARE.match(stem):
            question = known[stem]
            if not option:
                kind, parse = kinds[question.kind]
                if question.name in kind and question.kind == "several":
                    continue  # under Kobo's labels, the options repeat the question's number
                if question.name == "Id10366":  # grams
                    parse = partial(_amount, decimal_comma=False, whole=True)
                kind[question.name] = Column(place, parse)
                plan.form[question.name] = Column(place, _as_written)
            elif question.kind == "several" and not plan.has(stem):
                plan.split.setdefault(question.name, {})[name.partition("/")[2]] = place
