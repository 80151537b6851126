"""Diagnoses that were suspected and then ruled out. The symptoms that raised them still count."""

import numpy as np

from narrative.runtime.arrays import Ints
from narrative.text.context.reasons import Reason, Reasons
from narrative.text.kinds import MEDICAL, Kind
from narrative.text.layout import CLAUSE, SENTENCE, STATEMENT, Layout
from narrative.text.places import Places, ranges

_VERDICT = Kind.RULED_OUT | Kind.NEGATIVE | Kind.NORMAL | Kind.CORRECTED


def set_ruled_out_aside(layout: Layout, reasons: Reasons) -> None:
    if not len(layout.places(_VERDICT | Kind.DOUBT | Kind.TEST)):
        return
    verdicts = layout.places(_VERDICT).at
    verdicts = verdicts[~layout.near(verdicts, Kind.NOT, 3, 0, CLAUSE)]  # "could not rule out"
    starts, ends = layout.around(verdicts, STATEMENT)
    tested = layout.places(Kind.TEST).within(starts, ends)
    outright = layout.is_a(verdicts, Kind.RULED_OUT)
    outright |= tested & layout.is_a(verdicts, Kind.NEGATIVE | Kind.NORMAL)

    # "Cancer was ruled out", "ruled out cancer", "tested negative for malaria".
    clause_starts, clause_ends = layout.around(verdicts, CLAUSE)
    confirmed = layout.affirmed(Kind.CONFIRMED | Kind.DEATH)
    named_after = layout.places(MEDICAL | Kind.HARM).within(verdicts, clause_ends)
    apart = named_after | confirmed.within(starts, verdicts)
    apart |= layout.places(Kind.DOUBT).within(starts, clause_starts)
    first = np.where(apart, clause_starts, starts)
    last = np.where(named_after & ~confirmed.within(verdicts, ends), ends, clause_ends)
    _set_aside(layout, reasons, first[outright], last[outright])

    # "They thought it was cancer, but the biopsy was negative."
    answering = outright | layout.is_a(verdicts, Kind.NEGATIVE | Kind.CORRECTED)
    answers = np.union1d(verdicts[answering], _bare_denials(layout))
    _set_suspicions_aside(layout, reasons, Places(answers, len(layout)))


def _bare_denials(layout: Layout) -> Ints:
    """The "not" of "but it was not" and "it was not that"."""
    at = layout.places(Kind.NOT).at
    after = at + 1
    for word in ("that", "so", "it"):
        after[layout.is_word(after, word)] += 1
    return at[layout.is_a(after, SENTENCE | Kind.COMMA) & layout.is_a(at - 1, Kind.STATE)]


def _set_suspicions_aside(layout: Layout, reasons: Reasons, verdicts: Places) -> None:
    doubts = layout.places(Kind.DOUBT | Kind.TEST).at
    _, sentence_ends = layout.around(doubts, SENTENCE)
    answers = verdicts.next(doubts)
    diagnoses = layout.places(Kind.DIAGNOSIS)
    # "... but it was not cancer" is a verdict too.
    denied = diagnoses.where(layout.negated[diagnoses.at])
    answers = np.minimum(answers, denied.next(diagnoses.next(doubts) + 1))
    reach = layout.places(SENTENCE).next(sentence_ends + 2)  # the next sentence may answer
    narrative_ends = layout.stream.starts[layout.stream.narrative_of(doubts) + 1]
    answered = answers < np.minimum(reach, narrative_ends)
    doubts, answers, sentence_ends = doubts[answered], answers[answered], sentence_ends[answered]

    starts, _ = layout.around(doubts, CLAUSE)
    _, ends = layout.around(doubts, STATEMENT & ~Kind.SUBORDINATE)
    answer_starts, answer_ends = layout.around(answers, STATEMENT)
    suspicion = layout.is_a(doubts, Kind.DOUBT)
    answer_starts = np.where(suspicion, layout.around(answers, CLAUSE)[0], answer_starts)
    corrected = layout.is_a(answers, Kind.CORRECTED)
    # A verdict that names a disease answers only the suspicion of that disease.
    suspected, named = diagnoses.next(starts), diagnoses.next(answer_starts)
    ids = layout.stream.ids
    same = ids.take(suspected, mode="clip") == ids.take(named, mode="clip")
    matched = corrected | (named >= answer_ends) | same
    matched &= ~layout.affirmed(Kind.CONFIRMED | Kind.DEATH).within(starts, answers)
    matched &= layout.places(MEDICAL | Kind.HARM).within(starts, np.minimum(ends, answers))
    # A test alone raises no suspicion, unless it is for something and is answered at once.
    at_once = (answers < sentence_ends) & ~corrected
    matched &= suspicion | at_once
    _set_aside(layout, reasons, starts[matched], np.minimum(ends, answers)[matched])
    closed = matched & ~corrected
    _set_aside(layout, reasons, answer_starts[closed], answers[closed] + 1)


def _set_aside(layout: Layout, reasons: Reasons, starts: Ints, ends: Ints) -> None:
    words = ranges(starts, ends)
    reasons.give(Reason.RULED_OUT, words[~layout.is_a(words, Kind.SYMPTOM)])
