"""openVA's indicator tables, in the WHO 2012 and WHO 2016 codings."""

import re

from narrative.records import values
from narrative.records.names import key
from narrative.records.plan import Column, Options, Plan
from narrative.records.questions import questions
from narrative.records.survey import says_no

_INDICATOR_2016 = re.compile(r"i\d{3}[a-o]")
_HEALTH_CARE = re.compile(
    r"i1(2[5-9]|3\d|4[0-4])o|heart_dis|tuber|hiv_aids|hypert|diabetes|asthma|epilepsy|cancer|copd"
    r"|dement|depress|stroke|sickle|kidney_dis|liver_dis|measles|malaria|malarneg"
)


def coding_of(plan: Plan) -> str:
    if sum(bool(_INDICATOR_2016.fullmatch(key(name))) for name in plan.names) >= 3:
        return "openva2016"
    return "openva2012" if plan.has("elder") and plan.has("midage") else ""


def plan_indicators(plan: Plan, options: Options) -> None:
    plan.layout = coding_of(plan)
    old = plan.layout == "openva2012"
    places = {
        key(name): place
        for place, name in enumerate(plan.names)
        if (key(name) in questions("openva2012") if old else _INDICATOR_2016.fullmatch(key(name)))
    }
    # A table that spells out its noes is not in the coding where a blank stands for them.
    plan.blank_is_no = old and not says_no(plan.table, list(places.values()))
    parse = values.answer_or_no if plan.blank_is_no else values.answer
    plan.answers = {
        name: Column(place, parse)
        for name, place in places.items()
        if options.hce or not _HEALTH_CARE.fullmatch(name)
    }
    plan.flags("sex", {"male": "male", "female": "female", "i019a": "male", "i019b": "female"})
