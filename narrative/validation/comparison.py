"""Measure models that exist already on labelled deaths, whatever their cause lists.

A model is measured as it is used: on the causes that `predict` gives, and on the fractions that
`csmf` gives for each module.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from narrative.causes.cause import Cause
from narrative.fractions.population import read_population
from narrative.learners.contracts import CODED
from narrative.model.model import Model
from narrative.model.routing import ALL, INFANTS
from narrative.records.records import MODULES, Records
from narrative.runtime.arrays import Flags, Floats, Ints, Strings
from narrative.runtime.errors import InputError, listing
from narrative.validation.classes import OUTSIDE, CauseClasses, list_of_labels
from narrative.validation.measures import (
    Measurement,
    RankedDeaths,
    Ranking,
    broad_groups,
    measure_fractions,
    pool_columns,
    rank_groups,
    suffixed,
)
from narrative.validation.protocols import generator
from narrative.validation.results import Result, stacked
from narrative.validation.subsets import without_certificates

RESAMPLES = 500  # of the deaths, for the intervals
AGELESS = "ageless"  # stands for the module of deaths with neither a module nor an age


@dataclass(frozen=True)
class ModelAnswers:
    """What one model says of the deaths of one module."""

    causes: tuple[Cause, ...]  # of the sub-models that took these deaths
    fractions: Floats
    probabilities: Floats | None  # deaths by causes; None for a method that gives fractions only
    coded: Flags


@dataclass(frozen=True)
class ModelComparison:
    results: list[Result]
    classes: dict[str, CauseClasses]  # by module
    refusals: dict[str, str]  # why each of the other models could not be measured


def compare(models: Mapping[str, Model], deaths: Records, seed: int = 0) -> ModelComparison:
    """Measure each model that can read the deaths, all in the same classes of causes."""
    rows_of = _rows_by_module(deaths)
    answers, refusals = {}, {}
    for name, model in models.items():
        try:
            answers[name] = _ask(model, deaths, rows_of)
        except InputError as error:
            refusals[name] = str(error)
    if not answers:
        raise InputError(" ".join(f"{name}: {reason}" for name, reason in refusals.items()))

    source, results, classes_of = list_of_labels(set(deaths.causes)), [], {}
    for module, rows in rows_of.items():
        causes = {name: by_module[module].causes for name, by_module in answers.items()}
        classes = classes_of[module] = CauseClasses.between(
            deaths.causes[rows].tolist(), source, causes, module if module in MODULES else ""
        )
        test = _ModuleTest(module, classes, deaths.take(rows), seed)
        results += [test.measure(name, by_module[module]) for name, by_module in answers.items()]
    return ModelComparison(results, classes_of, refusals)


def _rows_by_module(deaths: Records) -> dict[str, Ints]:
    modules: Strings = deaths.known_modules()
    modules[(modules == "") & deaths.infants] = INFANTS
    modules[modules == ""] = AGELESS if any(modules) else ALL
    names = [name for name in (*MODULES, INFANTS, AGELESS, ALL) if name in modules]
    return {name: np.flatnonzero(modules == name) for name in names}


def _ask(model: Model, deaths: Records, rows_of: Mapping[str, Ints]) -> dict[str, ModelAnswers]:
    """The model's answers by module. It raises `InputError` if it cannot read the deaths."""
    groups = np.zeros(len(deaths), dtype=np.int64)
    for number, rows in enumerate(rows_of.values()):
        groups[rows] = number
    population = read_population(model, [deaths])
    tally = population.tally(groups)
    if not tally.read.any():
        statuses = listing(sorted(set(population.statuses)))
        raise InputError(
            f"It can code none of these deaths ({statuses}). Run `narrative check` with this "
            "model to see why."
        )
    probabilities = model.score(deaths).probabilities if model.scores_deaths else None
    routes, answers = model.route(deaths), {}
    for number, (module, rows) in enumerate(rows_of.items()):
        used = set(routes.modules[rows])
        if np.isin(routes.shared, rows).any():
            used |= {"neonate", "child"}
        causes = {
            cause.name: cause
            for name, submodel in model.submodels.items()
            if name in used
            for cause in submodel.cause_facts
        }
        columns = np.array([model.causes.index(name) for name in causes])
        answers[module] = ModelAnswers(
            causes=tuple(causes.values()),
            fractions=tally.deaths[number, [tally.causes.index(name) for name in causes]],
            probabilities=None if probabilities is None else probabilities[np.ix_(rows, columns)],
            coded=population.statuses[rows] == CODED,
        )
    return answers


class _ModuleTest:
    """The labelled deaths of one module. Every model meets the same resamples of them."""

    def __init__(self, module: str, classes: CauseClasses, deaths: Records, seed: int) -> None:
        self.module, self.classes, self.names, self.seed = module, classes, classes.names, seed
        self.truth = classes.of_labels(deaths.causes.tolist())
        self.no_certificate = without_certificates(deaths) if any(deaths.narratives) else None
        # A class is in the broad group of its first label.
        self.groups = broad_groups([name.split(" / ")[0] for name in self.names])

    def measure(self, model: str, answers: ModelAnswers) -> Result:
        of_causes, size = self.classes.of_causes(model), len(self.names)
        fractions = np.bincount(of_causes, answers.fractions, size).astype(float)
        measured = measure_fractions(self.truth, size, fractions, self.groups)
        resampled = {}
        if answers.probabilities is not None:
            ranked = self._ranked(answers.probabilities, of_causes)
            measured = self._measure_deaths(ranked, answers, of_causes).joined(measured)
            random, deaths = generator(self.seed, "resamples", self.module), len(self.truth)
            resamples = (random.integers(deaths, size=deaths) for _ in range(RESAMPLES))
            resampled = stacked([ranked.overall(rows, answers.coded) for rows in resamples])
        result = Result.of(model, self.module, "1", len(self.truth), self.names, [measured])
        return replace(result, resampled=resampled)

    def _ranked(self, probabilities: Floats, of_causes: Ints) -> RankedDeaths:
        """A class ranks where its likeliest cause does, so the first holds the cause given.

        The causes that no label covers keep a rank each, so that pooling them gains nothing.
        """
        size, columns = len(self.names), of_causes.copy()
        outside = np.array(self.names)[of_causes] == OUTSIDE
        columns[outside] += np.arange(outside.sum())
        ranking = Ranking.of(self.truth, pool_columns(probabilities, columns, np.max))
        totals = pool_columns(probabilities, columns, np.sum)
        confidence = totals[np.arange(len(totals)), ranking.first]
        ranking = Ranking(np.minimum(ranking.first, size - 1), confidence, ranking.ranks)
        return RankedDeaths(self.truth, size, ranking, ranking)

    def _measure_deaths(
        self, ranked: RankedDeaths, answers: ModelAnswers, of_causes: Ints
    ) -> Measurement:
        assert answers.probabilities is not None
        everyone = np.arange(len(self.truth))
        measured = ranked.measure(everyone, answers.coded)
        if self.groups is not None:
            best = pool_columns(answers.probabilities, of_causes, np.max)
            by_group = rank_groups(self.truth, self.groups, best, best, calibrated=False)
            measured.metrics.update(suffixed(by_group.headline(everyone), "groups"))
        if self.no_certificate is not None and self.no_certificate.any():
            values = ranked.headline(everyone[self.no_certificate])
            values["share"] = float(self.no_certificate.mean())
            measured.metrics.update(suffixed(values, "no_certificate"))
        return measured
