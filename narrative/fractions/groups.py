"""Fractions with draws for each group of the deaths that go to one sub-model."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from narrative.fractions.calibration import calibrate
from narrative.fractions.estimate import Shift
from narrative.fractions.intervals import draw
from narrative.learners.contracts import Estimate, Scores
from narrative.model.stacked import StackedSubModel
from narrative.records.records import Records
from narrative.runtime.arrays import Ints, Strings, group_rows, normalise

UNKNOWN_CAUSE = 1e-4  # each death's starting probability of a cause that only the sample has


@dataclass
class Grouped:
    causes: list[str]
    statuses: Strings
    estimates: list[Estimate] = field(default_factory=list)
    shifts: dict[int, Shift] = field(default_factory=dict)  # by stratum
    diagnostics: dict[str, Any] = field(default_factory=dict)


def stacked_groups(
    part: StackedSubModel,
    records: Records,
    groups: Ints,
    strata: Ints,
    sample: Records | None,
    random: np.random.Generator,
) -> Grouped:
    inputs = part.encode(records)
    scores = part.score(inputs)
    result = Grouped(list(part.causes), scores.statuses)
    probabilities = np.empty_like(scores.probabilities)
    variances = np.zeros((strata.max() + 1, len(part.causes)))
    for stratum in np.unique(strata).tolist():
        rows = np.flatnonzero(strata == stratum)
        own, own_scores = inputs.take(rows), scores.take(rows)
        shift = result.shifts[stratum] = Shift.measure(part, own, own_scores)
        probabilities[rows] = adjusted = shift.adjust(part, own, own_scores)
        variances[stratum] = shift.root_variances(part, own_scores, adjusted.mean(axis=0))
    known = np.zeros(len(records), dtype=bool)
    if sample:
        new = sorted(set(sample.causes).difference(part.causes))
        result.causes += new
        labels = np.array([result.causes.index(cause) for cause in sample.causes])
        own = part.encode(sample)
        own_scores = part.score(own)
        twins = _twins(records.ids, scores, sample.ids, own_scores)
        known = twins >= 0
        whole = shift if len(result.shifts) == 1 else Shift.measure(part, inputs, scores)
        of_sample = whole.adjust(part, own, own_scores)
        of_sample[twins[known]] = probabilities[known]
        probabilities, of_sample = (
            normalise(np.pad(each, ((0, 0), (0, len(new))), constant_values=UNKNOWN_CAUSE))
            for each in (probabilities, of_sample)
        )
        variances, shares = (
            np.pad(variances, ((0, 0), (0, len(new))), "mean"),
            normalise(np.bincount(strata).astype(float)),
        )
        probabilities, left = calibrate(probabilities, shares @ variances, of_sample, labels)
        probabilities[known] = np.eye(len(result.causes))[labels[twins[known]]]
        # The sample covers all strata, so it says less about any one of them.
        variances += shares[:, None] * (left - variances)
    for group in group_rows(groups):
        own_variances = variances[strata[group[0]]] * (1 - known[group].mean()) ** 2
        draws = draw(probabilities[group], own_variances, random)
        result.estimates.append(Estimate(probabilities[group].mean(axis=0), draws=draws))
    return result


def _twins(ids: Strings, scores: Scores, sample_ids: Strings, sample_scores: Scores) -> Ints:
    """Each death's row in the sample, or -1. IDs can recur, so it must be scored alike too."""
    places = {name: row for row, name in enumerate(sample_ids)}
    twins = np.array([places.get(name, -1) for name in ids])
    gaps = np.abs(sample_scores.probabilities[twins] - scores.probabilities).max(axis=1)
    return np.where(gaps < 1e-4, twins, -1)
