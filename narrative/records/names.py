"""What a column's heading says about it."""

import re
from functools import lru_cache

ROLES = {
    "id": ("id", "newid", "instanceid", "meta_instanceid", "uuid", "sid", "deathid", "death_id",
           "record_id", "va_id", "case_id"),
    "text": ("narrative", "open_response", "narratives", "narrative_text", "open_narrative",
             "text"),
    "label": ("cause", "gs_text34", "cause_of_death", "cod", "label"),
    "sex": ("sex", "gender", "sexe", "sexo", "jinsia", "sex_of_deceased", "deceased_sex"),
    "age": ("age", "age_years", "age_in_years"),
    "months": ("age_months", "age_in_months"),
    "days": ("age_days", "age_in_days"),
    "module": ("module",),
    "site": ("site",),
    "consent": ("consent",),
    "year": ("year", "year_of_death", "date_of_death", "death_date", "dod"),
}  # fmt: skip
ROLE_NAMES = frozenset(name for names in ROLES.values() for name in names)
INSTRUMENT_ITEM = re.compile(r"(^|_)id10\d{3}|^[acg]\d_\d\d|^i\d{3}[a-o]$|^(elder|midage)$")


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(^|_)({'|'.join(words.split())})\d*(_|$)")


_PERSONAL = _any_word(
    "names? surname (first|last|full|middle|given|family|nick|user|submitter|instance)name "
    "phone telephone tel mobile (phone|sim)(number|serial) contact e_?mail address street "
    "postcode gps geopoint lat lon latitude longitude coordinates national_?id nid nin ssn "
    "passport aadhaar mrn (device|subscriber|submitter)_?id household_id dob birth_?date "
    "date_of_birth respondent informant interviewer enumerator audio photo image signature"
)
_PLACE_NAME = re.compile(
    r"(site|region|province|state|district|county|country|zone|ward|facility|hospital|village)_name"
)
_LABEL = _any_word(r"causes? u?cod icd labels? gs va\d\d gold truth target predicted prediction")
_LABEL_NAME = re.compile(r"((final|true|physician|clinical)_)?(diagnosis|dx)|class|outcome")
_BOOKKEEPING = _any_word(
    "^prob id uuid ^site module language date consent(ed)? ^split ^fold holdout random_sample "
    "interviewer enumerator respondent informant "
    "^blind$ decided reviewer reviewed reviews? coder agreed agreement adjudicated unnamed"
)
_BOOKKEEPING_NAME = re.compile(
    r"(is_)?(train|training|test|valid|validation)(_set)?"
    r"|status|notes?|comments?|remarks?|index|key|edits|complete|p_.*"
)


@lru_cache(maxsize=65_536)
def key(heading: str) -> str:
    """A heading without the differences of case, spacing and punctuation."""
    return re.sub(r"[\s_\-.:/()\[\]\ufeff\u200b]+", "_", heading.casefold()).strip("_")


def _words(heading: str) -> str:
    return key(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", heading))


def words_of(heading: str) -> list[str]:
    """The words of a heading in lower case, however they are joined."""
    return re.findall(r"[^\W_]+", _words(heading))


def is_personal(heading: str) -> bool:
    """Whether the column may name or locate a person."""
    name = _words(heading)
    return bool(_PERSONAL.search(name)) and not _PLACE_NAME.search(name)


def is_label_like(heading: str) -> bool:
    name = _words(heading)
    return bool(_LABEL.search(name) or _LABEL_NAME.fullmatch(name))


def is_bookkeeping(heading: str) -> bool:
    """Whether the column is about the label or the study, and so never a feature."""
    name = _words(heading)
    return (
        name in ROLE_NAMES
        or is_label_like(heading)
        or bool(_BOOKKEEPING.search(name) or _BOOKKEEPING_NAME.fullmatch(name))
    )
