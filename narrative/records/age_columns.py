"""Which columns of a table give the age at death, going by their headings."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial

from dateutil import parser as dates
from dateutil.relativedelta import relativedelta

from narrative.records import ages, values
from narrative.records.names import words_of
from narrative.records.plan import Age, AgeSource, Options, Plan
from narrative.runtime.errors import InputError, listing, option


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_AGE = _words("age ages aged old âge edad idade umri umur usia alter leeftijd età возраст العمر")
_OF_THE_DEAD = _words(
    "in at of the s time death died deceased decedent dec patient person completed complete value "
    "number num no calculated calc reported final what was en em kwa wa de du del do da au al ao "
    "la le décès deces défunt fallecido muerte morir óbito obito falecido marehemu"
)
_UNIT = _words("unit units type unité unite unidad unidade")
_GROUP = _words("group grp groups band cat category range bracket class groupe grupo tranche")
_OF_SOMETHING_ELSE = _words(
    "mother mothers maternal mom father husband spouse head respondent resp informant interviewer "
    "gestational gestation gest pregnancy marriage onset first diagnosis mère madre mãe mama"
)
_GLUED = re.compile(r"(age)(?:in)?(y|yrs?|years?|mo|months?|weeks?|days?|units?|group|grp|cat)")
_BIRTH = ("dob", "date_of_birth", "birth_date", "birthdate", "dateofbirth", "date_de_naissance")
_DEATH = ("dod", "date_of_death", "death_date", "deathdate", "dateofdeath", "date_de_décès")
_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)[-/. ](\d\d?)[-/. ]\d{4}")


def _heading_words(heading: str) -> set[str]:
    found: set[str] = set()
    for word in words_of(heading):
        glued = _GLUED.fullmatch(word)
        found.update(glued.groups() if glued else [word])
    return found


def _unit_of(heading: str) -> str:
    units = {ages.UNITS[word] for word in _heading_words(heading) if word in ages.UNITS}
    return units.pop() if len(units) == 1 else "y"


def _age_headings(plan: Plan, kind: frozenset[str] = frozenset()) -> list[str]:
    """The headings that say "age of the dead", a word of `kind` if given, and nothing else."""
    known = _AGE | _OF_THE_DEAD | ages.UNITS.keys() | kind
    found = []
    for name in filter(None, plan.names):
        words = _heading_words(name)
        if words & _AGE and words <= known and (words & kind or not kind):
            found.append(name)
    return found


def plan_plain(plan: Plan, options: Options) -> None:
    """Read the age from the column that the user named, or else from those with usual headings."""
    names = _age_headings(plan)
    if options.age and plan.has(options.age):
        if plan.find(options.age) in map(plan.find, _age_headings(plan, _GROUP)):
            plan.ages = _bands(plan, [options.age], lenient=False)
            return
        # Columns of shorter units can still say more of a baby whose age is 0.
        per_year = ages.PER_YEAR[_unit_of(options.age)]
        names = [options.age, *(n for n in names if ages.PER_YEAR[_unit_of(n)] > per_year)]
    plan.ages = [*_with_unit_column(plan, names), *_in_parts(plan, names)]
    if not plan.ages:
        plan.ages = _from_dates(plan)
    settled = bool(plan.ages or plan.roles.get("module"))
    plan.ages += _bands(plan, _age_headings(plan, _GROUP), lenient=settled)


def _unit_column(plan: Plan, name: str) -> int | None:
    """The column that holds the unit of the ages under a heading that states none."""
    if _heading_words(name) & ages.UNITS.keys():
        return None
    beside = plan.names[(plan.find(name) or 0) + 1 :][:1]
    units = _age_headings(plan, _UNIT) or [n for n in beside if n.casefold() in ("unit", "units")]
    return plan.find(units[0]) if units else None


def _with_unit_column(plan: Plan, names: list[str]) -> Iterator[AgeSource]:
    for name in names:
        place, unit = plan.find(name), _unit_column(plan, name)
        if place is not None and unit is not None:
            yield AgeSource((place, unit), ages.with_unit)


def _in_parts(plan: Plan, names: list[str]) -> Iterator[AgeSource]:
    """The first column of each unit gives a part. A second of the same unit only fills gaps."""
    # PHMRC's file of narratives writes 99 for months and days that are not known.
    unknown = (99,) if plan.has("open_response") and plan.has("newid") else ()
    left = [name for name in names if _unit_column(plan, name) is None]
    while left:
        firsts: dict[str, str] = {}
        for name in left:
            firsts.setdefault(_unit_of(name), name)
        yield ages.group(plan, {name: unit for unit, name in firsts.items()}, unknown)
        left = [name for name in left if name not in firsts.values()]


def _bands(plan: Plan, names: list[str], lenient: bool) -> list[AgeSource]:
    return [AgeSource((column.place,), ages.band, lenient) for column in plan.columns(names)]


def _from_dates(plan: Plan) -> list[AgeSource]:
    born, died = plan.columns(_BIRTH), plan.columns(_DEATH)
    if not born or not died:
        return []
    places = (born[0].place, died[0].place)
    return [AgeSource(places, partial(_between, day_first=_day_comes_first(plan, places)))]


def _day_comes_first(plan: Plan, places: tuple[int, int]) -> bool | None:
    """The order in dates such as 01/02/2024, if any date of the table settles it."""
    for block in plan.table.blocks():
        for cell in (*block.texts(places[0]), *block.texts(places[1])):
            if (match := _DAY_AND_MONTH.match(cell)) and max(map(int, match.groups())) > 12:
                return int(match[1]) > 12
    return None


def _date(cell: str, day_first: bool | None) -> datetime:
    match = _DAY_AND_MONTH.match(cell)
    if match and day_first is None and int(match[1]) != int(match[2]):
        raise ValueError("a clear date: day and month could be swapped, so write it as 2024-01-31")
    try:
        # A part that the cell lacks comes from the default, so two defaults show it up.
        first, second = (
            dates.parse(cell, default=default, ignoretz=True, dayfirst=bool(match and day_first))
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
        if first == second and str(first.year) in cell:
            return first
    except (ValueError, OverflowError):
        pass
    raise ValueError("a whole date, such as 2024-01-31")


def _between(born: str, died: str, day_first: bool | None) -> Age:
    if values.fold(born) in values.MISSING or values.fold(died) in values.MISSING:
        return Age()
    birth, death = _date(born, day_first).date(), _date(died, day_first).date()
    years = (death - birth).days / ages.PER_YEAR["d"]
    if not 0 <= years <= ages.OLDEST:
        raise ValueError(f"a birth and a death up to {ages.OLDEST} years later")
    return Age(ages.at_least(relativedelta(death, birth).years, years))


def tells_module(plan: Plan) -> bool:
    """Whether the table has a column from which the module follows."""
    return bool(plan.module or plan.roles["module"] or plan.age_places())


def check_age_is_read(plans: list[Plan]) -> None:
    """Refuse a table whose deaths would all pass for adults, though a column may hold their age."""
    if any(map(tells_module, plans)):
        return
    for plan in plans:
        taken = plan.role_places()
        unread = [
            name
            for place, name in enumerate(plan.names)
            if place not in taken and _may_hold_age(name) and not _is_question(plan, name, place)
        ]
        if unread and plan.table.header_is_sure:
            raise InputError(
                f"{plan.table.name} has no age that can be read, so every death would count as an "
                f"adult's, but these columns may hold it: {listing(unread, 5)}. Name the age with "
                f"{option('age')}, or leave those columns out with {option('ignore')}."
            )


def _is_question(plan: Plan, name: str, place: int) -> bool:
    """Whether it is a yes/no question such as "age_over_65". Babies' ages are 0 and 1 too."""
    if place not in {column.place for column in plan.answers.values()}:
        return False
    if re.search(r"age.*\d", name, re.IGNORECASE):
        return True
    block = next(plan.table.blocks(), None)
    return block is None or not {"0", "1"} & set(map(values.fold, set(block.texts(place))))


def _may_hold_age(heading: str) -> bool:
    words = _heading_words(heading)
    only_years = len(words) == 1 and bool(words & {"years", "yrs"})
    return only_years or bool(words & (_AGE - {"old"}) and not words & _OF_SOMETHING_ELSE)
