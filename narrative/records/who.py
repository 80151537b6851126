"""Exports of the WHO 2016 and 2022 forms from ODK Central, Briefcase, Aggregate and Kobo."""

import re
from contextlib import closing

from narrative.records import ages, consent, values
from narrative.records.forms import headings
from narrative.records.forms.columns import added_columns, plan_questions
from narrative.records.forms.questionnaire import (
    FieldKind,
    Question,
    Questionnaire,
    closest_version,
)
from narrative.records.plan import Options, Plan
from narrative.runtime.errors import InputError, option

HEALTH_CARE = re.compile(r"Id101(2[5-9]|3\d|4[0-4])|Id1048[2-4]")
_FOR_GROUPING = re.compile(r"id100(0[2348]|19|52|58|59|63|65)")
_NOTE = re.compile(r"^(note|display|botecrn|nmh|n10366)|_check\d*$", re.IGNORECASE)
_NUMBER_IN_2014 = re.compile(r"(?<![a-z0-9])id\d[a-z]\d{3}", re.IGNORECASE)
_AGE_FIELD = re.compile(r"(is(Neonatal|Child|Adult)|age_(neonate_days|child_unit|adult))$")
# Age from dates comes first, then age as reported, then the form's rounded summaries. The last
# counts to the first day of the year of death.
_AGES = (
    {"ageInDays": "d"},
    {"age_neonate_days": "d", "age_neonate_hours": "h", "age_neonate_minutes": "min"},
    {"age_child_days": "d"},
    {"age_child_months": "m"},
    {"age_child_years": "y"},
    {"age_adult": "y"},
    {"ageInDaysNeonate": "d"},
    {"ageInMonthsByYear": "m"},
    {"ageInYears": "y"},
    {"ageInYears2": "y"},
    {"ageInDays2": "d"},
)
_MODULE_FLAGS = {"isNeonatal": "neonate", "isChild": "child", "isAdult": "adult"}
_DATES_OF_DEATH = ("Id10023", "Id10023_a", "Id10023_b")
_INTERVIEW = {
    "date_of_death": _DATES_OF_DEATH,
    "area": ("Id10057", "Id10055"),
    "interviewer": ("Id10010c", "Id10010", "SubmitterName", "_submitted_by"),
    "day": ("Id10012",),
    "started": ("Id10011", "start"),
    "ended": ("Id10481", "end"),
}
_AS_XML = "Export it again with 'XML values and headers'."


def is_export(header: list[str], form: str | None = None) -> bool:
    """Where the user states the `form`, one of its questions is enough."""
    numbered = [heading for heading in header if headings.WHO_NUMBER.search(heading)]
    if not numbered:
        return False
    if form:
        return True
    return len(numbered) >= 3 or "id10476" in map(str.lower, headings.who_fields(numbered))


def version_of(header: list[str], form: str | None = None) -> Questionnaire:
    """The version of WHO's form, or of the stated `form`, that these headings are from."""
    return closest_version((name.partition("/")[0] for name in headings.who_fields(header)), form)


def plan_export(plan: Plan, options: Options) -> None:
    form = version_of(plan.table.header, options.form)
    plan.roles["id"] = plan.columns(["instanceID", "_uuid", "KEY"]) or plan.roles["id"]
    plan.roles["text"] = plan.columns(["Id10476"]) or plan.roles["text"]
    plan.roles["sex"] = plan.columns(["Id10019"], values.sex) or plan.roles["sex"]
    plan.roles["consent"] = plan.columns(["Id10013"], consent.status)
    years = plan.columns([*_DATES_OF_DEATH, "Id10024"], values.year)
    plan.roles["year"] = years or plan.roles["year"]
    plan.interview = {fact: plan.columns(names) for fact, names in _INTERVIEW.items()}
    _plan_age(plan, form)
    plan.private = {place for place, name in enumerate(plan.names) if _is_private(name, form)}
    plan_questions(plan, form, options, _is_health_care)
    plan.added = added_columns(plan, form, _NOTE)
    if plan.added and headings.is_labelled(plan.table.header):
        plan.added = _filled(plan, plan.added)


def _filled(plan: Plan, places: list[int]) -> list[int]:
    """Under labels, only their empty cells tell the form's notes from a country's questions."""
    with closing(plan.table.blocks()) as blocks:
        block = next(blocks, None)
    return [place for place in places if block and any(block.texts(place))]


def has_ages(plan: Plan) -> bool:
    return plan.has(*(name for group in _AGES for name in group))


def _plan_age(plan: Plan, form: Questionnaire) -> None:
    for suffix in ("", "1", "2"):
        plan.flags("module", {flag + suffix: module for flag, module in _MODULE_FLAGS.items()})
    plan.roles["module"] += plan.columns(["age_group"], values.module)
    # Only version 1.4.1 takes a child's age of 88 or 99 days or months.
    reported = "age_neonate" if form.layout == "who2016-v141" else ("age_neonate", "age_child")
    for group in _AGES:
        unknown = (88, 99) if next(iter(group)).startswith(reported) else ()
        # The form computes ages from dates, so a mistyped date gives nonsense: try the next field.
        plan.ages.append(ages.group(plan, group, unknown, lenient=True))
    unread = not (plan.age_places() or plan.roles["module"])
    if unread and headings.is_labelled(plan.table.header) and plan.has("Id10020"):
        raise InputError(
            f"{plan.table.name} has labels as headings, and those of the age are not the "
            f"official English ones. {_AS_XML}"
        )


def _is_health_care(question: Question) -> bool:
    return bool(HEALTH_CARE.match(question.name))


def _is_private(name: str, form: Questionnaire) -> bool:
    """A numbered field may name or locate a person, unless it is a known closed question."""
    stem = name.partition("/")[0].lower()
    if not headings.WHO_NUMBER.match(stem) or _FOR_GROUPING.fullmatch(stem):
        return False
    question = form.get(stem)
    return question is None or question.kind is FieldKind.OTHER


def refuse_unknown_form(plan: Plan, options: Options) -> None:
    """Refuse a plain table that looks like a WHO form, unless it has a sex, age and consent."""
    if plan.roles["sex"] and plan.roles["consent"] and (options.age or plan.has("age")):
        return
    if sum("(s)he" in name for name in plan.names) >= 10:
        raise InputError(
            f"{plan.table.name} has the WHO form's labels as headings, without the questions' "
            f"numbers. {_AS_XML}"
        )
    numbered = list(filter(_NUMBER_IN_2014.search, plan.names))
    age_fields = list(filter(_AGE_FIELD.search, plan.names))
    if len(numbered) >= 3 or (len(age_fields) >= 2 and not plan.roles["sex"]):
        raise InputError(
            f"{plan.table.name} looks like a WHO questionnaire other than those of 2016 and 2022, "
            "such as WHO 2014, and its age, sex and consent would be lost. To read it as a plain "
            f"table, call the consent column 'consent', and name the others with {option('age')}, "
            f"{option('sex')} and {option('text')}."
        )
