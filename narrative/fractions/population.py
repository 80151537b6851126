"""Cause fractions of a file's deaths, overall and in groups, for any model."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from narrative.ensemble.model import Model
from narrative.ensemble.part import Part
from narrative.fractions.calibration import UNKNOWN_CAUSE, calibrate
from narrative.fractions.estimate import Shift
from narrative.fractions.intervals import DRAWS, draw
from narrative.learners.base import UNDETERMINED, Estimate, Scores
from narrative.learners.inputs import Inputs
from narrative.records.records import Records
from narrative.runtime.arrays import Floats, Ints, Strings, normalise, strings

BOOTSTRAPS = 200
_FEW = 10


@dataclass
class Population:
    """Expected deaths of each cause. The last cause is Undetermined."""

    causes: list[str]
    deaths: Floats  # groups by causes
    draws: Floats  # groups by draws by causes
    statuses: Strings  # of each death
    findings: list[dict[str, Any]] = field(default_factory=list)  # how each part was estimated


def count_deaths(
    model: Model,
    records: Records,
    groups: Ints,
    strata: Ints,
    labelled: Records | None,
    seed: int,
) -> Population:
    """Groups are numbered from 0. Each lies within one stratum, whose mix is estimated apart.

    `labelled` is a random sample of the same population, with causes spelt as the model's.
    """
    local = [] if labelled is None else sorted(set(labelled.causes).difference(model.causes))
    causes, size = [*model.causes, *local, UNDETERMINED], groups.max() + 1
    shape = size, DRAWS, len(causes)
    result = Population(
        causes, np.zeros(shape[::2]), np.zeros(shape, np.float32), strings(len(records))
    )
    random = np.random.default_rng(seed)
    samples = {id(part): own for part, _, own in model.by_part(labelled)} if labelled else {}
    for part, rows, own in model.by_part(records):
        module = next(name for name, each in model.parts.items() if each is part)
        present, numbers = np.unique(groups[rows], return_inverse=True)
        job = _Job(part, own, part.encode(own), numbers, random)
        if part.stacked:
            names, estimates = job.stacked(strata[rows], samples.get(id(part)))
        else:
            names, estimates = list(part.causes), job.published()
        columns = [causes.index(cause) for cause in (*names, UNDETERMINED)]
        for group, (count, found) in zip(present, estimates, strict=True):
            assert found.draws is not None
            draws = found.draws[np.resize(random.permutation(len(found.draws)), DRAWS)]
            result.deaths[group, columns] += count * np.append(found.fractions, found.undetermined)
            rest = (1 - draws.sum(axis=1)).clip(0) * (found.undetermined > 0)
            result.draws[group][:, columns] += count * np.column_stack([draws, rest])
        result.statuses[rows] = job.statuses
        result.findings += [{"module": module} | finding for finding in job.findings]
    return result


@dataclass
class _Job:
    """The deaths that go to one sub-model."""

    part: Part
    records: Records
    inputs: Inputs
    groups: Ints
    random: np.random.Generator
    statuses: Strings = field(init=False)
    findings: list[dict[str, Any]] = field(default_factory=list)

    def _members(self) -> list[Ints]:
        order = np.argsort(self.groups, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.groups))[:-1])

    def stacked(
        self, strata: Ints, labelled: Records | None
    ) -> tuple[list[str], list[tuple[int, Estimate]]]:
        part, scores = self.part, self.part.score(self.inputs)
        self.statuses, causes = scores.statuses, list(part.causes)
        probabilities, variances = np.empty((2, *scores.probabilities.shape))
        for stratum in np.unique(strata):
            rows = np.flatnonzero(strata == stratum)
            inputs, own = self.inputs.take(rows), scores.take(rows)
            shift = Shift.measure(part, inputs, own)
            probabilities[rows] = shift.adjust(part, inputs, own)
            variances[rows] = shift.root_variances(part, own, probabilities[rows].mean(axis=0))
            self.findings.append({"stratum": int(stratum), "deaths": len(rows), "shift": shift})
        known = np.zeros(len(strata), dtype=bool)
        if labelled:
            causes += sorted(set(labelled.causes).difference(causes))
            probabilities, shrinkage, known = self._calibrated(
                scores, probabilities, variances, labelled, causes
            )
            # The sample was drawn from all strata, so it says less about any one of them.
            share = np.bincount(strata)[strata, None] / len(strata)
            variances = _widened(variances, len(causes), "edge") * (1 - share * (1 - shrinkage))
        estimates = []
        for rows in self._members():
            open_share = 1 - known[rows].mean()
            draws = draw(
                probabilities[rows], variances[rows].mean(axis=0) * open_share**2, self.random
            )
            estimates.append((len(rows), Estimate(probabilities[rows].mean(axis=0), draws=draws)))
        return causes, estimates

    def _calibrated(
        self,
        scores: Scores,
        adjusted: Floats,
        variances: Floats,
        labelled: Records,
        causes: list[str],
    ) -> tuple[Floats, Floats, Any]:
        """Each death's probabilities, the share of variance left, and which deaths are labelled."""
        part, inputs = self.part, self.part.encode(labelled)
        labels, own = (
            np.array([causes.index(cause) for cause in labelled.causes]),
            part.score(inputs),
        )
        sample = Shift.measure(part, self.inputs, scores).adjust(part, inputs, own)
        # A labelled death is known in the file by its ID and by being scored alike.
        places = {name: row for row, name in enumerate(labelled.ids)}
        twins = np.array([places.get(name, -1) for name in self.records.ids])
        alike = np.abs(own.probabilities[twins] - scores.probabilities).max(axis=1) < 1e-4
        known = (twins >= 0) & alike
        before = _widened(variances.mean(axis=0), len(causes), "edge")
        result, sample = (
            normalise(_widened(each, len(causes), constant_values=UNKNOWN_CAUSE))
            for each in (adjusted, sample)
        )
        result, after = calibrate(result, before, sample, labels)
        result[known] = np.eye(len(causes))[labels[twins[known]]]
        self.findings.append({"labelled": len(labelled), "in_file": int(known.sum())})
        return result, after / before, known

    def published(self) -> list[tuple[int, Estimate]]:
        """The method's own fractions, with its own draws or else those of a bootstrap."""
        learner: Any = next(iter(self.part.learners.values()))
        members = self._members()
        if hasattr(learner, "fractions_by"):
            estimates = learner.fractions_by(self.inputs, self.groups)
            self.statuses = learner.latest_statuses
            self.findings.append({"diagnostics": learner.diagnostics})
        else:
            scores = self.part.score(self.inputs)
            self.statuses = scores.statuses
            estimates = [self._bootstrapped(rows, scores) for rows in members]
        counts = [learner.counted(self.statuses[rows]).sum() for rows in members]
        return list(zip(counts, estimates, strict=True))

    def _bootstrapped(self, rows: Ints, scores: Scores) -> Estimate:
        learner = next(iter(self.part.learners.values()))
        samples = self.random.choice(rows, (BOOTSTRAPS, len(rows)))
        found, *draws = (
            learner.fractions(self.inputs.take(r), scores.take(r)) for r in (rows, *samples)
        )
        return Estimate(
            found.fractions, found.undetermined, np.array([own.fractions for own in draws])
        )


def _widened(values: Floats, causes: int, mode: Any = "constant", **options: Any) -> Floats:
    """Add columns for the causes that only the local sample has."""
    widths = [(0, 0)] * (values.ndim - 1) + [(0, causes - values.shape[-1])]
    return np.pad(values, widths, mode, **options)
