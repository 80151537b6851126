"""Which deaths and which learners a training run uses."""

import logging
from dataclasses import replace

import numpy as np

from narrative.features.encoder import Encoder
from narrative.learners.base import Classifier
from narrative.learners.contracts import UNDETERMINED
from narrative.learners.registry import ENSEMBLE, INHERITED, learner_class
from narrative.learners.settings import Settings
from narrative.model.model import Model
from narrative.model.routing import ALL, with_infant_ages
from narrative.records.records import MODULES, Records
from narrative.runtime.arrays import Flags, Strings, strings
from narrative.runtime.errors import InputError, option

log = logging.getLogger(__name__)

LEAST_DEATHS = 10


def is_labelled(records: Records) -> Flags:
    open_ended = [cause for cause in set(records.causes) if cause.title() in ("", UNDETERMINED)]
    return ~np.isin(records.causes, np.array(open_ended, dtype=object)) & (records.statuses == "")


def labelled_by_module(records: Records, source: Model | None = None) -> dict[str, Records]:
    """The usable deaths of each sub-model that is to be trained, or adapted from `source`."""
    records = records.take(is_labelled(records))
    if not len(records):
        raise InputError(
            "No death has a cause to learn from. Add a column named `cause`, or name the column "
            f"that holds the causes with {option('label')}."
        )
    modules = source.route(records).modules if source else _training_modules(records)
    groups = {
        module: with_infant_ages(records.take(modules == module), module)
        for module in (*MODULES, ALL)
        if module in modules
    }
    lacks = {module: _lack(module, deaths) for module, deaths in groups.items()}
    if all(lacks.values()):
        raise InputError(lacks[max(groups, key=lambda module: len(groups[module]))])
    for module in filter(lacks.get, groups):
        log.warning("No %s sub-model is trained. %s", module, lacks[module])
    return {module: deaths for module, deaths in groups.items() if not lacks[module]}


def _training_modules(records: Records) -> Strings:
    """Each death's stated module, or one module for all when none is stated."""
    if not any(records.modules):
        return strings(len(records), ALL)
    modules = records.known_modules()
    infants = records.infants & (modules == "")
    of_newborns = np.isin(records.causes, records.causes[modules == "neonate"])
    modules[infants] = np.where(of_newborns[infants], "neonate", "child")
    stated = [
        module
        for module in MODULES
        if module in records.modules or (modules == module).sum() >= LEAST_DEATHS
    ]
    if (strays := ~np.isin(modules, stated)).any():
        log.warning("%d deaths with no module train the %s causes.", strays.sum(), stated[0])
    modules[strays] = stated[0]
    return modules


def _lack(module: str, records: Records) -> str:
    """Why these deaths cannot train a sub-model, or ""."""
    which = "" if module == ALL else f"{module} "
    if len(set(records.causes)) < 2:
        return (
            f"Every labelled {which}death has the one cause '{records.causes[0]}', and a model "
            "needs at least two causes. Add deaths from other causes."
        )
    if len(records) < LEAST_DEATHS:
        return (
            f"Only {len(records)} {which}deaths have a cause, and training needs at least "
            f"{LEAST_DEATHS}. Add labelled deaths."
        )
    return ""


def wanted_learners(method: str, settings: Settings, source: Model | None) -> list[str]:
    wanted = list(dict.fromkeys(settings.learners)) if method == ENSEMBLE else [method]
    for name in wanted:
        if not issubclass(learner_class(name), Classifier) and method == ENSEMBLE:
            raise InputError(f"{name} gives no cause for a death. Take it out of `learners`.")
    if source is None:
        if INHERITED in wanted:
            raise InputError(
                f"The inherited learner needs an earlier model. Name one with {option('source')}."
            )
        return wanted
    if source.vocabulary is None:
        raise InputError(
            f"Give {option('source')} a model that reads narratives, such as the default."
        )
    if method not in (ENSEMBLE, INHERITED):
        raise InputError(
            f"Only an ensemble is adapted, not {method}. Leave out {option('source')} or "
            f"{option('method')}."
        )
    return list(dict.fromkeys([*wanted, INHERITED]))


def choose_learners(
    method: str, wanted: list[str], module: str, records: Records, encoder: Encoder
) -> list[str]:
    """Those of the wanted learners that the data can feed."""
    has_answers = bool(encoder.items) and records.answered().sum() >= LEAST_DEATHS
    informative = replace(encoder, answers=None).encode(records).informative.sum()
    has_text = informative >= (LEAST_DEATHS if has_answers else 1)
    kinds = {name: learner_class(name) for name in wanted}
    chosen = [
        name
        for name, kind in kinds.items()
        if (has_text or not kind.reads_text or name == INHERITED)
        and (has_answers or not kind.reads_answers)
    ]
    if chosen:
        return chosen
    deaths = "the deaths" if module == ALL else f"the {module} deaths"
    if has_text or not any(kind.reads_text for kind in kinds.values()):
        lack = f"answers, and too few of {deaths} have any"
        remedy = f"Add them with {option('join')} or {option('symptoms')}"
    elif any(records.narratives):
        lack = f"words that recur, and {deaths} share none"
        remedy = "Add deaths, or lower text.min_narratives"
    else:
        lack = f"narratives, and {deaths} have none"
        remedy = f"Name their column with {option('text')}"
    raise InputError(f"The {method} method needs {lack}. {remedy}, or choose another method.")
