"""Which deaths and which learners a training run uses."""

import numpy as np

from narrative.ensemble.model import ALL
from narrative.learners.base import UNDETERMINED
from narrative.learners.registry import learner_class
from narrative.records.records import MODULES, Records
from narrative.runtime.arrays import Flags
from narrative.runtime.errors import InputError
from narrative.runtime.settings import Settings

LEAST_DEATHS = 10


def is_labelled(records: Records) -> Flags:
    return (records.causes != "") & (records.causes != UNDETERMINED) & (records.statuses == "")


def labelled_by_module(records: Records) -> dict[str, Records]:
    """The usable deaths of each stated module, or of one module for all when none is stated."""
    records = records.take(is_labelled(records))
    if not len(records):
        raise InputError(
            "No death has a cause to learn from. Add a column named `cause`, or name the column "
            "that holds the causes with --label."
        )
    groups = {ALL: records}
    if (records.modules != "").any():
        modules = records.known_modules()
        stated = [module for module in MODULES if (records.modules == module).any()]
        modules[~np.isin(modules, stated)] = stated[0]
        groups = {module: records.take(modules == module) for module in stated}
    for module, own in groups.items():
        which = "" if module == ALL else f"{module} "
        remedy = ", or keep another module with --module" if len(groups) > 1 else ""
        if len(set(own.causes)) < 2:
            raise InputError(
                f"Every labelled {which}death has the one cause '{own.causes[0]}', and a model "
                f"needs at least two causes. Add deaths from other causes{remedy}."
            )
        if len(own) < LEAST_DEATHS:
            raise InputError(
                f"Only {len(own)} {which}deaths have a cause, and training needs at least "
                f"{LEAST_DEATHS}. Add labelled deaths{remedy}."
            )
    return groups


def choose_learners(
    method: str, settings: Settings, module: str, records: Records, has_answers: bool
) -> list[str]:
    """The method itself, or those of the ensemble's learners that the data can feed."""
    has_text = any(text.strip() for text in records.narratives)
    wanted = list(dict.fromkeys(settings.learners)) if method == "ensemble" else [method]
    kinds = {name: learner_class(name) for name in wanted}
    chosen = [
        name
        for name, kind in kinds.items()
        if (has_text or not kind.reads_text) and (has_answers or not kind.reads_answers)
    ]
    if not chosen:
        deaths = "the deaths" if module == ALL else f"the {module} deaths"
        if not has_text and any(kind.reads_text for kind in kinds.values()):
            lack = f"narratives, and {deaths} have none. Name their column with --text"
        else:
            lack = f"answers, and {deaths} have none. Add them with --join or --symptoms"
        raise InputError(f"The {method} method needs {lack}, or choose another --method.")
    return chosen
