"""InterVA (Byass and others, 2012 and 2019): Bayes' rule, and a rule for naming causes.

    P(cause | answers) ∝ P(cause) Π over the substantive answers of P(answer | cause)

Other answers count for nothing, so for most indicators a no is the same as a blank.
"""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from narrative.features.inputs import Inputs
from narrative.learners.base import Cost
from narrative.learners.contracts import CODED, Estimate, Scores
from narrative.learners.expert.checks import INDETERMINATE, NO_POSSIBLE_CAUSE, verdicts
from narrative.learners.expert.results import interva4_columns
from narrative.learners.expert.table import ProbbaseMethod
from narrative.learners.published import TallyingMethod
from narrative.runtime.arrays import Arrays, Flags, Floats, Strings, normalise

THRESHOLD = 0.4
# Products of grades tie exactly, and often. Probabilities within this ratio count as equal.
TOLERANCE = 1e-9
_GRID = 2.0**40
_LOG_ZERO = -1e9


def posterior(table: Floats, evidence: Flags) -> Floats:
    """The first row of `table` times the flagged rows, normalised; zeros if nothing is left.

    Logarithms are rounded to a grid on which their sums are exact, so a result depends neither
    on the order in which a linear-algebra library adds nor on the other deaths.
    """
    logs = np.log(table, out=np.full(table.shape, _LOG_ZERO), where=table > 0)
    logs = np.round(logs * _GRID) / _GRID
    sums = logs[0] + evidence @ logs[1:]
    best = sums.max(axis=1, keepdims=True)
    has_possible_cause = best > _LOG_ZERO / 2
    return normalise(np.where(has_possible_cause, np.exp(_level_ties(sums) - best), 0))


def _level_ties(logs: Floats) -> Floats:
    """Make near-equal values equal, so that the earlier cause ranks first."""
    order = np.argsort(-logs, axis=1)
    ranked = np.take_along_axis(logs, order, axis=1)
    ranked[:, 1:][ranked[:, :-1] - ranked[:, 1:] < TOLERANCE] = np.inf
    np.put_along_axis(logs, order, np.minimum.accumulate(ranked, axis=1), axis=1)
    return logs


def reaches(probabilities: Floats | float, bound: Floats | float) -> Flags:
    return np.greater_equal(probabilities, bound * (1 - TOLERANCE))


def _leading(probabilities: Floats) -> Floats:
    """The three largest of each row, largest first."""
    return -np.sort(-np.pad(probabilities, ((0, 0), (0, 2))), axis=1)[:, :3]


class InterVA(TallyingMethod, ProbbaseMethod):
    cost = Cost(quick_to_fit=True)
    stored_settings: ClassVar = {"fractions": "expert.interva.fractions"}
    result_file = staticmethod(interva4_columns)
    prevalence: tuple[str, str] = ("", "")  # of malaria and of HIV, where the user sets them
    names_at_threshold = False  # whether exactly 0.4 is enough to name a cause
    runner_up_share = 0.5  # of the first cause's probability, for a second or third to be named

    @abstractmethod
    def read(self, inputs: Inputs) -> tuple[Flags, Strings, Arrays]:
        """The items that count as evidence, each death's status so far, and further outputs."""

    def weigh(self, table: Floats, evidence: Flags) -> Floats:
        return posterior(table, evidence)

    def predict_proba(self, inputs: Inputs) -> Floats:
        return self.score(inputs).probabilities

    def score(self, inputs: Inputs) -> Scores:
        evidence, statuses, details = self.read(inputs)
        table = self.state["table"][:, : len(self.task.causes)]
        probabilities = self.weigh(table, evidence)
        first = probabilities.max(axis=1)
        statuses[(statuses == CODED) & (first == 0)] = NO_POSSIBLE_CAUSE
        probabilities[statuses != CODED] = normalise(table[0])
        statuses[(statuses == CODED) & ~self._likely_enough(first)] = INDETERMINATE
        named = self.named(probabilities, statuses)
        indeterminate = (1 - np.nansum(named, axis=1)).clip(0)
        return verdicts(probabilities, statuses, {"indeterminate": indeterminate, **details})

    def _likely_enough(self, probabilities: Floats) -> Flags:
        if self.names_at_threshold:
            return reaches(probabilities, THRESHOLD)
        return ~reaches(THRESHOLD, probabilities)

    def named(self, probabilities: Floats, statuses: Strings) -> Floats:
        """The probabilities of the first, second and third cause; NaN where none is named."""
        leading = _leading(probabilities)
        close = reaches(leading, self.runner_up_share * leading[:, :1]) & (leading > 0)
        return np.where(close & (statuses == CODED)[:, None], leading, np.nan)

    def result_columns(self, scores: Scores, ranked: Sequence[Strings]) -> dict[str, Any]:
        named = self.named(scores.probabilities, scores.statuses)
        return self.result_file(scores, ranked, named, self.prevalence)

    def tally(self, inputs: Inputs, scores: Scores) -> Estimate:
        """Named causes add their probability, and the rest of each death is undetermined.

        Deaths that InterVA cannot read are left out.
        """
        scored = (scores.statuses == CODED) | (scores.statuses == INDETERMINATE)
        shares = scores.probabilities[scored]
        if self.task.settings.expert.interva.fractions == "rule":
            first, _, third = _leading(shares).T[:, :, None]
            counted = reaches(first, THRESHOLD) & reaches(shares, np.maximum(first / 2, third))
            shares = np.where(counted, shares, 0)
        deaths = scored.sum() + (scores.statuses == NO_POSSIBLE_CAUSE).sum()
        fractions = shares.sum(axis=0) / max(deaths, 1)
        return Estimate(
            fractions, max(1 - float(fractions.sum()), 0.0), left_out=len(inputs) - deaths
        )
