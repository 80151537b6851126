"""The allow-list of each instrument: its questions, their kinds, and model-written wording."""

import csv
import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Question(NamedTuple):
    name: str
    kind: str  # yes-no, number, choice or several
    wording: str


@cache
def questions(instrument: str) -> dict[str, Question]:
    """The questions of phmrc, who or openva2012, by lower-case name."""
    text = files(__package__).joinpath("data", f"{instrument}.tsv").read_text("utf-8")
    rows = list(csv.reader(text.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
    return {row[0].lower(): Question(*row) for row in rows}


def wordings(layout: str, names: Iterable[str]) -> dict[str, str]:
    """The wording of those columns that the layout's instrument knows."""
    if layout.startswith("phmrc"):
        instruments = ["phmrc", "phmrc_indicators"] if layout == "phmrc-indicators" else ["phmrc"]
    elif layout.startswith("who"):
        instruments = ["who"]
    elif layout.startswith("openva"):
        instruments = ["openva2012"] if layout == "openva2012" else ["who", "openva2016"]
    else:
        return {}
    known = {name: entry for each in instruments for name, entry in questions(each).items()}
    found = {}
    for name in names:
        # An openVA indicator that ends in "o" is the WHO question of that number, unchanged.
        entry = known.get(name.lower()) or known.get(re.sub(r"^i(\d{3})o$", r"id10\1", name))
        if entry and entry.wording:
            found[name] = entry.wording
        elif name.startswith("word_"):
            found[name] = f"The free text mentions '{name.removeprefix('word_')}'"
    return found
