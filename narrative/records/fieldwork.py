"""The columns that only a report reads: who held each interview, where and when.

They are found by their usual headings in any layout, beside those that a known form has.
"""

from collections.abc import Callable

from narrative.records import values
from narrative.records.names import ROLES
from narrative.records.plan import Column, Options, Plan
from narrative.runtime.errors import InputError

_AREAS = ("area", "site", "region", "province", "state", "district", "county", "zone", "ward")
_PLACES = ("cluster", "village", "location")  # these may be typed in, and as narrow as an address
_INTERVIEWERS = tuple(
    f"{person}{ending}"
    for person in ("interviewer", "enumerator", "data_collector", "fieldworker", "field_worker")
    for ending in ("_id", "_code", "", "_name")
)
_HEADINGS = {
    "date_of_death": ("date_of_death", "death_date", "dod", "date"),
    "area": _PLACES,
    "interviewer": (*_INTERVIEWERS, "SubmitterName", "_submitted_by"),
    "day": ("interview_date", "date_of_interview"),
    "started": ("start", "started", "start_time", "starttime", "interview_start"),
    "ended": ("end", "ended", "end_time", "endtime", "interview_end"),
}


def plan_fieldwork(plan: Plan, options: Options) -> None:
    """Add these columns to a finished plan."""
    plan.for_report = True
    for fact, headings in _HEADINGS.items():
        plan.interview[fact] = _first_column(plan, headings, fact)
    if options.interviewer:
        plan.interview["interviewer"] = plan.columns([options.interviewer])
    if not options.site:
        areas = plan.columns(f"{area}{ending}" for area in _AREAS for ending in ("", "_name"))
        plan.interview["named_area"] = areas[:1]
    years = plan.roles["year"] or plan.columns([*ROLES["year"], "death_year", "date"], values.year)
    plan.roles["year"] = [Column(column.place, _or_unknown(column.parse)) for column in years]
    _refuse_interviewers_names(plan)
    read = {column.place for columns in plan.interview.values() for column in columns}
    plan.added = [place for place in plan.added if place not in read]


def _first_column(plan: Plan, headings: tuple[str, ...], fact: str) -> list[Column]:
    """The form's own columns, with one that has a usual heading."""
    of_form, usual = plan.interview.get(fact, []), plan.columns(headings)[:1]
    if fact == "interviewer" and plan.has(*_INTERVIEWERS):
        return [*usual, *of_form]  # the account that submitted it may be a whole team's
    return [*of_form, *usual]


def _or_unknown(parse: Callable[[str], str]) -> Callable[[str], str]:
    """Nobody asked for the year, so a date that hides it, such as 3/4/21, stops no report."""

    def lenient(cell: str) -> str:
        try:
            return parse(cell)
        except ValueError:
            return ""

    return lenient


def _refuse_interviewers_names(plan: Plan) -> None:
    interviewers = {column.place for column in plan.interview["interviewer"]}
    for column in (*plan.extra.values(), *plan.roles["site"], *plan.roles["id"]):
        if column.place in interviewers:
            raise InputError(
                f"The column '{plan.names[column.place]}' names the interviewers, and no output "
                "may. To group by their pseudonyms, group by 'interviewer'."
            )
