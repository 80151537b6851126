"""ODK exports of PHMRC's questionnaire, shortened or full, which SmartVA reads."""

import re

from narrative.records import ages, consent, values
from narrative.records.forms import headings
from narrative.records.forms.columns import added_columns, plan_questions
from narrative.records.forms.questionnaire import PHMRC_ODK, FieldKind, Question, questionnaire
from narrative.records.phmrc import age_group
from narrative.records.plan import Age, AgeSource, Options, Plan

_NARRATIVES = ("adult_7_c", "child_6_c", "neonate_6_c")
_MARKS = {"gen_5_2", "gen_5_4", "adult_7_11", *_NARRATIVES}
_FEWEST_QUESTIONS = 10  # that show the form without any of the marks
HEALTH_CARE = re.compile(r"adult_(1_1|6_|7_)|child_[56]_|neonate_6_")
# The form's notes, free text, calculated ages and general section.
_OWN_FIELD = re.compile(
    r"^(gen_|(uk)?age|interview|generated_|reserved_|display)|^(adult|child|neonate|stillbirth)$"
    r"|^(adult|child|neonate)_\d_(\d*[a-z]+|1|26|6|7|8)$",
    re.IGNORECASE,
)
_AGE_GROUPS = {
    **dict.fromkeys(("1", "less than 28 days old"), "neonate"),
    **dict.fromkeys(("2", "28 days - 11 years"), "child"),
    **dict.fromkeys(("3", "older than 12 years old"), "adult"),
}
_INTERVIEW = {
    "date_of_death": ("gen_5_3d",),
    "year_of_death": ("gen_5_3a",),
    "month_of_death": ("gen_5_3b",),
    "day_of_death": ("gen_5_3c",),
    "area": ("gen_2_3a",),
    "interviewer": ("gen_2_2a", "gen_2_2", "SubmitterName", "_submitted_by"),
    "day": ("interviewdate",),
    "started": ("interviewstarttime", "start"),
    "ended": ("interviewendtime", "end"),
}


def is_export(header: list[str]) -> bool:
    numbered = [heading for heading in header if headings.PHMRC_NUMBER.search(heading)]
    if not numbered:
        return False
    names = {name.lower() for name in headings.phmrc_fields(numbered)}
    known = names & questionnaire(PHMRC_ODK).questions.keys()
    return len(names & _MARKS) >= 2 or len(known) >= _FEWEST_QUESTIONS


def plan_export(plan: Plan, options: Options) -> None:
    form = questionnaire(PHMRC_ODK)
    plan.roles["id"] = plan.columns(["instanceID", "_uuid", "KEY", "sid"]) or plan.roles["id"]
    plan.roles["text"] = plan.columns(_NARRATIVES) or plan.roles["text"]
    plan.roles["sex"] = plan.columns(["gen_5_2"], values.sex) or plan.roles["sex"]
    plan.roles["consent"] = plan.columns(["gen_3_1"], consent.status)
    plan.roles["year"] = plan.columns(["gen_5_3a"], _year) or plan.roles["year"]
    plan.interview = {fact: plan.columns(names) for fact, names in _INTERVIEW.items()}
    plan.ages += [age_group(plan, "gen_5_4"), ages.group(plan, {"agedays": "d"})]
    plan.ages += [AgeSource((column.place,), _age_group) for column in plan.columns(["gen_5_4d"])]
    plan_questions(plan, form, options, _is_health_care)
    plan.private |= {place for place in plan.ignored() if _is_private(plan.names[place])}
    plan.added = added_columns(plan, form, _OWN_FIELD)


def has_ages(plan: Plan) -> bool:
    return plan.has("gen_5_4a", "gen_5_4b", "gen_5_4c", "gen_5_4d", "agedays")


def _year(cell: str) -> str:
    return "" if values.fold(cell) == "0" else values.year(cell)


def _age_group(cell: str) -> Age:
    """The interviewer asks for the group when the respondent does not know the age."""
    return Age(module=_AGE_GROUPS.get(values.fold(cell), ""))


def _is_health_care(question: Question) -> bool:
    return bool(HEALTH_CARE.match(question.name))


def _is_private(name: str) -> bool:
    """The general section and the free text may name or locate a person."""
    question = questionnaire(PHMRC_ODK).get(name)
    return name.lower().startswith("gen_") or bool(question and question.kind is FieldKind.OTHER)
