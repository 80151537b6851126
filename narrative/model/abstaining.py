"""A death of which a model has read nothing is left undetermined."""

from dataclasses import replace

from narrative.features.encoder import Encoder
from narrative.features.inputs import Inputs
from narrative.learners.contracts import NO_INFORMATION, UNKNOWN_WORDS, Scores
from narrative.runtime.arrays import Flags

_UNKNOWN_WORDS_NOTE = (
    "The model knows none of the words that could tell the cause. "
    "Is the narrative in another language?"
)


def abstain(scores: Scores, silent: Flags, inputs: Inputs, encoder: Encoder) -> Scores:
    """The scores, with the status and the reason of each `silent` death."""
    lacks = []
    if encoder.vocabulary:
        lacks.append("the narrative is blank or says nothing about the death")
    if encoder.answers:
        lacks.append("none of the model's questions is answered")
    statuses, notes = scores.statuses.copy(), scores.notes.copy()
    statuses[silent] = NO_INFORMATION
    notes[silent] = ", and ".join(lacks).capitalize() + "."
    statuses[silent & inputs.unread] = UNKNOWN_WORDS
    notes[silent & inputs.unread] = _UNKNOWN_WORDS_NOTE
    return replace(scores, statuses=statuses, notes=notes)
