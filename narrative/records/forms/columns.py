"""Plan an export's answer columns from its questionnaire."""

import re
from collections.abc import Callable

from narrative.records.forms.parsers import parser_for
from narrative.records.forms.questionnaire import FieldKind, Question, Questionnaire
from narrative.records.names import key
from narrative.records.plan import Column, Options, Plan, matches

# What ODK Central, Briefcase, Aggregate and Kobo add to every form, and the review to its export.
_EXPORTERS_COLUMN = re.compile(
    r"submi\w+|instance\w+|attachments\w+|key|status|reviewstate|deviceid|edits|formversion|audit"
    r"|start|end|today|id|uuid|index|notes|tags|version|validation_status|unnamed_\d+|\w+_url"
    r"|random_sample|blind"
)


def plan_questions(
    plan: Plan, form: Questionnaire, options: Options, is_health_care: Callable[[Question], bool]
) -> None:
    """Each question goes to the table that its kind says, whatever its cells hold."""
    plan.layout, plan.questionnaire, plan.gives_reasons = form.layout, form, True
    decimal_comma = plan.table.separator == ";"
    tables = {
        FieldKind.YES_NO: plan.answers,
        FieldKind.NUMBER: plan.quantities,
        FieldKind.TOTAL: plan.quantities,
        FieldKind.CHOICE: plan.choices,
        FieldKind.SEVERAL: plan.choices,
        FieldKind.BACKGROUND: plan.form,
    }
    for place, name in enumerate(plan.names):
        stem, _, option = name.partition("/")
        question = form.get(stem)
        if question is None or question.kind is FieldKind.OTHER:
            continue
        if question.kind is FieldKind.DIAGNOSIS:
            plan.private.add(place)
            if options.for_physician:
                plan.for_physician[question.name] = Column(place)
        elif not options.hce and is_health_care(question):
            continue
        elif option:
            if not plan.has(stem) and question.kind in (FieldKind.SEVERAL, FieldKind.YES_NO):
                plan.split.setdefault(question.name, {})[option] = place
        else:
            plan.find(name)  # refuses a question that has two columns
            column = Column(place, parser_for(question, decimal_comma))
            if question.kind in tables:
                tables[question.kind][question.name] = column
            total = question.name if question.kind is FieldKind.TOTAL else question.total
            if total and not matches(options.ignore, total):
                plan.totals.setdefault(total, {})[question.name] = column


def added_columns(plan: Plan, form: Questionnaire, unremarkable: re.Pattern[str]) -> list[int]:
    """The columns that neither the official form nor the exporter accounts for."""
    names = {place: plan.names[place].partition("/")[0] for place in plan.ignored()}
    return [
        place
        for place, name in names.items()
        if name
        and not form.get(name)
        and not _EXPORTERS_COLUMN.fullmatch(key(name))
        and not unremarkable.search(name)
    ]
