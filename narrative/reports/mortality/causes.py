"""What the report says of each cause: its codes, its groups, and what it was checked on."""

import textwrap
from collections.abc import Collection

import pandas as pd

from narrative.causes.cause import Cause
from narrative.causes.matching import describe
from narrative.fractions.population import Population
from narrative.model.submodel import SubModel

CODES = ("who_code", "icd10", "icd11")
CHECKED, KNOWLEDGE = "checked on real deaths", "knowledge alone"
# The three groups of the Global Burden of Disease, which SmartVA's users know.
COMMUNICABLE = "Communicable, maternal, neonatal and nutritional"
NON_COMMUNICABLE, INJURIES, UNGROUPED = "Non-communicable diseases", "Injuries", "Not grouped"
MAIN_GROUPS = (COMMUNICABLE, NON_COMMUNICABLE, INJURIES, UNGROUPED)
# WHO's group of that name holds only what its other groups leave over.
_BROAD_NAMES = {NON_COMMUNICABLE: "Other non-communicable diseases", "": UNGROUPED}
_COMMUNICABLE_CODES = ("VAs-01", "VAs-03.01", "VAs-03.02", "VAs-09", "VAs-10", "VAs-11")
# WHO's chapter on newborns has them, and the Global Burden of Disease does not.
_BIRTH_DEFECTS = "VAs-10.06"


def cause_table(population: Population) -> pd.DataFrame:
    """By cause, in the order of WHO's list: the `CODES`, broad_group, main_group and checked_in."""
    facts, submodels = population.model.cause_facts, population.model.submodels
    causes = [facts.get(name) or describe(name) for name in population.causes]
    checked = {module: _checked(submodel) for module, submodel in submodels.items()}
    rows = {
        name: {
            **{code: getattr(cause, code) for code in CODES},
            "broad_group": _BROAD_NAMES.get(cause.group, cause.group),
            "main_group": _main_group(cause),
            "checked_in": "; ".join(module for module in checked if name in checked[module]),
        }
        for name, cause in sorted(zip(population.causes, causes, strict=True), key=_list_order)
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def unchecked_causes(population: Population, modules: Collection[str]) -> set[str]:
    """The causes that no real death of any of these modules has checked."""
    submodels = [population.model.submodels[module] for module in modules]
    offered = {cause for submodel in submodels for cause in submodel.causes}
    return offered.difference(*map(_checked, submodels))


def _checked(submodel: SubModel) -> set[str]:
    if not submodel.counts.any():  # InterVA's probabilities are its authors' opinions
        return set()
    return set(submodel.causes) - submodel.knowledge_only


def _who_codes(cause: Cause) -> tuple[str, ...]:
    return (cause.who_code,) if cause.who_code else cause.who_codes


def _list_order(named: tuple[str, Cause]) -> tuple[bool, str, str]:
    name, cause = named
    return not _who_codes(cause), min(_who_codes(cause), default=""), name


def _main_group(cause: Cause) -> str:
    """A cause that spans two groups, as a residual one can, is in neither."""
    groups = {_main_group_of_code(code) for code in _who_codes(cause)}
    return groups.pop() if len(groups) == 1 else UNGROUPED


def _main_group_of_code(code: str) -> str:
    if code.startswith("VAs-12"):
        return INJURIES
    if code.startswith(_COMMUNICABLE_CODES) and code != _BIRTH_DEFECTS:
        return COMMUNICABLE
    return NON_COMMUNICABLE


def abridged(codes: str, width: int) -> str:
    """The first ranges of ICD codes that fit so many characters. A residual cause has dozens."""
    return textwrap.shorten(codes, width, placeholder=" …", break_on_hyphens=False)
