"""What the classic methods share: yes-or-not answers, and only the causes that have deaths."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from narrative.features.inputs import Inputs
from narrative.learners.classic.settings import ClassicSettings
from narrative.learners.published import PublishedMethod, TallyingMethod
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints, group_rows, normalise
from narrative.runtime.errors import InputError, option


def endorsed(inputs: Inputs) -> Flags:
    """These methods know two answers: a missing one counts as no."""
    return inputs.items == 1


@dataclass(frozen=True)
class LabelledAnswers:
    """Labelled answers. Labels count from zero, and each has at least one death."""

    yes: Flags
    labels: Ints

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.labels)

    @cached_property
    def members(self) -> list[Ints]:
        """The rows of each cause."""
        return group_rows(self.labels)

    @cached_property
    def counts(self) -> Ints:
        """Causes by items: how many deaths have the item."""
        return np.array([self.yes[rows].sum(axis=0) for rows in self.members])

    @property
    def rates(self) -> Floats:
        return self.counts / self.sizes[:, None]

    @property
    def uniform_weights(self) -> Floats:
        """A weight for each death that makes all causes equally common and keeps the total."""
        return (self.sizes.mean() / self.sizes)[self.labels]

    def to_state(self) -> Arrays:
        """The answer patterns, sorted so that nothing remains of the order of the file."""
        patterns = np.packbits(self.yes, axis=1)
        order = np.lexsort([*patterns.T, self.labels])
        return {"patterns": patterns[order], "pattern_causes": self.labels[order]}

    @classmethod
    def from_state(cls, state: Arrays, items: int) -> "LabelledAnswers":
        yes = np.unpackbits(state["patterns"], axis=1, count=items).astype(bool)
        return cls(yes, state["pattern_causes"])


class ClassicMethod(PublishedMethod):
    """Subclasses see only the causes that had deaths; the others get probability zero."""

    @property
    def settings(self) -> ClassicSettings:
        return self.task.settings.classic

    @property
    def causes(self) -> list[str]:
        """The names of the causes that had deaths."""
        return [self.task.causes[position] for position in self.state["causes"]]

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        rows = np.flatnonzero(inputs.answered)
        causes, labels = np.unique(labels[rows], return_inverse=True)
        if len(causes) < 2:
            raise InputError(
                "This method learns from the answers of deaths from at least two causes, and the "
                f"data has such deaths for {len(causes)}. Add answers with "
                f"{option('join')} or {option('symptoms')}."
            )
        inputs = inputs.take(rows)
        self.state = {"causes": causes}
        self._learn(LabelledAnswers(endorsed(inputs), labels), inputs, np.random.default_rng(seed))

    def _shares(self, weights: Floats) -> Floats:
        """Weights of the causes that had deaths, as shares of all the task's causes."""
        spread = np.zeros((*weights.shape[:-1], len(self.task.causes)))
        spread[..., self.state["causes"]] = weights
        return normalise(spread)

    @abstractmethod
    def _learn(
        self, training: LabelledAnswers, inputs: Inputs, random: np.random.Generator
    ) -> None:
        """Add what is learned to `state`."""


class ClassicClassifier(ClassicMethod, TallyingMethod):
    def predict_proba(self, inputs: Inputs) -> Floats:
        return self._shares(self._weigh(inputs))

    @abstractmethod
    def _weigh(self, inputs: Inputs) -> Floats:
        """Deaths by causes: larger for a likelier cause, and never a whole row of zeros."""
