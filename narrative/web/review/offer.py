"""The causes that a physician may choose from: the model's, any that were added, and WHO's.

No cause is offered under two names, since two coders who meant the same would seem to disagree.
Where the study has its own name for one of WHO's causes, that name stands in its place.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache

from narrative.causes.cause import Cause
from narrative.causes.lists import cause_list, read_causes
from narrative.causes.matching import describe_all
from narrative.records.records import MODULES
from narrative.web.review.schema import Study

# Each is one part of a WHO cause. PHMRC's other causes are WHO's under another name and code.
_NARROWER_THAN_WHOS = {
    "Cervical Cancer",
    "Colorectal Cancer",
    "Esophageal Cancer",
    "Leukemia/Lymphomas",
    "Lung Cancer",
    "Prostate Cancer",
    "Stomach Cancer",
}


class Source(StrEnum):
    """Why a cause is offered, in the order of the page and in the words of its headings."""

    MODEL = "The model's list"
    ADDED = "Added to this study"
    WHO = "More from WHO's list"


@dataclass(frozen=True)
class Offered:
    cause: Cause
    source: Source
    icd10: str  # as the study shows it
    synonyms: tuple[str, ...]  # for the search, as are the ranges
    ranges: tuple[str, ...]  # of ICD-10 codes, as "G00-G05"

    @property
    def residual(self) -> bool:
        """An "other and unspecified" cause, whose ranges overlap those of specific ones."""
        return self.cause.who_code.endswith((".99", "-98"))


def causes_offered(
    study: Study, added: Mapping[str, str], model_list: str = "", modules: Sequence[str] = MODULES
) -> dict[str, Offered]:
    """The causes for one death by name, in an order that says nothing of the model's view of it.

    Args:
        added: The names of the causes that were added to the study, each with its ICD-10 code.
        model_list: A key of `Study.causes`.
        modules: Those that the death may belong to. The defaults give every cause of the study.
    """
    codes = study.causes[""] | {name: code for name, code in added.items() if code}
    known = {cause.name: cause for cause in describe_all([*study.causes[""], *added])}
    sources = dict.fromkeys(added, Source.ADDED)
    sources |= dict.fromkeys(study.causes[model_list], Source.MODEL)
    causes = {known[name]: source for name, source in sources.items()}
    if study.who_list:
        lacking = _lacking_from_who(list(causes), modules)
        causes |= {_under_study_name(cause, list(known.values())): Source.WHO for cause in lacking}

    offered = []
    for cause, source in causes.items():
        icd10 = codes.get(cause.name, cause.icd10)
        same = same_in_who(cause, modules)
        kin = [other for other in _kin(cause, same) if other.name not in sources]
        synonyms = [
            name for other in (cause, *same, *kin) for name in (other.name, *other.synonyms)
        ]
        ranges = "; ".join([icd10, *(other.icd10 for other in same)]).split("; ")
        offered.append(Offered(cause, source, icd10, _distinct(synonyms), _distinct(ranges)))
    offered.sort(key=lambda entry: (list(Source).index(entry.source), entry.cause.name.casefold()))
    return {entry.cause.name: entry for entry in offered}


def same_in_who(cause: Cause, modules: Sequence[str] = MODULES) -> list[Cause]:
    """The WHO causes that this one is another name for.

    There may be one for each module: in a newborn, "Pneumonia" is WHO's "Neonatal pneumonia".
    """
    if (cause.who_code, cause.icd10) not in _whole_causes():
        return []
    who = cause_list("who")
    same = [who[cause.who_code]]
    for module in modules:
        used = [who[code] for code in cause.who_codes if who[code].used_in(module)]
        if len(used) == 1 and used[0] not in same and not same[0].used_in(module):
            same += used
    return same


def as_model_cause(name: str, model_causes: Sequence[Cause]) -> str:
    """The model's broader cause for one that it lacks, such as "Maternal" for an abortion."""
    if any(name == cause.name for cause in model_causes):
        return name
    (chosen,) = describe_all([name])
    broader = [
        cause
        for cause in model_causes
        if len(cause.who_codes) > 1 and chosen.who_code in cause.who_codes
    ]
    return min(broader, key=lambda cause: len(cause.who_codes)).name if broader else name


@cache
def _whole_causes() -> set[tuple[str, str]]:
    """The WHO and ICD-10 codes of every known cause that is the whole of one WHO cause."""
    phmrc = [cause for cause in cause_list("phmrc") if cause.name not in _NARROWER_THAN_WHOS]
    causes = (*cause_list("who"), *cause_list("interva5"), *phmrc)
    return {(cause.who_code, cause.icd10) for cause in causes if cause.who_code}


def _lacking_from_who(causes: Sequence[Cause], modules: Sequence[str]) -> list[Cause]:
    present = {same.name.casefold() for cause in causes for same in same_in_who(cause, modules)}
    present |= {cause.name.casefold() for cause in causes}
    return [
        cause
        for cause in cause_list("who")
        if any(map(cause.used_in, modules)) and cause.name.casefold() not in present
    ]


def _under_study_name(who_cause: Cause, study_causes: Sequence[Cause]) -> Cause:
    """If the model says "TB" of adults, a child's tuberculosis is exported as "TB" too."""
    names = [
        cause.name
        for cause in study_causes
        if cause.who_codes == who_cause.who_codes and who_cause in same_in_who(cause)
    ]
    return replace(who_cause, name=names[0]) if len(names) == 1 else who_cause


def _kin(cause: Cause, same: Sequence[Cause]) -> list[Cause]:
    """Known causes whose names should lead to this one: its parts, and the groups that hold it."""
    whole = {other.who_code for other in same}
    parts = [known for known in _named_causes() if known.who_code in whole]
    groups = [
        known
        for known in _named_causes()
        if not known.who_code and cause.who_code in known.who_codes
    ]
    return parts + groups


@cache
def _named_causes() -> list[Cause]:
    known = (*cause_list("phmrc"), *read_causes("common"))
    return [cause for cause in known if not cause.name.startswith("Other")]


def _distinct(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))
