"""Sentences that tell nothing about the death, and wording that only reveals the interview."""

import numpy as np

from narrative.runtime.arrays import Ints
from narrative.text.context.reasons import Reason, Reasons
from narrative.text.kinds import CIRCUMSTANTIAL, MEDICAL, Kind
from narrative.text.layout import SENTENCE, STATEMENT, Layout
from narrative.text.places import Places, ranges


def set_irrelevant_aside(layout: Layout, reasons: Reasons, quantities: Ints) -> None:
    """A sentence is evidence only if something clinical or circumstantial still stands in it.

    `quantities` are the positions of those that are clinical in themselves.
    """
    _set_interview_aside(layout, reasons)
    ends = layout.places(SENTENCE).at
    starts = np.concatenate([[0], ends + 1])[:-1]

    strong = layout.places(MEDICAL | Kind.HARM).at
    # That a symptom was absent is a finding. That a disease or an injury was is not one by itself.
    absent = layout.negated[strong] & ~layout.is_a(strong, Kind.SYMPTOM)
    absent &= layout.is_a(strong, Kind.DIAGNOSIS | Kind.HARM)
    findings = np.sort(np.concatenate([strong[~absent], quantities]))
    telling = Places(findings[reasons.stands(findings)], len(layout)).within(starts, ends)

    # What is left of a sentence that a rule has set aside in part must be strong to count.
    given = np.maximum.reduceat(reasons.by_word, starts) if len(starts) else reasons.by_word
    denial = Places(strong[absent], len(layout)).within(starts, ends)
    given[denial & (given == Reason.NONE.value)] = Reason.RULED_OUT
    about_interview = layout.places(Kind.INTERVIEW).within(starts, ends)
    given[about_interview & (given == Reason.NONE.value)] = Reason.INTERVIEW
    untouched = given == Reason.NONE.value
    formula = layout.places(Kind.FORMULA).within(starts, ends)
    on_topic = ~formula | layout.places(Kind.DEATH | Kind.DECEASED).within(starts, ends)
    circumstances = reasons.standing(CIRCUMSTANTIAL).within(starts, ends)
    circumstances |= layout.places(Kind.SCENE).within(starts, ends)  # "could not speak" too
    telling |= untouched & on_topic & circumstances
    given[untouched] = Reason.UNINFORMATIVE
    # "He died the next day" adds to a story, though it is none by itself.
    has_story = layout.in_narrative(starts, Places(starts[telling], len(layout)))
    course = layout.places(Kind.DEATH | Kind.ILL | Kind.UNIT).within(starts, ends)
    telling |= untouched & has_story & course & ~formula
    given[course & (given == Reason.FIGURE_OF_SPEECH.value)] = Reason.UNINFORMATIVE

    starts, ends, given = starts[~telling], ends[~telling], given[~telling]
    words = ranges(starts, ends)
    standing = reasons.stands(words)
    reasons.by_word[words[standing]] = np.repeat(given, ends - starts)[standing]


def _set_interview_aside(layout: Layout, reasons: Reasons) -> None:
    """ "A child fell during the interview" is no evidence, unless it speaks of the deceased."""
    starts, ends = layout.around(layout.places(Kind.INTERVIEW).at, STATEMENT)
    of_death = Kind.DECEASED | Kind.DEATH | Kind.DIAGNOSIS | Kind.SYMPTOM | Kind.CLINICAL
    apart = ~layout.places(of_death | Kind.HE | Kind.SHE).within(starts, ends)
    reasons.give_between(Reason.INTERVIEW, starts[apart], ends[apart])
