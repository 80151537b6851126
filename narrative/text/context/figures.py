"""Figures of speech: "fell ill", "burning like fire", "drowning in debt"."""

import numpy as np

from narrative.text.context.reasons import Reason, Reasons
from narrative.text.kinds import MEDICAL, Kind
from narrative.text.layout import CLAUSE, Layout
from narrative.text.places import ranges

SIMILE_WORDS = 8
METAPHOR_WORDS = 4


def set_figures_aside(layout: Layout, reasons: Reasons) -> None:
    # The English glossary marks the fixed sayings.
    reasons.give(Reason.FIGURE_OF_SPEECH, layout.places(Kind.FIGURE).at)

    # An injury or a scene that something is only like: "it hit him like a truck".
    similes = layout.places(Kind.SIMILE).at
    starts, ends = layout.around(similes, CLAUSE)
    ends = np.minimum(ends, similes + SIMILE_WORDS)
    vivid = layout.places(Kind.HARM | Kind.VEHICLE | Kind.TERRAIN).within(similes, ends)
    vivid &= ~layout.places(MEDICAL).within(similes, ends)
    similes, starts, ends = similes[vivid], starts[vivid], ends[vivid]
    reasons.give_between(Reason.FIGURE_OF_SPEECH, similes, ends)
    leading = ranges(np.maximum(starts, similes - METAPHOR_WORDS), similes)
    reasons.give(Reason.FIGURE_OF_SPEECH, leading[layout.is_a(leading, Kind.FIGURATIVE)])

    # An injury done by, or to, something that has no body: "the news struck us".
    words = layout.places(Kind.FIGURATIVE).at
    abstract = layout.near(words, Kind.ABSTRACT, METAPHOR_WORDS, METAPHOR_WORDS, CLAUSE)
    reasons.give(Reason.FIGURE_OF_SPEECH, words[abstract])
