"""Which sub-model takes each death, and how an infant of unknown age is shared between two."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from narrative.features.encoder import Encoder
from narrative.features.findings import finding_values
from narrative.model.submodel import SubModel
from narrative.records.records import Records
from narrative.runtime.arrays import Floats, Ints, Strings, strings
from narrative.text.vocabulary import Vocabulary

ALL = "all"  # the module of a sub-model that takes deaths of any age
INFANTS = "infants"  # the name of the sub-model that tells newborns from older infants
INFANT_AGE = 0.5  # years: what the child sub-model is told of an infant of unknown age
_NEWBORN_SHARE = 0.65  # of the deaths under one year, with stillbirths, before a record is read
LEAST_INFANTS = 20  # of each module, with a narrative, to learn to tell them apart


class Routed(NamedTuple):
    """The deaths that one sub-model takes."""

    module: str
    submodel: SubModel
    rows: Ints
    records: Records  # those rows, ready for `submodel.encode`
    shares: Floats  # of each death that falls to this sub-model; a death's shares sum to one


class Routes(NamedTuple):
    modules: Strings  # of each death's sub-model; for a shared infant, the likelier one
    notes: Strings  # where that is not simply the death's own
    shared: Ints  # the rows of the infants that the newborn and the child sub-models share
    newborn_chances: Floats  # of those infants


def route(records: Records, available: Sequence[str], router: SubModel | None) -> Routes:
    notes, nobody = strings(len(records)), np.zeros(0, dtype=np.int64)
    if ALL in available:
        return Routes(strings(len(records), ALL), notes, nobody, np.zeros(0))
    modules = _modules_shown(records)
    infants = np.flatnonzero(records.infants & (modules == ""))
    shared: Ints = nobody
    chances: Floats = np.zeros(0)
    if len(infants) and {"neonate", "child"} <= set(available):
        shared, chances = infants, _newborn_chances(records.take(infants), router)
        modules[shared] = np.where(chances >= 0.5, "neonate", "child")
        notes[shared] = "Aged under one year, so newborns' and children's causes were both weighed."
    else:
        modules[infants] = "neonate" if "neonate" in available else "child"
    fallback = "adult" if "adult" in available else available[0]
    for module in set(modules).difference(available):
        reason = f"The model has no {module} causes" if module else "No module or age is given"
        strays = modules == module
        modules[strays], notes[strays] = fallback, f"{reason}, so the {fallback} causes were used."
    return Routes(modules, notes, shared, chances)


def _modules_shown(records: Records) -> Strings:
    """Each death's module, as stated or by age. Failing both, one born dead is a newborn."""
    modules = records.known_modules()
    unknown = np.flatnonzero(modules == "")
    if len(unknown):
        born_dead = finding_values(records.take(unknown), ["born_dead"])[:, 0] == 1
        modules[unknown[born_dead]] = "neonate"
    return modules


def routed_to(module: str, submodel: SubModel, records: Records, routes: Routes) -> Routed | None:
    """None if no death falls to this sub-model."""
    shares = np.where(routes.modules == module, 1.0, 0.0)
    if module == "neonate":
        shares[routes.shared] = routes.newborn_chances
    if module == "child":
        shares[routes.shared] = 1 - routes.newborn_chances
    rows = np.flatnonzero(shares)
    if not len(rows):
        return None
    deaths = records if len(rows) == len(records) else records.take(rows)
    return Routed(module, submodel, rows, with_infant_ages(deaths, module), shares[rows])


def with_infant_ages(records: Records, module: str) -> Records:
    """An infant of unknown age is stated to be a newborn, or given a child's usual age."""
    if module not in ("neonate", "child") or not records.infants.any():
        return records
    if module == "neonate":  # see `Encoder.encode`
        return replace(records, modules=np.where(records.infants, module, records.modules))
    return replace(records, ages=np.where(records.infants, INFANT_AGE, records.ages))


def _newborn_chances(infants: Records, router: SubModel | None) -> Floats:
    if router is None:
        return np.full(len(infants), _NEWBORN_SHARE)
    probabilities = router.score(router.encode(infants)).probabilities
    prior = {"neonate": _NEWBORN_SHARE, "child": 1 - _NEWBORN_SHARE}
    return router.under(prior, probabilities)[:, router.causes.index("neonate")]


def infants_by_module(modules: Mapping[str, Records], vocabulary: Vocabulary) -> Records | None:
    """Training infants without their ages, labelled with their module. None if they are too few."""
    if not {"neonate", "child"} <= set(modules):
        return None
    groups = []
    for module in ("neonate", "child"):
        records = modules[module]
        if module == "child":
            records = records.take(records.ages < 1)
        if Encoder.of(vocabulary, None).encode(records).informative.sum() < LEAST_INFANTS:
            return None
        causes = strings(len(records), module)
        infants = np.ones(len(records), dtype=bool)
        groups.append(
            Records.of(len(records), narratives=records.narratives, causes=causes, infants=infants)
        )
    return Records.concat(groups)
