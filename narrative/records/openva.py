"""openVA's indicator tables, in the codings of WHO 2012, 2016 and 2022."""

import re
from functools import partial

from narrative.records import values
from narrative.records.names import key
from narrative.records.plan import Age, AgeSource, Column, Options, Plan
from narrative.records.questions import questions
from narrative.records.records import NEONATE_BELOW_YEARS
from narrative.records.survey import says_no

_INDICATOR_2016 = re.compile(r"i\d{3}[a-o]")
_NEW_IN_2022 = ("i019c", "i077a", "i351a", "i482o", "i483o")
HEALTH_CARE = re.compile(
    r"i1(2[5-9]|3\d|4[0-4])o|i48[2-4][a-o]"
    r"|heart_dis|tuber|hiv_aids|hypert|diabetes|asthma|epilepsy|cancer|copd"
    r"|dement|depress|stroke|sickle|kidney_dis|liver_dis|measles|malaria|malarneg"
)
# The indicators of age in both codings. Most of the band of 5-14 years is in the child module.
_BANDS = {
    name: age
    for names, age in (
        ("i022a elder", Age(module="adult", band_start=65)),
        ("i022b midage", Age(module="adult", band_start=50)),
        ("i022c adult", Age(module="adult", band_start=15)),
        ("i022d child", Age(module="child", band_start=5)),
        ("i022e under5", Age(module="child", band_start=1)),
        ("i022f infant", Age(infant=True, module="child", band_start=NEONATE_BELOW_YEARS)),
        ("i022g i022h i022i i022j i022k neonate", Age(infant=True, module="neonate", band_start=0)),
        ("i022l", Age(module="adult")),
        ("i022m i022n", Age(module="adult", band_start=15)),
    )
    for name in names.split()
}


def coding_of(plan: Plan) -> str:
    if sum(bool(_INDICATOR_2016.fullmatch(key(name))) for name in plan.names) >= 3:
        return "openva2022" if plan.has(*_NEW_IN_2022) else "openva2016"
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
        if options.hce or not HEALTH_CARE.fullmatch(name)
    }
    plan.flags("sex", {"male": "male", "female": "female", "i019a": "male", "i019b": "female"})
    if plan.layout == "openva2022":  # it has no indicator for male
        plan.flags("sex", {"i019c": values.UNDETERMINED_SEX})
        plan.roles["sex"] += plan.columns(["i019b"], _male_unless_female)
    bands = {name: places[name] for name in _BANDS if name in places}
    if bands:
        plan.ages.append(AgeSource(tuple(bands.values()), partial(_band, tuple(bands))))


def _male_unless_female(cell: str) -> str:
    return "male" if values.answer(cell) == 0 else ""


def _band(names: tuple[str, ...], *cells: str) -> Age:
    """The first of the bands that is ticked."""
    ticked = [name for name, cell in zip(names, cells, strict=True) if values.answer(cell) == 1]
    if ticked[:2] == ["i022d", "i022l"]:  # 5-14 years, and a woman of 12-19
        return _BANDS["i022d"]._replace(module="adult")
    return _BANDS[ticked[0]] if ticked else Age()
