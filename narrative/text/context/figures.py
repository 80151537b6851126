"""Figures of speech: "fell ill", "burning like fire", "drowning in debt"."""

import numpy as np

from narrative.text.context.reasons import Reason, Reasons
from narrative.text.kinds import MEDICAL, Kind
from narrative.text.layout import CLAUSE, Layout
from narrative.text.negation import GLUE_MARK
from narrative.text.places import ranges

SIMILE_WORDS = 8
METAPHOR_WORDS = 4
GLOSS_WORDS = 5  # "knocked down" is read as "hit <+> knock <+> accident"
_ILLNESS = Kind.DIAGNOSIS | Kind.SYMPTOM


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

    # An injury done by an illness: "the fever hit her", "knocked down by malaria".
    by_illness = layout.is_a(words - 1, _ILLNESS) & layout.is_a(words + 1, Kind.OBJECT)
    reasons.give(Reason.FIGURE_OF_SPEECH, words[by_illness & layout.is_a(words, Kind.VIOLENCE)])
    illnesses = layout.places(_ILLNESS).at
    illnesses = illnesses[~layout.is_a(illnesses + 1, Kind.KIN | Kind.DECEASED | Kind.VEHICLE)]
    before = illnesses - 1
    before[layout.is_word(before, "a")] -= 1
    agents = before[layout.is_word(before, "by")]
    verbs = ranges(np.maximum(layout.around(agents, CLAUSE)[0], agents - GLOSS_WORDS), agents)
    in_gloss = layout.is_word(verbs + 1, "by") | layout.is_word(verbs + 1, GLUE_MARK)
    reasons.give(Reason.FIGURE_OF_SPEECH, verbs[in_gloss & layout.is_a(verbs, Kind.HARM)])
