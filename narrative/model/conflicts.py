"""Narratives that plainly say what a deciding answer denies, such as a birth alive or dead."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from narrative.causes.cause import Cause
from narrative.causes.lists import cause_list
from narrative.runtime.arrays import Flags, Floats, Strings, strings
from narrative.text.sequences import Sequences

# How much of the narrative's probability must lie on the causes that the answer bars:
SURE = 0.8  # by itself,
WITH_A_WORD = 0.35  # or beside a word that states the opposite of the answer.

_SIGNS_OF_LIFE = ("alive", "breastfeed", "cry", "incubator", "live", "suck", "suckle")
# A stillborn baby too can be premature, malformed or starved of air.
_ALSO_IN_STILLBIRTHS = ("VAs-10.01", "VAs-10.02", "VAs-10.06")


def conflict_notes(
    by_narrative: Floats,
    tokens: Sequences,
    words: Sequence[str],
    causes: Sequence[Cause],
    barred: Flags,
    reason: str,
) -> Strings:
    """A note, or "", for each of some deaths for which one answer bars the same causes.

    Args:
        by_narrative: Deaths by `causes`, as the narrative alone has them.
        tokens, words: The narratives, and the word of each token.
        barred, reason: Which causes the answer bars, and what it says.
    """
    denied, telling = list(compress(causes, barred)), barred
    if all(cause.born == "dead" for cause in denied):
        suggested, opposite = "a stillbirth", _cues(denied)
    elif all(cause.maternal for cause in denied):
        suggested, opposite = "a maternal death", _cues([cause_list("phmrc")["Maternal"]])
        opposite.append("childbirth")
    else:
        suggested, opposite = "a live birth", list(_SIGNS_OF_LIFE)
        telling = barred & ~np.isin([cause.who_code for cause in causes], _ALSO_IN_STILLBIRTHS)
    opposite_ids = [words.index(word) for word in opposite if word in words]
    stated = tokens.count(np.isin(tokens.ids, opposite_ids)) > 0
    likely = by_narrative @ barred >= WITH_A_WORD
    notes = strings(len(tokens))
    notes[(by_narrative @ telling >= SURE) | (likely & stated)] = (
        f"Conflict: the narrative suggests {suggested}, but {reason}."
    )
    return notes


def _cues(causes: Sequence[Cause]) -> list[str]:
    return [cue for cause in causes for cue in cause.strong_cues]
