"""The vocabulary of findings and each layout's rules for them, from records/data/findings/."""

import csv
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from narrative.features.rules import Rule, parse
from narrative.records.forms.questionnaire import PHMRC_ODK, WHO_VERSIONS

# A later file's rule replaces an earlier one's for the same name and module; a blank removes it.
_WHO_2016 = ("who", "who2016")
MAP_FILES = {
    # A WHO version adds a file of its own name to the rules that all share, unless it is below.
    **{version: ("who", version) for version in WHO_VERSIONS},
    "who2016-v141": (*_WHO_2016, "who2016_v141"),
    "who2016-v151": (*_WHO_2016, "who2016_v15"),
    "who2016-v152": (*_WHO_2016, "who2016_v15"),
    "who2016-v153": (*_WHO_2016, "who2016_v15", "who_covid"),
    "who2022": ("who", "who2022", "who_covid"),
    "phmrc-release": ("phmrc_adult", "phmrc_release", "phmrc_child"),
    "phmrc-indicators": ("phmrc_adult", "phmrc_indicators", "phmrc_child"),
    PHMRC_ODK: ("phmrc_adult", "phmrc_release", "phmrc_child", "phmrc_odk"),
    "openva2012": ("openva2012",),
    "openva2016": ("openva2016",),
    "openva2022": ("openva2022",),
}


class Finding(NamedTuple):
    needs: Rule | None  # where this is a no, the finding is a no unless it was answered
    rule: Rule | None  # how it follows from other findings or measures
    wording: str


def map_rows(name: str) -> Iterator[dict[str, str]]:
    """The rows of one data file, without its comments."""
    text = files("narrative.records").joinpath("data", "findings", f"{name}.tsv").read_text("utf-8")
    lines = [line for line in text.splitlines() if not line.startswith("#")]
    return csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)


@cache
def vocabulary() -> Mapping[str, Finding]:
    """Every finding by name, in the file's order."""
    return {
        row["finding"]: Finding(
            needs=parse(row["needs"]) if row["needs"] else None,
            rule=parse(row["rule"]) if row["rule"] else None,
            wording=row["wording"],
        )
        for row in map_rows("vocabulary")
    }


@cache
def rules_for(layout: str, module: str) -> Mapping[str, Rule]:
    """The rules of the findings that a layout reports for a module, and of the steps to them."""
    texts = {
        row["name"]: row["rule"]
        for name in MAP_FILES[layout]
        for row in map_rows(name)
        if module[0] in row["modules"]
    }
    rules = {name: parse(text) for name, text in texts.items() if text}
    for name, finding in vocabulary().items():
        if finding.rule and all(needed in rules for needed in finding.rule.names):
            rules.setdefault(name, finding.rule)
    return rules
