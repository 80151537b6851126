"""Score a fitted model on a test fold, under a protocol."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from narrative.features.inputs import Inputs
from narrative.fractions.corrected import CorrectedPart
from narrative.fractions.estimators import DEFAULT, ESTIMATORS
from narrative.fractions.evidence import Evidence, stray_of
from narrative.learners.contracts import CODED, Estimate, Scores
from narrative.learners.registry import is_published
from narrative.model.model import Model
from narrative.model.routing import ALL
from narrative.model.submodel import SubModel
from narrative.records.records import Records
from narrative.runtime.arrays import Flags, Floats, Ints
from narrative.validation import metrics
from narrative.validation.measures import (
    Judged,
    broad_groups,
    determined_fractions,
    fraction_metrics,
    judge_groups,
)
from narrative.validation.protocols import RESAMPLED, generator, samples
from narrative.validation.results import Result, stacked
from narrative.validation.subsets import fair_subsets


class _Draw(NamedTuple):
    metrics: dict[str, float]
    by_cause: dict[str, Floats]
    tallies: dict[str, Any]


@dataclass(frozen=True)
class _Fold:
    """One module's test deaths, and the sub-model that scores them."""

    submodel: SubModel
    protocol: str
    causes: list[str]
    groups: Ints | None
    inputs: Inputs
    truth: Ints
    subsets: Mapping[str, Flags]


@dataclass(frozen=True)
class _Scored:
    """One method's scores for a fold, from which any sample of its rows is measured."""

    fold: _Fold
    scores: Scores  # under the training prior
    even: Floats  # under the uniform prior
    evidence: Evidence | None = None  # for a sub-model without fractions of its own

    @property
    def shown(self) -> Floats:
        return self.even if self.fold.protocol in RESAMPLED else self.scores.probabilities

    @cached_property
    def coded(self) -> Flags:
        return self.scores.statuses == CODED

    @cached_property
    def causes(self) -> Judged:
        return Judged.of(self.fold.truth, len(self.fold.causes), self.shown, self.even)

    @cached_property
    def groups(self) -> Judged | None:
        fold = self.fold
        if fold.groups is None:
            return None
        return judge_groups(
            fold.truth, fold.groups, self.shown, self.even, fold.submodel.estimator is None
        )

    def fractions(self, rows: Ints) -> Estimate:
        if self.evidence:
            part = CorrectedPart(rows, self.evidence.take(rows), ESTIMATORS[DEFAULT])
            return Estimate(part.fractions)
        submodel, inputs = self.fold.submodel, self.fold.inputs
        assert submodel.estimator is not None
        if submodel.on_population:  # the fold is then one sample, and was scored as a whole
            return submodel.estimator.fractions(inputs, self.scores)
        return submodel.estimator.fractions(inputs.take(rows), self.scores.take(rows))

    def measure(self, rows: Ints) -> _Draw:
        values, by_cause, _ = _fraction_draw(self.fold, rows, self.fractions(rows))
        values = self.causes.headline(rows) | values | self.causes.partial_concordance(rows)
        values["undetermined"] = float(1 - self.coded[rows].mean())
        values |= _suffixed(self.causes.headline(rows, self.coded), "strict")
        if self.groups:
            values |= _suffixed(self.groups.headline(rows), "groups")
        for name, flags in self.fold.subsets.items():
            values |= _suffixed(self._within(rows, flags), name)
        tallies = self.causes.tallies(rows, self.coded)
        return _Draw(values, by_cause | self.causes.by_cause(rows), tallies)

    def _within(self, rows: Ints, flags: Flags) -> dict[str, float]:
        kept = rows[flags[rows]]
        values = {"share": len(kept) / len(rows)}
        if len(kept):
            values |= self.causes.headline(kept)
            of_fractions = _fraction_draw(self.fold, kept, self.fractions(kept)).metrics
            values["csmf_accuracy"] = of_fractions["csmf_accuracy"]
        return values


