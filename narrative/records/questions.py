"""The questions of the instruments that are not ODK forms, and every layout's wording."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from narrative.records.forms.questionnaire import data_rows, described, questionnaire

_INSTRUMENTS = {
    "phmrc-release": ("phmrc",),
    "phmrc-narratives": ("phmrc",),
    "phmrc-indicators": ("phmrc", "phmrc_indicators"),
    "openva2012": ("openva2012",),
    "openva2016": ("openva2016",),
}
_FORM_OF_INDICATORS = {"openva2016": "who2016-v151", "openva2022": "who2022"}


class Item(NamedTuple):
    name: str
    kind: str  # yes-no, number or choice
    wording: str  # model-written


@cache
def questions(instrument: str) -> dict[str, Item]:
    """The questions of phmrc, phmrc_indicators, openva2012 or openva2016, by lower-case name."""
    return {
        row["column"].lower(): Item(row["column"], row.get("kind", ""), row.get("wording", ""))
        for row in data_rows(instrument)
    }


def wordings(layout: str, names: Iterable[str]) -> dict[str, str]:
    """The wording of those columns that the layout's instrument knows."""
    known = _wordings(layout)
    found = {}
    for name in names if known else ():
        if wording := known.get(name.lower()):
            found[name] = wording
        elif name.startswith("word_"):
            found[name] = f"The free text mentions '{name.removeprefix('word_')}'"
    return found


@cache
def _wordings(layout: str) -> dict[str, str]:
    if form := described(layout):
        return {name: question.wording for name, question in form.questions.items()}
    known = {}
    if layout in _FORM_OF_INDICATORS:
        # An indicator that ends in "o" is the WHO question of that number, unchanged.
        for name, question in questionnaire(_FORM_OF_INDICATORS[layout]).questions.items():
            known[re.sub(r"^id10(\d{3})$", r"i\1o", name)] = question.wording
    for instrument in _INSTRUMENTS.get(layout, ()):
        known |= {name: item.wording for name, item in questions(instrument).items()}
    return known
