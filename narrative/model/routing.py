"""Which sub-model takes each death."""

from collections.abc import Sequence

from narrative.records.records import Records
from narrative.runtime.arrays import Strings, strings

ALL = "all"  # the module of a sub-model that takes deaths of any age


def route(records: Records, available: Sequence[str]) -> tuple[Strings, Strings]:
    """The module of each death's sub-model, and a note where that is not the death's own."""
    notes = strings(len(records))
    if ALL in available:
        return strings(len(records), ALL), notes
    modules = records.known_modules()
    fallback = "adult" if "adult" in available else available[0]
    for module in set(modules).difference(available):
        reason = f"The model has no {module} causes" if module else "No module or age is given"
        notes[modules == module] = f"{reason}, so the {fallback} causes were used."
    modules[notes != ""] = fallback
    return modules, notes
