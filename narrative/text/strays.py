"""Add sentences that are not about the death to narratives, so that learners ignore such."""

import re
from collections.abc import Sequence
from importlib.resources import files

import numpy as np

from narrative.runtime.arrays import Strings

_PRONOUNS = {
    "male": {"he": "he", "his": "his", "him": "him"},
    "female": {"he": "she", "his": "her", "him": "her"},
}
_BLANK = re.compile(r"\{(.*?)\}")
_SENTENCE_START = re.compile(r"(?<=[.!?])\s+")


def stray_templates(text: str | None = None) -> list[str]:
    """The lines of a file of stray sentences; by default the model-written one for training."""
    text = text or (files("narrative.text") / "strays.txt").read_text("utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def with_strays(
    narratives: Strings,
    sexes: Strings,
    share: float,
    seed: int,
    templates: Sequence[str] | None = None,
) -> Strings:
    """The narratives, with one stray sentence between the sentences of a random `share` of them.

    Blank narratives stay blank. Fit the vocabulary first: a stray's words are no one's narrative.
    """
    templates = templates or stray_templates()
    random, changed = np.random.default_rng(seed), narratives.copy()
    for row in np.flatnonzero((random.random(len(narratives)) < share) & (narratives != "")):
        stray = _fill(templates[int(random.integers(len(templates)))], sexes[row], random)
        sentences = _SENTENCE_START.split(narratives[row].strip())
        sentences.insert(random.integers(len(sentences) + 1), stray)
        changed[row] = " ".join(sentences)
    return changed


def _fill(template: str, sex: str, random: np.random.Generator) -> str:
    pronouns = _PRONOUNS.get(sex, _PRONOUNS["male"])

    def choose(blank: re.Match[str]) -> str:
        if pronoun := pronouns.get(blank[1].lower()):
            return pronoun.capitalize() if blank[1].istitle() else pronoun
        return str(random.choice(blank[1].split("|")))

    return _BLANK.sub(choose, template)
