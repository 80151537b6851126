"""Sentences that tell nothing about the death, and wording that only reveals the interview."""

import numpy as np

from narrative.runtime.arrays import Flags, Ints
from narrative.text.context.reasons import Reason, Reasons
from narrative.text.context.sentences import Sentences
from narrative.text.kinds import CIRCUMSTANTIAL, MEDICAL, Kind
from narrative.text.layout import STATEMENT, Layout
from narrative.text.places import ranges

_OTHER_OPENINGS = ("the", "we", "our", "they", "their", "i")
_PERSON = Kind.HE | Kind.SHE | Kind.DECEASED


def set_irrelevant_aside(layout: Layout, reasons: Reasons, quantities: Ints) -> None:
    """A sentence is evidence only if something clinical or circumstantial still stands in it.

    `quantities` are the positions of those that are clinical in themselves.
    """
    _set_interview_aside(layout, reasons)
    sentences = Sentences(layout)
    starts, ends = sentences.starts, sentences.ends

    strong = layout.places(MEDICAL | Kind.HARM).at
    # That a symptom was absent is a finding. That a disease or an injury was is not one by itself.
    absent = layout.negated[strong] & ~layout.is_a(strong, Kind.SYMPTOM)
    absent &= layout.is_a(strong, Kind.DIAGNOSIS | Kind.HARM)
    findings = np.concatenate([strong[~absent], quantities])
    telling = sentences.hold(findings[reasons.stands(findings)])

    # What is left of a sentence that a rule has set aside in part must be strong to count.
    given = np.maximum.reduceat(reasons.by_word, starts)
    given[sentences.hold(strong[absent]) & (given == Reason.NONE.value)] = Reason.RULED_OUT
    given[sentences.have(Kind.INTERVIEW) & (given == Reason.NONE.value)] = Reason.INTERVIEW
    untouched = given == Reason.NONE.value
    formula = sentences.have(Kind.FORMULA)
    on_topic = ~formula | sentences.have(Kind.DEATH | Kind.DECEASED)
    circumstances = sentences.hold(reasons.standing(CIRCUMSTANTIAL).at)
    circumstances |= sentences.have(Kind.SCENE)  # "could not speak" too
    circumstances &= sentences.in_narrative_with(telling) | ~_only_describes(layout, sentences)
    telling |= untouched & on_topic & circumstances
    given[untouched] = Reason.UNINFORMATIVE
    # "He died the next day" adds to a story, though it is none by itself.
    course = sentences.have(Kind.DEATH | Kind.ILL | Kind.UNIT)
    telling |= untouched & sentences.in_narrative_with(telling) & course & ~formula
    given[course & (given == Reason.FIGURE_OF_SPEECH.value)] = Reason.UNINFORMATIVE

    starts, ends, given = starts[~telling], ends[~telling], given[~telling]
    words = ranges(starts, ends)
    standing = reasons.stands(words)
    reasons.by_word[words[standing]] = np.repeat(given, ends - starts)[standing]


def _only_describes(layout: Layout, sentences: Sentences) -> Flags:
    """Whether each sentence tells of no event that befell the deceased.

    "The house is by the river" is about something else, and "he was a taxi driver" says who he was.
    A sentence with no subject, such as "found in the pond", is taken to be about the deceased.
    """
    starts = sentences.starts
    other_subject = np.any([layout.is_word(starts, word) for word in _OTHER_OPENINGS], axis=0)
    other_subject &= ~layout.is_a(starts + 1, Kind.VEHICLE)  # "the truck went into the stalls"
    other_subject &= ~sentences.in_narrative_with(sentences.have(Kind.DEATH))
    persons = layout.places(Kind.HE | Kind.SHE | Kind.OBJECT | Kind.DECEASED | Kind.KIN).at
    scenes = layout.places(Kind.SCENE).at
    of_deceased = sentences.hold(persons[~layout.is_word(persons, "us")])
    of_deceased |= sentences.hold(scenes[layout.is_word(scenes, "body")])

    says_who = layout.is_a(starts, _PERSON) & layout.is_a(starts + 1, Kind.PASSIVE)
    says_who &= layout.is_word(starts + 2, "a") | layout.is_word(starts + 2, "an")
    says_who &= ~sentences.have(Kind.JOIN | Kind.SUBORDINATE)
    of_death = sentences.have(Kind.DEATH | Kind.ILL)
    return np.asarray(((other_subject & ~of_deceased) | says_who) & ~of_death)


def _set_interview_aside(layout: Layout, reasons: Reasons) -> None:
    """ "A child fell during the interview" is no evidence, unless it speaks of the deceased."""
    starts, ends = layout.around(layout.places(Kind.INTERVIEW).at, STATEMENT)
    of_death = Kind.DEATH | MEDICAL
    apart = ~layout.places(of_death).within(starts, ends)
    apart &= ~layout.places(_PERSON).within(starts, ends)
    reasons.give_between(Reason.INTERVIEW, starts[apart], ends[apart])
