"""What a population asks of the deaths of one sub-model, whatever its method."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from narrative.runtime.arrays import Flags, Floats, Ints


class GroupCount(NamedTuple):
    """One group's deaths in one sub-model."""

    deaths: Floats  # of each cause
    draws: Floats  # draws by causes
    possible: Flags
    read: float
    undetermined: float = 0.0
    undetermined_draws: Floats | float = 0.0


@dataclass
class Counts:
    groups: Iterable[GroupCount]  # may be made one at a time, since draws take much memory
    diagnostics: dict[str, float] = field(default_factory=dict)


class Part(ABC):
    """The deaths that went to one sub-model."""

    rows: Ints  # among the population's deaths
    weights: Floats  # below one where a death is shared with another part
    causes: tuple[str, ...]

    @abstractmethod
    def count(self, groups: Ints, random: np.random.Generator) -> Counts:
        """Groups are numbered from 0, and none is empty.

        The model's error is the first thing drawn, so it is the same however deaths are grouped.
        """

    @abstractmethod
    def probabilities(self) -> Floats:
        """Deaths by `causes`, in the light of the population. All zero where nothing is known."""
