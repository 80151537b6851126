"""Which deaths and which learners a training run uses."""

import logging

import numpy as np

from narrative.ensemble.encoder import Encoder
from narrative.ensemble.model import ALL, Model
from narrative.ensemble.part import INHERITED
from narrative.learners.base import UNDETERMINED, Learner
from narrative.learners.registry import learner_class
from narrative.learners.settings import Settings
from narrative.records.records import MODULES, Records
from narrative.runtime.arrays import Flags
from narrative.runtime.errors import InputError

log = logging.getLogger(__name__)

LEAST_DEATHS = 10


def is_labelled(records: Records) -> Flags:
    open_ended = [cause for cause in set(records.causes) if cause.title() in ("", UNDETERMINED)]
    return ~np.isin(records.causes, np.array(open_ended, dtype=object)) & (records.statuses == "")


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
        stated = [
            module
            for module in MODULES
            if (records.modules == module).any() or (modules == module).sum() >= LEAST_DEATHS
        ]
        if (strays := ~np.isin(modules, stated)).any():
            log.warning("%d deaths with no module train the %s causes.", strays.sum(), stated[0])
        modules[strays] = stated[0]
        groups = {module: records.take(modules == module) for module in stated}
    lacks = {module: _lack(module, own) for module, own in groups.items()}
    if all(lacks.values()):
        raise InputError(lacks[max(groups, key=lambda module: len(groups[module]))])
    for module in filter(lacks.get, groups):
        log.warning("No %s sub-model is trained. %s", module, lacks[module])
    return {module: own for module, own in groups.items() if not lacks[module]}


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
    wanted = list(dict.fromkeys(settings.learners)) if method == "ensemble" else [method]
    if source is None and INHERITED in wanted:
        raise InputError("The inherited learner needs an earlier model. Name one with --from.")
    if source and not any(part.stacked and part.text_learners for part in source.parts.values()):
        raise InputError("--from needs a model that reads narratives, such as phmrc.")
    if source and method not in ("ensemble", INHERITED):
        raise InputError(f"--from adapts an ensemble, not {method}. Leave out one of the options.")
    kinds = {name: learner_class(name) for name in wanted}
    if method == "ensemble" and (unfit := [n for n, kind in kinds.items() if not kind.individual]):
        raise InputError(f"{unfit[0]} gives no cause for a death. Take it out of `learners`.")
    return list(dict.fromkeys([*wanted, INHERITED])) if source else wanted


def choose_learners(
    method: str, wanted: list[str], module: str, records: Records, encoder: Encoder
) -> dict[str, type[Learner]]:
    """Those of the wanted learners that the data can feed."""
    has_answers = bool(encoder.rules and encoder.rules.names)
    has_answers = has_answers and records.answered().sum() >= LEAST_DEATHS
    vocabulary = encoder.vocabulary
    told = vocabulary.informative(vocabulary.encode(records.narratives)).sum() if vocabulary else 0
    has_text = told >= (LEAST_DEATHS if has_answers else 1)
    kinds = {name: learner_class(name) for name in wanted}
    chosen = {
        name: kind
        for name, kind in kinds.items()
        if (has_text or not kind.reads_text) and (has_answers or not kind.reads_answers)
    }
    if chosen:
        return chosen
    deaths = "the deaths" if module == ALL else f"the {module} deaths"
    if has_text or not any(kind.reads_text for kind in kinds.values()):
        lack = f"answers, and too few of {deaths} have any. Add them with --join or --symptoms"
    elif any(records.narratives):
        lack = (
            f"words that recur, and {deaths} share none. Add deaths, or lower text.min_narratives"
        )
    else:
        lack = f"narratives, and {deaths} have none. Name their column with --text"
    raise InputError(f"The {method} method needs {lack}, or choose another --method.")
