"""Submissions that a supervisor rejected on the server keep their row and count nowhere."""

import re

from narrative.records import values
from narrative.records.names import key
from narrative.records.plan import Column, Plan

REJECTED = "rejected"
# ODK Central's ReviewState (system_review_state in ruODK) and Kobo's _validation_status.
_HEADING = re.compile(r"(system_)?review_?state|validation_status(_uid|_label)?")
# Kobo writes a label, or a code such as validation_status_not_approved, bare or within JSON.
_REJECTION = re.compile(r"rejected|not[ _]approved|non approuv|no aprobad|n[aã]o aprovad")


def status(cell: str) -> str:
    return REJECTED if _REJECTION.search(values.fold(cell)) else ""


def plan_rejection(plan: Plan) -> None:
    """Servers add this column to every form, so it is read in every layout."""
    plan.roles["rejection"] = [
        Column(place, status)
        for place, name in enumerate(plan.names)
        if _HEADING.fullmatch(key(name))
    ]
