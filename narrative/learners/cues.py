"""Words that name or suggest a cause, known before any training.

A rare cause has too few deaths to teach its own words, and a new site tells of them differently.
"""

from collections.abc import Sequence

import numpy as np

from narrative.causes.cause import Cause
from narrative.causes.matching import describe_all
from narrative.features.inputs import Inputs
from narrative.learners.base import Classifier, Task
from narrative.learners.logit import apply_logit, fit_logit
from narrative.runtime.arrays import Flags, Floats, Ints
from narrative.text.sequences import Sequences

CAUSE_PENALTY = 2.0


def cue_table(task: Task) -> Flags:
    """Words by two strengths by causes. An unlisted cause has its own name as its cue."""
    ids = {word: number for number, word in enumerate(task.words)}
    table = np.zeros((len(ids), 2, len(task.causes)), dtype=bool)
    for column, cause in enumerate(describe_all(task.causes)):
        for strength, cues in enumerate(_cues_of(cause)):
            table[[ids[cue] for cue in cues if cue in ids], strength, column] = True
    return table


def _cues_of(cause: Cause) -> tuple[Sequence[str], Sequence[str]]:
    if cause.strong_cues or cause.weak_cues:
        return cause.strong_cues, cause.weak_cues
    words = cause.name.casefold().split()
    return words if len(words) == 1 else [], words


def cue_evidence(tokens: Sequences, table: Flags) -> Floats:
    """Strengths by deaths by causes: the damped number of cues."""
    counts = tokens.bag.sums(np.sqrt(tokens.bag.repeats), table.reshape(len(table), -1))
    return np.log1p(counts).reshape(len(tokens), *table.shape[1:]).transpose(1, 0, 2)


def cue_features(tokens: Sequences, table: Flags) -> Floats:
    """The same evidence as columns, for a learner with other features. A weak cue counts half."""
    strong, weak = cue_evidence(tokens, table)
    return np.hstack([strong, weak / 2])


class Cues(Classifier):
    title = "Words that name a cause"
    reads_text = True

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        table = cue_table(self.task)
        evidence = cue_evidence(inputs.tokens, table)
        self.state = fit_logit(evidence, labels, CAUSE_PENALTY) | {"cues": table}

    def predict_proba(self, inputs: Inputs) -> Floats:
        return apply_logit(self.state, cue_evidence(inputs.tokens, self.state["cues"]))
