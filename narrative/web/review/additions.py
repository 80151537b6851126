"""Causes that the coordinator adds, at the start of a study or later. Every death offers them."""

import re
from collections.abc import Iterable
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from narrative.causes.matching import describe_all
from narrative.learners.contracts import UNDETERMINED
from narrative.records.reader import read_table
from narrative.records.records import MODULES
from narrative.records.values import tidy
from narrative.runtime.errors import InputError
from narrative.web.review.offer import causes_offered, same_in_who
from narrative.web.review.schema import AddedCause, Study
from narrative.web.review.store import Store

LONGEST_CAUSE = 100
_ICD10_RANGE = r"[A-Z]\d\d(\.?\d\d?)?(-[A-Z]\d\d(\.?\d\d?)?)?"


class BadCause(InputError):
    """A cause that cannot be added, as opposed to a database that cannot be used."""


def added_causes(session: Session) -> dict[str, str]:
    """Their names, each with the ICD-10 code that the coordinator gave, if any."""
    query = select(AddedCause).order_by(AddedCause.added_at, AddedCause.name)
    return {cause.name: cause.icd10 for cause in session.scalars(query)}


def read_additions(table_file: Path, model_causes: Iterable[str]) -> list[AddedCause]:
    """The causes in a table of `cause` and `icd10`. One of the model's keeps the model's name."""
    table = read_table(table_file, expected=["cause", "icd10"])
    if "cause" not in table:
        raise InputError(
            f"{table_file} has no column `cause`. Give it `cause` and `icd10` columns."
        )
    codes: dict[str, str] = {}
    for row in table[table["cause"] != ""].to_dict("records"):
        name = _name_in_study(tidy(row["cause"]), [UNDETERMINED, *model_causes, *codes])
        codes[name] = row.get("icd10", "")
    codes.pop(UNDETERMINED, None)
    return [AddedCause(name=name, icd10=code) for name, code in codes.items()]


def add_cause(store: Store, name: str, icd10: str = "") -> str:
    """Offer a cause for every death from now on, and give the name under which it appears.

    A cause that some ages already offer keeps the name that it has there.
    """
    name, icd10 = tidy(name), _checked_codes(icd10)
    if not (0 < len(name) <= LONGEST_CAUSE and name.isprintable()):
        raise BadCause(f"Nothing was added. A cause's name has 1 to {LONGEST_CAUSE} characters.")
    study = store.study
    with store.writing() as session:
        added = added_causes(session)
        name = _name_in_study(name, [UNDETERMINED, *causes_offered(study, added)])
        if name == UNDETERMINED or _offered_at_every_age(name, study, added):
            raise BadCause(f"Nothing was added: every death already offers this, as '{name}'.")
        session.add(AddedCause(name=name, icd10=icd10))
    return name


def _checked_codes(icd10: str) -> str:
    ranges = re.findall(r"[^\s,;]+", icd10.upper())
    if not all(re.fullmatch(_ICD10_RANGE, span) for span in ranges):
        raise BadCause("Nothing was added. Write ICD-10 codes as M10, A01.0 or B15-B19, or none.")
    return "; ".join(ranges)


def _name_in_study(name: str, names: list[str]) -> str:
    """The one among `names` that is the same cause, by spelling or as a synonym; else `name`."""
    for known in names:
        if known.casefold() == name.casefold():
            return known
    *causes, new = describe_all([*names, name])
    for cause in causes:
        same_codes = (cause.who_codes, cause.icd10) == (new.who_codes, new.icd10)
        same_whole = cause.who_code == new.who_code and same_in_who(cause) and same_in_who(new)
        if new.who_codes and (same_codes or same_whole):
            return cause.name
    return name


def _offered_at_every_age(name: str, study: Study, added: dict[str, str]) -> bool:
    return all(
        name in causes_offered(study, added, module if module in study.causes else "", [module])
        for module in MODULES
    )