def _fraction_draw(fold: _Fold, rows: Ints, found: Estimate) -> _Draw:
    size = len(fold.causes)
    true = metrics.csmf(fold.truth[rows], size)
    estimated = determined_fractions(found.fractions, size)
    values = fraction_metrics(true, estimated)
    if fold.groups is not None:
        pooled = (np.bincount(fold.groups, shares).astype(float) for shares in (true, estimated))
        values["csmf_accuracy_groups"] = float(metrics.csmf_accuracy(*pooled))
    return _Draw(values, {"true": true, "estimated": estimated}, {})


def _suffixed(values: dict[str, float], suffix: str) -> dict[str, float]:
    return {f"{name}_{suffix}": value for name, value in values.items()}


def _score(fold: _Fold, method: str, learners: bool) -> Iterator[tuple[str, _Scored]]:
    """The model's scores, then each base learner's from the same fit."""
    submodel, inputs = fold.submodel, fold.inputs
    if submodel.estimator:
        scores = submodel.score(inputs)
        yield method, _Scored(fold, scores, scores.probabilities)
        return
    ids = np.arange(len(inputs)).astype(str).astype(object)
    evidence, scores = Evidence.gather(submodel, inputs, ids, np.ones(len(inputs)))
    yield method, _Scored(fold, scores, submodel.under("uniform", scores.probabilities), evidence)
    members = (
        submodel.breakdown(inputs).members if learners and evidence.trained is submodel else {}
    )
    for name, probabilities in members.items():
        if name != method:
            # Recalibrated by the stack, a published method is no longer what its name means.
            label = f"stacked-{name}" if is_published(name) else name
            even = submodel.under("uniform", probabilities)
            stray = stray_of([submodel.learners[name]])
            alone = replace(evidence, probabilities=probabilities.astype(np.float32), stray=stray)
            yield label, _Scored(fold, replace(scores, probabilities=probabilities), even, alone)


def _measure_fractions(fold: _Fold, rows: Ints) -> _Draw:
    """For a method that gives no cause for a death."""
    assert fold.submodel.estimator is not None
    return _fraction_draw(fold, rows, fold.submodel.estimator.fractions(fold.inputs.take(rows)))


def _measure(fold: _Fold, method: str, learners: bool, drawn: list[Ints]) -> dict[str, list[_Draw]]:
    if not fold.submodel.scores_deaths:
        return {method: [_measure_fractions(fold, rows) for rows in drawn]}
    if not fold.submodel.on_population:
        every = _score(fold, method, learners)
        return {name: [scored.measure(rows) for rows in drawn] for name, scored in every}
    found: dict[str, list[_Draw]] = {}
    for rows in drawn:
        sample = replace(fold, inputs=fold.inputs.take(rows), truth=fold.truth[rows], subsets={})
        for name, scored in _score(sample, method, learners):
            found.setdefault(name, []).append(scored.measure(np.arange(len(rows))))
    return found


def evaluate(
    model: Model,
    train: Records,
    test: Records,
    protocol: str = "dirichlet",
    draws: int = 100,
    seed: int = 0,
    split: str = "1",
    learners: bool = True,
) -> list[Result]:
    """A result for each module, for the model and (with `learners`) each of its base learners.

    The draws depend on the seed, the split's name and the test causes alone, so that every
    method meets the same test populations.
    """
    if ALL not in model.submodels:  # a module absent from training has no sub-model to measure
        test = test.take(np.isin(test.modules, ["", *model.submodels]))
    routes = model.route(test).modules
    results = []
    for module, submodel in model.submodels.items():
        deaths = test.take(routes == module)
        if not len(deaths):
            continue
        present, labels = np.unique(deaths.causes, return_inverse=True)
        causes = list(dict.fromkeys([*submodel.causes, *present]))
        truth = np.array([causes.index(cause) for cause in present])[labels]
        fold = _Fold(
            submodel,
            protocol,
            causes,
            broad_groups(causes),
            submodel.encode(submodel.adapt(deaths)),
            truth,
            fair_subsets(train, deaths),
        )
        drawn = list(samples(labels, protocol, draws, generator(seed, "draws", split, module)))
        for method, found in _measure(fold, model.method, learners, drawn).items():
            values, by_cause, tallies = map(stacked, zip(*found, strict=True))
            totals = {name: counts.sum(axis=0) for name, counts in tallies.items()}
            results.append(
                Result(method, module, split, len(deaths), causes, values, by_cause, totals)
            )
    return results
