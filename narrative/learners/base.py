"""The contract that every learner meets."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from narrative.learners.inputs import Inputs
from narrative.learners.settings import Settings
from narrative.runtime.arrays import Arrays, Floats, Ints, Strings, normalise, strings
from narrative.runtime.parallel import Compute

UNDETERMINED = "Undetermined"
CODED = "coded"


@dataclass(frozen=True)
class Task:
    """What a learner knows beside its rows. Labels are positions in `causes`."""

    causes: tuple[str, ...]
    settings: Settings
    items: tuple[str, ...] = ()  # the names of the columns of `Inputs.items`
    words: tuple[str, ...] = ()  # the word of each token ID
    inherited: tuple[str, ...] = ()  # the causes of the columns of `Inputs.inherited`
    # The rest is given only while training.
    vectors: Floats | None = None  # a starting vector for each word
    embedded: Mapping[str, Floats] = field(default_factory=dict)  # see `Transformer.prepare`
    checkpoint: Path | None = None  # where a long fit may keep its progress
    epochs: int | None = None  # how long to train, once the folds have shown it


@dataclass(frozen=True)
class Scores:
    """A verdict on each death."""

    probabilities: Floats  # deaths by causes; rows sum to one, and larger ranks first
    statuses: Strings  # CODED, or a snake_case reason for leaving the death undetermined
    notes: Strings  # the reason as a sentence, or ""
    details: Arrays = field(default_factory=dict)  # further output columns

    @classmethod
    def coded(cls, probabilities: Floats) -> "Scores":
        return cls(probabilities, strings(len(probabilities), CODED), strings(len(probabilities)))

    def take(self, rows: Ints) -> "Scores":
        details = {name: column[rows] for name, column in self.details.items()}
        return Scores(self.probabilities[rows], self.statuses[rows], self.notes[rows], details)


@dataclass(frozen=True)
class Estimate:
    """The cause fractions of one population. With `undetermined` they sum to one."""

    fractions: Floats
    undetermined: float = 0.0
    draws: Floats | None = None  # draws by causes, where the method has a posterior of its own
    left_out: int = 0  # deaths that the method cannot read, which the fractions do not cover


class Learner(ABC):
    """Fits on labelled inputs and scores others.

    All that `fit` learns goes into `state`, as plain arrays, which is all that a model folder
    stores. A loaded learner is `cls(task, state)`.
    """

    reads_text: ClassVar[bool] = False
    reads_original: ClassVar[bool] = False  # reads `Inputs.narratives`, not the tokens
    reads_answers: ClassVar[bool] = False
    needs_vectors: ClassVar[bool] = False
    # A published method is used as its authors defined it. Any other learner is calibrated on
    # out-of-fold predictions, follows `--prior`, and gets its fractions from `fractions/`.
    published: ClassVar[bool] = False
    individual: ClassVar[bool] = True  # False for a method that gives fractions only

    def __init__(self, task: Task, state: Arrays | None = None) -> None:
        self.task = task
        self.state: Arrays = state or {}
        self.curves: dict[str, list[float]] = {}  # one value per epoch, for tracking

    @property
    def uses_training_mix(self) -> bool:
        """Whether a published method's probabilities are posteriors under the training mix."""
        return False

    @property
    def on_population(self) -> bool:
        """Whether a death's result depends on the other deaths scored with it."""
        return False

    def __getstate__(self) -> dict[str, Any]:
        """A learner travels to a worker without its cached properties."""
        kind = type(self)
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(kind, name, None), cached_property)
        }

    @classmethod
    def prepare(cls, task: Task, inputs: Inputs, compute: Compute) -> Task:
        """Do once, without labels, the work on each row that every fold would repeat."""
        return task

    @abstractmethod
    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        """Learn from these rows alone. Some of the task's causes may have no row."""

    @abstractmethod
    def predict_proba(self, inputs: Inputs) -> Floats:
        """Deaths by causes; each row sums to one."""

    def score(self, inputs: Inputs) -> Scores:
        """Override this where the method leaves deaths undetermined or reports more."""
        return Scores.coded(self.predict_proba(inputs))

    def fractions(self, inputs: Inputs, scores: Scores) -> Estimate:
        """The method's own fractions, given `score(inputs)`. By default it counts first causes."""
        coded = scores.statuses == CODED
        first = scores.probabilities[coded].argmax(axis=1)
        counts = np.bincount(first, minlength=len(self.task.causes))
        shares = normalise(np.append(counts, (~coded).sum()).astype(float))
        return Estimate(shares[:-1], float(shares[-1]))
