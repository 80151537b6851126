"""A user's own cause, matched to a known one by its whole name, a synonym or a code."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from narrative.causes.cause import Cause, pooled
from narrative.causes.lists import LISTS, CauseList, cause_list, read_causes
from narrative.causes.maps import covering

_WHO_CODE = r"(?:VAs?[- ]?)?(?P<chapter>\d\d?)\.(?P<number>\d\d)|VAs?[- ]?98"
_ICD10 = r"[A-Z]\d\d(?:\.?\d\d?)?"
_ICD11 = r"[1-9A-Z][A-Z]\d[0-9A-Z](?:\.[0-9A-Z]{1,2})?"
# A code beside the name, as in "01.05 Malaria" and "Malaria (B54)".
_CODE = rf"(?:VAs?[- ]?)?\d\d?(?:\.\d\d)?|{_ICD10}|{_ICD11}"
_CODE_BESIDE = rf"^(?:{_CODE})[\s:.-]+(?=[A-Z])|\s*\((?:{_CODE})\)$"


def describe(name: str) -> Cause:
    """What is known of the cause that a user calls `name`, under that name.

    Case, spacing and punctuation do not matter, but the whole name must match: "Heat stroke" is
    no stroke. An unknown name gives a plain `Cause(name)`.
    """
    text = name.strip()
    without_code = re.sub(_CODE_BESIDE, "", text, flags=re.IGNORECASE)
    known = _by_code(text) or _by_name().get(_key(text)) or _by_name().get(_key(without_code))
    if known is None:
        return Cause(name)
    return replace(known, name=name, modules=())  # the user's deaths say where it is used


def describe_all(names: Iterable[str]) -> tuple[Cause, ...]:
    """Describe the causes of one list, with the groups of the built-in list most like it.

    "Malaria" is in every built-in list, and only its neighbours tell which is meant.
    """
    names = list(names)
    keys = {_key(name) for name in names}
    nearest = max(map(cause_list, LISTS), key=lambda known: len(keys & set(map(_key, known.names))))
    if not keys & set(map(_key, nearest.names)):
        nearest = cause_list("who")
    listed = {_key(cause.name): cause for cause in nearest}
    causes = []
    for name in names:
        if _key(name) in listed:
            causes.append(replace(listed[_key(name)], name=name, modules=()))
        else:
            causes.append(_grouped_as(nearest, describe(name)))
    return tuple(causes)


def find_cause(name: str, causes: Iterable[Cause]) -> str | None:
    """The name of the one cause among these that a user means by a name, synonym or WHO code."""
    causes, code = list(causes), describe(name).who_code
    named = [cause.name for cause in causes if _key(cause.name) == _key(name)]
    coded = [cause.name for cause in causes if code and cause.who_code == code]
    if named:
        return named[0]
    return coded[0] if len(coded) == 1 else None


def cause_holding(name: str, causes: Sequence[Cause]) -> str | None:
    """As `find_cause`, or else the one cause that covers it, as "Maternal" covers an abortion."""
    if found := find_cause(name, causes):
        return found
    code = describe(name).who_code
    holders = covering(code, causes) if code else []
    return holders[0].name if len(holders) == 1 else None


def is_detail(cause: Cause) -> bool:
    """Whether it is known to be just one kind of a WHO cause, as cholera is of diarrhoea."""
    return (cause.who_code, cause.icd10) in _details()


@cache
def _details() -> set[tuple[str, str]]:
    details = [cause for cause in read_causes("common") if len(cause.who_codes) == 1]
    for module in ("adult", "child"):
        listed = cause_list("phmrc").of_module(module).causes
        details += [cause for cause in listed if len(covering(cause.who_code, listed)) > 1]
    # Dysentery has the code of PHMRC's one cause for all diarrhoea.
    whole = {(cause.who_code, cause.icd10) for cause in cause_list("phmrc") if cause not in details}
    return {(cause.who_code, cause.icd10) for cause in details} - whole


def _grouped_as(known: CauseList, cause: Cause) -> Cause:
    """The cause in the group that the known list has for it, or in none if it spans several."""
    counterparts = [match for code in cause.who_codes for match in covering(code, known.causes)]
    return replace(cause, group=pooled("", counterparts).group if counterparts else "")


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold().replace("&", "and"))


@cache
def _by_name() -> dict[str, Cause]:
    causes = [cause for name in LISTS for cause in cause_list(name)] + list(read_causes("common"))
    index: dict[str, Cause] = {}
    for cause in causes:
        index.setdefault(_key(cause.name), cause)
    for cause in causes:
        for synonym in cause.synonyms:
            index.setdefault(_key(synonym), cause)
    return index


def _by_code(text: str) -> Cause | None:
    if match := re.fullmatch(_WHO_CODE, text, re.IGNORECASE):
        code = f"VAs-{match['chapter']:0>2}.{match['number']}" if match["number"] else "VAs-98"
        return next((cause for cause in cause_list("who") if cause.who_code == code), None)
    code = text.upper()
    if re.fullmatch(_ICD10, code):
        code = f"{code[:3]}.{code[3:].lstrip('.')}".rstrip(".")
        holder = _holder(code, "icd10")
        return replace(holder, icd10=code) if holder else None
    if re.fullmatch(_ICD11, code):
        holder = _holder(code, "icd11")
        return replace(holder, icd11=code) if holder else None
    return None


def _holder(code: str, revision: str) -> Cause | None:
    """The WHO cause whose ranges hold an ICD code. "Other and unspecified" yields to the rest."""
    holders = [cause for cause in cause_list("who") if _within(code, getattr(cause, revision))]
    specific = [cause for cause in holders if not cause.who_code.endswith((".99", "-98"))]
    return pooled(code, specific or holders) if holders else None


def _within(code: str, ranges: str) -> bool:
    for span in ranges.split("; "):
        first, _, last = span.partition("-")
        last = last or first
        if first <= code and code[: len(last)] <= last:
            return True
    return False
