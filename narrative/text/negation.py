"""Which words a negation governs."""

import numpy as np

from narrative.runtime.arrays import Ints
from narrative.text.cleaning import COMMA, STOP
from narrative.text.lexicon import Lexicon

# A content word's code is positive, or UNKNOWN. The other codes say what a word does.
UNKNOWN, SKIP, BREAK, PUNCTUATION, NEGATION, ALTERNATIVE, NEGATIVE = range(0, -7, -1)
_COMMA, _FOR = -7, -8  # their neighbours decide what these do
GLUE, GLUE_MARK = -9, "<+>"  # joins the words of one gloss, which a negation takes as one
NEGATED_WORDS = 2  # "no chest pain"
_LOOKAHEAD = 16
_LONGEST_LIST = 7


def roles(lexicon: Lexicon) -> dict[str, int]:
    """The code of each word that is not a content word."""
    return (
        dict.fromkeys(lexicon.stopwords, SKIP)
        | dict.fromkeys(lexicon.breaks, BREAK)
        | dict.fromkeys(lexicon.alternatives, ALTERNATIVE)
        | dict.fromkeys(lexicon.negations, NEGATION)
        | dict.fromkeys(lexicon.negatives, NEGATIVE)
        | dict.fromkeys(lexicon.negative_links, _FOR)
        | {STOP: PUNCTUATION, COMMA: _COMMA, GLUE_MARK: GLUE}
    )


def settle(codes: Ints) -> None:
    """Make "negative for" negate what follows, and a comma in "a, b or c" carry a negation on."""
    negatives = np.flatnonzero(codes == NEGATIVE)
    codes[negatives[codes[negatives + 1] == _FOR]] = NEGATION
    commas = waiting = np.flatnonzero(codes == _COMMA)
    listing = []
    for step in range(1, _LONGEST_LIST):
        code = codes[waiting + step]
        listing.append(waiting[code == ALTERNATIVE])
        waiting = waiting[(code >= UNKNOWN) | (code == _COMMA) | (code == GLUE)]
    codes[commas] = PUNCTUATION
    codes[np.concatenate(listing)] = ALTERNATIVE
    codes[codes == _FOR] = SKIP


def governors(codes: Ints, absorbers: set[int]) -> Ints:
    """For each code, the position of the negation that governs it, or -1.

    Each narrative must end with punctuation.
    """
    governed = np.full(len(codes), -1, dtype=np.int32)
    absorbing = np.array([*absorbers], dtype=np.int64)
    for kind, direction in ((NEGATIVE, -1), (NEGATION, 1)):
        cues = np.flatnonzero(codes == kind)
        reach = np.full(len(cues), NEGATED_WORDS)
        for step in range(direction, direction * _LOOKAHEAD, direction):
            if not len(cues):
                break
            code = codes[cues + step]
            is_word = code >= UNKNOWN
            hit = is_word & (reach > 0)
            governed[cues[hit] + step] = cues[hit]
            going = hit & (code != absorbing[:, None]).all(axis=0)
            going |= (code == SKIP) | (code == ALTERNATIVE) | (code == GLUE)
            reach = np.where(code == ALTERNATIVE, NEGATED_WORDS, reach - is_word)
            reach[code == GLUE] += 1
            cues, reach = cues[going], reach[going]
    return governed
