"""Score a fitted model on a test fold, under a protocol."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from narrative.features.inputs import Inputs
from narrative.fractions.corrected import CorrectedPart
from narrative.fractions.estimators import DEFAULT, ESTIMATORS
from narrative.fractions.evidence import Evidence, stray_of
from narrative.learners.contracts import CODED, Scores
from narrative.learners.registry import is_published
from narrative.model.model import Model
from narrative.model.routing import ALL
from narrative.model.submodel import SubModel
from narrative.records.records import Records
from narrative.runtime.arrays import Flags, Floats, Ints
from narrative.validation.measures import (
    Measurement,
    RankedDeaths,
    broad_groups,
    measure_fractions,
    rank_groups,
    suffixed,
)
from narrative.validation.protocols import RESAMPLED, generator, samples
from narrative.validation.results import Result
from narrative.validation.subsets import fair_subsets


@dataclass(frozen=True)
class _TestFold:
    """One module's test deaths, and the sub-model that scores them."""

    submodel: SubModel
    protocol: str
    causes: list[str]
    groups: Ints | None  # each cause's broad group
    inputs: Inputs
    truth: Ints
    subsets: Mapping[str, Flags]

    def measure_fractions(self, rows: Ints, fractions: Floats) -> Measurement:
        return measure_fractions(self.truth[rows], len(self.causes), fractions, self.groups)


@dataclass(frozen=True)
class _ScoredFold:
    """One method's scores for a fold, from which any sample of its rows is measured."""

    fold: _TestFold
    scores: Scores  # under the training prior
    uniform: Floats  # the probabilities under the uniform prior
    evidence: Evidence | None = None  # for a sub-model without fractions of its own

    @property
    def probabilities(self) -> Floats:
        """Under the protocol's prior."""
        return self.uniform if self.fold.protocol in RESAMPLED else self.scores.probabilities

    @cached_property
    def coded(self) -> Flags:
        return self.scores.statuses == CODED

    @cached_property
    def by_cause(self) -> RankedDeaths:
        fold = self.fold
        return RankedDeaths.of(fold.truth, len(fold.causes), self.probabilities, self.uniform)

    @cached_property
    def by_group(self) -> RankedDeaths | None:
        fold = self.fold
        if fold.groups is None:
            return None
        calibrated = fold.submodel.estimator is None
        return rank_groups(fold.truth, fold.groups, self.probabilities, self.uniform, calibrated)

    def fractions(self, rows: Ints) -> Floats:
        if self.evidence:
            return CorrectedPart(rows, self.evidence.take(rows), ESTIMATORS[DEFAULT]).fractions
        submodel, inputs = self.fold.submodel, self.fold.inputs
        assert submodel.estimator is not None
        if submodel.on_population:  # the fold is then one sample, and was scored as a whole
            return submodel.estimator.fractions(inputs, self.scores).fractions
        return submodel.estimator.fractions(inputs.take(rows), self.scores.take(rows)).fractions

    def measure(self, rows: Ints) -> Measurement:
        of_fractions = self.fold.measure_fractions(rows, self.fractions(rows))
        measured = self.by_cause.measure(rows, self.coded).joined(of_fractions)
        if self.by_group:
            measured.metrics.update(suffixed(self.by_group.headline(rows), "groups"))
        for name, in_subset in self.fold.subsets.items():
            measured.metrics.update(suffixed(self._within(rows, in_subset), name))
        return measured

    def _within(self, rows: Ints, in_subset: Flags) -> dict[str, float]:
        kept = rows[in_subset[rows]]
        values = {"share": len(kept) / len(rows)}
        if len(kept):
            values |= self.by_cause.headline(kept)
            of_fractions = self.fold.measure_fractions(kept, self.fractions(kept))
            values["csmf_accuracy"] = of_fractions.metrics["csmf_accuracy"]
        return values


def _score(fold: _TestFold, method: str, learners: bool) -> Iterator[tuple[str, _ScoredFold]]:
    """The model's scores, then with `learners` each base learner's from the same fit."""
    submodel, inputs = fold.submodel, fold.inputs
    if submodel.estimator:
        scores = submodel.score(inputs)
        yield method, _ScoredFold(fold, scores, scores.probabilities)
        return
    ids = np.arange(len(inputs)).astype(str).astype(object)
    evidence, scores = Evidence.gather(submodel, inputs, ids, np.ones(len(inputs)))
    uniform = submodel.under("uniform", scores.probabilities)
    yield method, _ScoredFold(fold, scores, uniform, evidence)
    if not learners or evidence.trained is not submodel:
        return
    for name, probabilities in submodel.breakdown(inputs).members.items():
        if name == method:
            continue
        # Recalibrated by the stack, a published method is no longer what its name means.
        label = f"stacked-{name}" if is_published(name) else name
        uniform = submodel.under("uniform", probabilities)
        stray = stray_of([submodel.learners[name]])
        alone = replace(evidence, probabilities=probabilities.astype(np.float32), stray=stray)
        yield label, _ScoredFold(fold, replace(scores, probabilities=probabilities), uniform, alone)


def _measure(
    fold: _TestFold, method: str, learners: bool, populations: list[Ints]
) -> dict[str, list[Measurement]]:
    """By method, the measurement of each test population."""
    submodel = fold.submodel
    if not submodel.scores_deaths:
        return {method: [_measure_fractions_alone(fold, rows) for rows in populations]}
    if not submodel.on_population:
        return {
            name: [scored.measure(rows) for rows in populations]
            for name, scored in _score(fold, method, learners)
        }
    measurements: dict[str, list[Measurement]] = {}
    for rows in populations:
        sample = replace(fold, inputs=fold.inputs.take(rows), truth=fold.truth[rows], subsets={})
        for name, scored in _score(sample, method, learners):
            measurements.setdefault(name, []).append(scored.measure(np.arange(len(rows))))
    return measurements


def _measure_fractions_alone(fold: _TestFold, rows: Ints) -> Measurement:
    assert fold.submodel.estimator is not None
    estimate = fold.submodel.estimator.fractions(fold.inputs.take(rows))
    return fold.measure_fractions(rows, estimate.fractions)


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
    """Measure a model on the test deaths of one split: a result for each module and method.

    For a model whose cause list is not that of the labels, use `narrative.evaluate`.

    Args:
        model: Fitted on `train`.
        train: Only used to tell which test narratives also occur in training.
        test: Labelled deaths, with their causes spelt as the model's.
        protocol: Under "dirichlet" and "site-mix" the deaths are resampled to random mixes.
        draws: How many such mixes.
        seed, split: With the test causes they alone decide the draws, so that every method meets
            the same test populations. `split` also names the results.
        learners: Also measure each base learner of an ensemble.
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
        fold = _TestFold(
            submodel=submodel,
            protocol=protocol,
            causes=causes,
            groups=broad_groups(causes),
            inputs=submodel.encode(submodel.adapt(deaths)),
            truth=np.array([causes.index(cause) for cause in present])[labels],
            subsets=fair_subsets(train, deaths),
        )
        random = generator(seed, "draws", split, module)
        populations = list(samples(labels, protocol, draws, random))
        for method, measurements in _measure(fold, model.method, learners, populations).items():
            results.append(Result.of(method, module, split, len(deaths), causes, measurements))
    return results
