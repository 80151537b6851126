"""King and Lu's (2008) direct estimate of cause fractions, which assigns no cause to any death.

For the joint answers S to a subset of the items,

    P(S) = Σ over causes of P(S | cause) P(cause)

P(S) is counted in the population and P(S | cause) in the training deaths. The fractions P(cause)
are found by constrained least squares, and averaged over many random subsets.
"""

from typing import ClassVar

import numpy as np

from narrative.features.inputs import Inputs
from narrative.learners.base import Cost
from narrative.learners.classic.base import LabelledAnswers, endorsed
from narrative.learners.classic.patterns import PatternMethod, Patterns
from narrative.learners.classic.settings import KingLuSettings
from narrative.learners.contracts import (
    CODED,
    NO_INFORMATION,
    DeathScorer,
    Estimate,
    GroupEstimates,
    Scores,
)
from narrative.learners.published import bootstrapped
from narrative.runtime.arrays import Flags, Floats, Ints, normalise
from narrative.runtime.errors import InputError

_MOST_SHORTFALLS = 9  # subsets in a row with too few patterns, after which they shrink


class KingLu(PatternMethod):
    title = "King-Lu"
    cost = Cost(slow_per_population=True)
    stored_settings: ClassVar = {
        "subset_size": "classic.king_lu.subset_size",
        "subsets": "classic.king_lu.subsets",
    }

    @property
    def on_population(self) -> bool:
        return True

    def fractions(self, inputs: Inputs, scores: Scores | None = None) -> Estimate:
        target = endorsed(inputs)[inputs.answered]
        estimate = king_lu(self.training, target, self.settings.king_lu, self._random())
        return Estimate(self._shares(estimate))

    def fractions_by(
        self, inputs: Inputs, groups: Ints, scorer: DeathScorer, random: np.random.Generator
    ) -> GroupEstimates:
        estimates = bootstrapped(lambda rows: self.fractions(inputs.take(rows)), groups, random)
        statuses = np.where(inputs.answered, CODED, NO_INFORMATION).astype(object)
        return GroupEstimates(estimates, statuses)


def king_lu(
    training: LabelledAnswers, target: Flags, settings: KingLuSettings, random: np.random.Generator
) -> Floats:
    """The mean, over random subsets of items, of the mix that best gives the target's patterns."""
    causes = len(training.sizes)
    in_training = training.counts.sum(axis=0)
    varies = (in_training > 0) & (in_training < len(training.labels))
    prevalence = (in_training + target.sum(axis=0)) / (len(training.labels) + len(target))
    chances = normalise(np.where(varies, prevalence * (1 - prevalence), 0))
    patterns = Patterns(training, target)
    size = min(settings.subset_size, int(varies.sum()))
    mixes: list[Floats] = []
    shortfalls = 0
    while len(mixes) < settings.subsets:
        if min(2**size, len(target)) < causes:
            raise InputError(
                f"King-Lu needs as many answer patterns as there are causes ({causes}) to occur "
                f"both in training and in these {len(target)} deaths, and found fewer. Give it a "
                "larger population, or use a method that codes single deaths, such as ssp."
            )
        items = random.choice(len(chances), size, replace=False, p=chances)
        counts, rows = patterns.match(items, training.labels, causes)
        if len(counts) > causes:
            observed = np.bincount(rows)[1:] / len(target)
            mixes.append(best_mix(counts[1:] / training.sizes, observed))
            shortfalls = 0
        else:
            shortfalls += 1
        if shortfalls == _MOST_SHORTFALLS:
            size, shortfalls = size - 1, 0
    return np.mean(mixes, axis=0)


def best_mix(by_cause: Floats, observed: Floats) -> Floats:
    """The non-negative fractions, summing to one, with the least squared error.

    As they sum to one, the error is `(by_cause - observed) @ fractions`. That is linear in their
    scale, so a soft constraint on the sum finds the exact direction.
    """
    from scipy.optimize import nnls

    system = np.vstack([by_cause - observed[:, None], np.ones(by_cause.shape[1])])
    wanted = np.append(np.zeros(len(observed)), 1)
    return normalise(nnls(system, wanted, maxiter=100 * by_cause.shape[1])[0])
