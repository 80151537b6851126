"""What a table must hold to be read, and the refusals that say what it lacks."""

from difflib import get_close_matches

from narrative.records.age_columns import check_age_is_read
from narrative.records.layouts import CLEANED
from narrative.records.names import key
from narrative.records.plan import Options, Plan, several
from narrative.runtime.errors import InputError, listing, option


def check_table(plans: list[Plan], options: Options) -> None:
    """`plans` holds that of the main table, and then those of the tables joined to it."""
    _check_named(plans, options)
    _check_content(plans)
    if not options.module:
        check_age_is_read(plans)
    if len(plans) > 1:
        check_id(plans[0])


def _its_columns(plans: list[Plan]) -> str:
    """A sentence that lists the headings, unless they could be the cells of a death."""
    sure = [plan.table for plan in plans if plan.table.header_is_sure]
    headings = dict.fromkeys(name[:60] for table in sure for name in table.header if name)
    if not headings:
        return "None of its headings is a known one, so check that it has a header."
    return f"Its columns are: {listing(headings, 20)}."


def check_id(plan: Plan) -> None:
    if not plan.roles["id"]:
        raise InputError(
            f"{plan.table.name} has no ID column, which {option('join')} needs. Name it with "
            f"{option('id')}. {_its_columns([plan])}"
        )


def _check_named(plans: list[Plan], options: Options) -> None:
    """Every column that an option names must be in the main table or a joined one."""
    for role, column in (options.named | {"interviewer": options.interviewer}).items():
        if column and not any(plan.has(column) for plan in plans):
            raise _no_column(plans, column, f"for {option(role)}")
    for column in several(options.keep):
        if not any(plan.has(column) or _derives(plan, key(column)) for plan in plans):
            raise _no_column(plans, column, "to group by")
    if options.symptoms and not any(plan.feature_places() for plan in plans):
        raise InputError(
            f"No answer column of {plans[0].table.name} matches "
            f"{listing(several(options.symptoms))}. Give {option('symptoms')} a pattern such as "
            f'"q_*", in quotes. {_its_columns(plans)}'
        )


def _derives(plan: Plan, role: str) -> bool:
    if role == "year" and plan.for_report:
        return True  # a report does without
    return role == "module" or (role in CLEANED and bool(plan.roles[role]))


def _no_column(plans: list[Plan], column: str, purpose: str) -> InputError:
    headings = [name for plan in plans for name in plan.table.header if len(name) <= 60]
    near = get_close_matches(column, headings, n=1)
    advice = f"Did you mean '{near[0]}'?" if near else _its_columns(plans)
    return InputError(f"{plans[0].table.name} has no column '{column}' {purpose}. {advice}")


def _check_content(plans: list[Plan]) -> None:
    if not any(plan.roles["text"] or plan.feature_places() for plan in plans):
        raise InputError(
            f"{plans[0].table.name} has no 'narrative' column and no yes/no answers. "
            f"{_its_columns(plans[:1])} Name the narrative column with {option('text')}, or the "
            f"answer columns with {option('symptoms')}."
        )
