"""ODK exports of the shortened PHMRC questionnaire, which SmartVA reads."""

import re

from narrative.records import ages, consent, values
from narrative.records.phmrc import age_group
from narrative.records.plan import Options, Plan
from narrative.runtime.errors import InputError

LAYOUT = "phmrc-shortened"
_NARRATIVES = ("adult_7_c", "child_6_c", "neonate_6_c")
_MARKS = {"gen_5_2", "gen_5_4", "adult_7_11", *_NARRATIVES}


def bare_name(heading: str) -> str:
    return re.split(r"[-:/.]", heading)[-1].strip()


def is_export(header: list[str]) -> bool:
    return len(_MARKS.intersection(bare_name(heading).lower() for heading in header)) >= 2


def plan_export(plan: Plan, options: Options) -> None:
    """Everything but the answers, which are told by their contents as in a plain table."""
    if not options.hce:
        raise InputError(
            "--no-hce does not know the items of the shortened PHMRC questionnaire. Leave them "
            "out with --ignore instead."
        )
    plan.layout = LAYOUT
    plan.roles["id"] = plan.columns(["instanceID", "KEY", "sid"]) or plan.roles["id"]
    plan.roles["text"] = plan.columns(_NARRATIVES) or plan.roles["text"]
    plan.roles["sex"] = plan.columns(["gen_5_2"], values.sex) or plan.roles["sex"]
    plan.roles["consent"] = plan.columns(["gen_3_1"], consent.status)
    plan.ages = [age_group(plan, "gen_5_4"), ages.group(plan, {"agedays": "d"})]
    general = {place for place, name in enumerate(plan.names) if name.lower().startswith("gen_")}
    plan.private = general - plan.role_places()
