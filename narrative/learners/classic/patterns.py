"""Counting the joint answers to a few items, by cause."""

from functools import cached_property

import numpy as np

from narrative.features.inputs import Inputs
from narrative.learners.classic.base import ClassicMethod, LabelledAnswers
from narrative.runtime.arrays import Flags, Ints


class PatternMethod(ClassicMethod):
    """A method whose model is the training patterns themselves."""

    def _learn(
        self, training: LabelledAnswers, inputs: Inputs, random: np.random.Generator
    ) -> None:
        self.state |= training.to_state()
        self.state["seed"] = random.integers(2**31, size=1)
        self.state["item_count"] = np.array([training.yes.shape[1]])
        self.__dict__.pop("training", None)

    @cached_property
    def training(self) -> LabelledAnswers:
        return LabelledAnswers.from_state(self.state, int(self.state["item_count"][0]))

    def _random(self) -> np.random.Generator:
        """The same draws at every call, so that a model always gives the same result."""
        return np.random.default_rng(self.state["seed"])


class Patterns:
    """The answers of the training deaths and of some target deaths, ready to be matched."""

    def __init__(self, training: LabelledAnswers, target: Flags) -> None:
        self.targets = len(target)
        self._training_size = len(training.labels)
        self._by_item = np.concatenate([training.yes, target]).T.astype(np.float32, order="C")

    def match(self, items: Ints, groups: Ints, group_count: int) -> tuple[Ints, Ints]:
        """Counts of training deaths by pattern and group, and each target death's row of them.

        The rows are the target's patterns that occur in training, after a first row of zeros
        for those that do not.
        """
        bits = np.exp2(np.arange(len(items), dtype=np.float32))
        known, asked = np.split(
            (bits @ self._by_item[items]).astype(np.intp), [self._training_size]
        )
        in_training, in_target = np.zeros((2, 2 ** len(items)), dtype=bool)
        in_training[known] = in_target[asked] = True
        shared = np.flatnonzero(in_training & in_target)
        row_of = np.zeros(2 ** len(items), dtype=np.int32)
        row_of[shared] = np.arange(1, len(shared) + 1)
        cells = row_of[known] * group_count + groups
        counts = np.bincount(cells, minlength=(len(shared) + 1) * group_count)
        counts[:group_count] = 0
        return counts.reshape(-1, group_count), row_of[asked]
