"""What every learner declares and does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from narrative.features.inputs import Inputs
from narrative.learners.contracts import DeathScorer, Scores
from narrative.learners.settings import Settings
from narrative.runtime.arrays import Arrays, Floats, Ints
from narrative.runtime.parallel import Compute


@dataclass(frozen=True)
class Task:
    """What a learner knows beside its rows. Labels are positions in `causes`."""

    causes: tuple[str, ...]
    settings: Settings
    items: tuple[str, ...] = ()  # the names of the columns of `Inputs.items`
    words: tuple[str, ...] = ()  # the word of each token ID
    # The rest is given only while training.
    counterparts: Floats | None = None  # the columns of `Inputs.inherited` by `causes`, in deaths
    written: int = 0  # how many rows, at the end, are model-written
    vectors: Floats | None = None  # a starting vector for each word
    embedded: Mapping[str, Floats] = field(default_factory=dict)  # see `Transformer.prepare`
    checkpoint: Path | None = None  # where a long fit may keep its progress
    epochs: int | None = None  # how long to train, once the folds have shown it


@dataclass(frozen=True)
class Cost:
    """What a method costs, so that commands can size and place their work."""

    quick_to_fit: bool = False  # hundreds of splits are affordable
    slow_per_population: bool = False  # each test population needs a run of its own
    slow_per_death: bool = False  # scoring is many times slower than reading
    uses_gpu: bool = False  # it fits faster on one


class Learner(ABC):
    """Fits on labelled inputs.

    All that scoring needs goes into `state`, as plain arrays: the constants too, so that a stored
    model does not change when they do. A loaded learner is `cls(task, state)`.
    """

    title: ClassVar[str]  # its name on a page, for a reader who is no statistician
    reads_text: ClassVar[bool] = False
    reads_original: ClassVar[bool] = False  # reads `Inputs.narratives`, not the tokens
    reads_answers: ClassVar[bool] = False
    learns_from_corpus: ClassVar[bool] = False  # it also fits on the model-written narratives
    needs_vectors: ClassVar[bool] = False
    cost: ClassVar[Cost] = Cost()
    # The settings that scoring reads: the name under which a model folder keeps each, which never
    # changes, and its place in `Settings`, which may.
    stored_settings: ClassVar[Mapping[str, str]] = {}

    def __init__(self, task: Task, state: Arrays | None = None) -> None:
        self.task = task
        self.state: Arrays = state or {}
        self.curves: dict[str, list[float]] = {}  # one value per epoch, for tracking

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


class Classifier(Learner, DeathScorer):
    """A learner that gives each death's probabilities, and so can join the ensemble."""

    @abstractmethod
    def predict_proba(self, inputs: Inputs) -> Floats:
        """Deaths by causes; each row sums to one."""

    def near(self, death: Inputs) -> Callable[[Inputs], Floats]:
        """`predict_proba` for shortenings of one death's narrative. A slow learner may estimate."""
        return self.predict_proba

    def score(self, inputs: Inputs) -> Scores:
        """Override this where the method leaves deaths undetermined or reports more."""
        return Scores.coded(self.predict_proba(inputs))
