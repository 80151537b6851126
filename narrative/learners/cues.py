"""Words that name or suggest a cause, known before any training.

A rare cause has too few deaths to teach its own words, and a new site tells of them differently.
"""

import re
import tomllib
from importlib.resources import files

import numpy as np

from narrative.learners.base import Learner, Task
from narrative.learners.inputs import Inputs
from narrative.learners.logit import apply_logit, fit_logit
from narrative.runtime.arrays import Flags, Floats, Ints
from narrative.text.sequences import Sequences

CAUSE_PENALTY = 2.0


def cue_table(task: Task) -> Flags:
    """Words by two strengths by causes. An unlisted cause has its own name as its cue."""
    known = tomllib.loads((files("narrative.learners") / "cues.toml").read_text("utf-8"))
    ids = {word: number for number, word in enumerate(task.words)}
    table = np.zeros((len(ids), 2, len(task.causes)), dtype=bool)
    for column, cause in enumerate(task.causes):
        name = cause.casefold()
        found = [lists for pattern, lists in known.items() if re.search(pattern, name)]
        for lists in found or [["" if " " in name else name, name]]:
            for strength, cues in enumerate(lists):
                table[[ids[cue] for cue in cues.split() if cue in ids], strength, column] = True
    return table


def cue_evidence(tokens: Sequences, table: Flags) -> Floats:
    """Strengths by deaths by causes: the damped number of cues."""
    flat = table.reshape(len(table), -1)
    cues = tokens.keep((flat.sum(axis=1) > 0)[tokens.ids])
    counts = cues.counts(len(table)).sqrt() @ flat.astype(np.float32)
    return np.log1p(counts).reshape(len(tokens), *table.shape[1:]).transpose(1, 0, 2)


def cue_features(tokens: Sequences, table: Flags) -> Floats:
    """The same evidence as columns, for a learner with other features. A weak cue counts half."""
    strong, weak = cue_evidence(tokens, table)
    return np.hstack([strong, weak / 2])


class Cues(Learner):
    reads_text = True

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        table = cue_table(self.task)
        evidence = cue_evidence(inputs.tokens, table)
        self.state = fit_logit(evidence, labels, CAUSE_PENALTY) | {"cues": table}

    def predict_proba(self, inputs: Inputs) -> Floats:
        return apply_logit(self.state, cue_evidence(inputs.tokens, self.state["cues"]))
