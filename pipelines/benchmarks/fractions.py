"""Cause fractions on PHMRC: estimators, their constants, intervals and local labels.

python -m pipelines.benchmarks.fractions PHMRC_FOLDER
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from narrative.fractions.corrected import CorrectedPart
from narrative.fractions.estimators import DEFAULT, ESTIMATORS, Adaptive, Witnesses
from narrative.fractions.evidence import Evidence
from narrative.fractions.tally import interval
from narrative.fractions.uncertainty import DRAWS, SiteError
from narrative.jobs.csmf import csmf
from narrative.learners.settings import Settings
from narrative.model.model import Model
from narrative.records.records import Records
from narrative.runtime.arrays import Floats, Ints, group_rows, normalise
from narrative.validation.metrics import csmf_accuracy
from narrative.validation.protocols import dirichlet_rows, generator
from pipelines.phmrc import SHIPPED_SETTINGS, PhmrcStudy, Trial, show

MIXES, COSTLY_MIXES = 100, 20  # of each split; intervals and constants are measured on the fewer
SKEW = 0.2  # the Dirichlet concentration of the skewed mixes, which leaves most causes near zero
RANDOM_GROUPS = 12
LOCAL_LABELS, LOCAL_REPEATS = 200, 5
ESTIMATOR_GRID = [
    Adaptive(Witnesses(discriminant, cues), site_noise)
    for discriminant, cues, site_noise in product([1.25, 2, 3], [7, 10, 14], [0.8, 1.6])
]
ERROR_GRID = [SiteError(scale) for scale in (0.5, 0.8, 1.2)]
AIMED_COVERAGE = 0.95
Row = dict[str, Any]


@dataclass(frozen=True)
class Fold:
    """A split's test deaths. Causes that training lacked stand last, and are estimated at zero."""

    trial: Trial
    evidence: Evidence
    labels: Ints
    causes: int

    @classmethod
    def of(cls, trial: Trial, model: Model) -> "Fold":
        submodel, test = model.submodels[trial.module], trial.test
        evidence, _ = Evidence.gather(submodel, submodel.encode(test), test.ids, np.ones(len(test)))
        causes = list(dict.fromkeys([*submodel.causes, *test.causes]))
        return cls(trial, evidence, np.array(list(map(causes.index, test.causes))), len(causes))

    def populations(self, protocol: str) -> Iterator[tuple[str, int, Ints]]:
        """Each test population's protocol, number and rows. The mixes are those of `validate`."""
        labels = np.unique(self.trial.test.causes, return_inverse=True)[1]
        resampled = {"dirichlet": 1.0}
        if protocol == "site":
            resampled = {"site-mix": 1.0, "site-mix, skewed": SKEW}
            yield "site", 0, np.arange(len(labels))
        for name, concentration in resampled.items():
            random = generator(0, "draws", self.trial.name, self.trial.module)
            for number in range(MIXES):
                yield name, number, dirichlet_rows(labels, random, concentration)

    def truth(self, rows: Ints) -> Floats:
        return np.bincount(self.labels[rows], minlength=self.causes) / len(rows)

    def padded(self, values: Floats) -> Floats:
        return np.pad(values, (0, self.causes - len(values)))

    def accuracy(self, rows: Ints, fractions: Floats) -> Row:
        return {"csmf_accuracy": float(csmf_accuracy(self.truth(rows), self.padded(fractions)))}

    def judge_intervals(self, rows: Ints, deaths: Floats, draws: Floats) -> Row:
        """The interval score is the width plus 40 times any miss (Gneiting and Raftery, 2007)."""
        lower, upper = map(self.padded, interval(normalise(deaths), normalise(draws), len(rows)))
        truth = self.truth(rows)
        missed, width = (lower - truth).clip(0) + (truth - upper).clip(0), (upper - lower).mean()
        score = width + 40 * missed.mean()
        return {"coverage": (missed == 0).mean(), "width": width, "score": score}

    def intervals(self, part: CorrectedPart, groups: Ints) -> Row:
        """The means over the groups."""
        groups = np.unique(groups, return_inverse=True)[1]
        counts = part.count(groups, np.random.default_rng(0)).groups
        judged = [
            self.judge_intervals(part.rows[members], count.deaths, count.draws)
            for members, count in zip(group_rows(groups), counts, strict=True)
        ]
        return dict(pd.DataFrame(judged).mean())

    def quoted_mix(self, rows: Ints) -> Row:
        """Intervals that read no death: the training mix, with the spread between its sites."""
        train, causes = self.trial.train, list(self.evidence.submodel.causes)
        counts = pd.crosstab(train.sites, train.causes)[causes].to_numpy(float)
        mix, spread = normalise(counts.sum(axis=0)), np.sqrt(normalise(counts)).std(axis=0, ddof=1)
        noise = np.random.default_rng(0).standard_normal((DRAWS, len(mix))) * spread
        return self.judge_intervals(rows, mix, (np.sqrt(mix) + noise).clip(0) ** 2)


def measure(protocol: str, trial: Trial) -> list[Row]:
    if protocol == "site":  # a new site gets the shipped model
        model = trial.fit(SHIPPED_SETTINGS, "shipped")
    else:
        model = trial.fit(Settings(), "default")
    fold, found = Fold.of(trial, model), []
    for name, number, rows in fold.populations(protocol):
        evidence = fold.evidence.take(rows)
        results = list(of_estimators(fold, rows, evidence))
        if number < COSTLY_MIXES:
            results += of_intervals(fold, rows, evidence)
            results += of_constants(fold, rows, evidence) if name in ("site", "site-mix") else []
        found += [{"protocol": name} | row for row in results]
    if protocol == "site":
        found += [{"protocol": "site"} | row for row in of_local_labels(model, trial.test)]
    return [row | {"module": trial.module, "split": trial.name} for row in found]


def of_estimators(fold: Fold, rows: Ints, evidence: Evidence) -> Iterator[Row]:
    estimates = {"training mix": evidence.trained.training_mix}
    for name, estimator in ESTIMATORS.items():
        estimates[name] = CorrectedPart(rows, evidence, estimator).fractions
    for name, fractions in estimates.items():
        yield {"table": "estimators", "method": name} | fold.accuracy(rows, fractions)


def of_intervals(fold: Fold, rows: Ints, evidence: Evidence) -> Iterator[Row]:
    part = CorrectedPart(rows, evidence, ESTIMATORS[DEFAULT])
    groupings = {
        "all deaths": np.zeros(len(rows), dtype=np.int64),
        "by sex": evidence.female.astype(np.int64),
        "by random groups": np.random.default_rng(0).integers(RANDOM_GROUPS, size=len(rows)),
    }
    for name, groups in groupings.items():
        yield {"table": "intervals", "method": name} | fold.intervals(part, groups)
    yield {"table": "intervals", "method": "training mix"} | fold.quoted_mix(rows)


def of_constants(fold: Fold, rows: Ints, evidence: Evidence) -> Iterator[Row]:
    for estimator in ESTIMATOR_GRID:
        fractions = CorrectedPart(rows, evidence, estimator).fractions
        yield {"table": "estimator grid", "method": estimator} | fold.accuracy(rows, fractions)
    for error in ERROR_GRID:
        part = CorrectedPart(rows, evidence, ESTIMATORS[DEFAULT], error)
        yield {"table": "error grid", "method": error} | fold.intervals(part, np.zeros_like(rows))


def of_local_labels(model: Model, site: Records) -> Iterator[Row]:
    """Estimate a site's other deaths from a random 200, where at least 100 others remain."""
    for seed in range(LOCAL_REPEATS if len(site) >= LOCAL_LABELS + 100 else 0):
        order = np.random.default_rng(seed).permutation(len(site))
        sample, rest = site.take(order[:LOCAL_LABELS]), site.take(order[LOCAL_LABELS:])
        columns = {
            "truth": pd.Series(rest.causes).value_counts(normalize=True),
            "no labels": csmf(model, rest).set_index("cause")["fraction"],
            "labels alone": pd.Series(sample.causes).value_counts(normalize=True),
            "both": csmf(model, rest, labelled=sample).set_index("cause")["fraction"],
        }
        table = pd.DataFrame(columns).fillna(0)
        truth = table.pop("truth").to_numpy()
        for name, fractions in table.items():
            accuracy = float(csmf_accuracy(truth, fractions.to_numpy()))
            yield {"table": "local labels", "method": name, "csmf_accuracy": accuracy}


def chosen_elsewhere(grid: pd.DataFrame, loss: Callable[[pd.DataFrame], pd.Series]) -> pd.DataFrame:
    """Each site's results under the constants with the least loss at the other sites."""
    chosen = []
    for site in grid["split"].unique():
        others = grid[grid["split"] != site].groupby(["method", "protocol", "module"], sort=False)
        means = others[["csmf_accuracy", "coverage"]].mean()
        best = loss(means).groupby("method", sort=False).mean().idxmin()
        print(f"Without {site}: {best}")
        chosen.append(grid[(grid["split"] == site) & (grid["method"] == best)])
    return pd.concat(chosen).assign(method="constants from the other sites")


def show_means(title: str, table: pd.DataFrame, measures: list[str], rows: list[str]) -> None:
    """A column for each measure, as adult / child / neonate."""
    means = table.groupby([*rows, "module"], sort=False)[measures].mean()
    cells = means.map("{:.3f}".format).groupby(rows, sort=False).agg(" / ".join).reset_index()
    show(title, list(cells), cells.sort_values(rows[0], kind="stable").to_numpy())


def report(results: pd.DataFrame) -> None:
    tables = dict(list(results.groupby("table")))
    accuracy = chosen_elsewhere(tables["estimator grid"], lambda means: -means["csmf_accuracy"])
    coverage = chosen_elsewhere(
        tables["error grid"], lambda means: (means["coverage"] - AIMED_COVERAGE) ** 2
    )
    rows, estimators = ["protocol", "method"], tables["estimators"]
    show_means("Estimators", estimators, ["csmf_accuracy"], rows)
    grid = tables["estimator grid"]
    built_in = grid[grid["method"] == ESTIMATORS[DEFAULT]].assign(method="built-in constants")
    show_means("Constants", pd.concat([built_in, accuracy]), ["csmf_accuracy"], rows)
    by_site = estimators[estimators["protocol"] == "site-mix"]
    show_means("site-mix at each site", by_site, ["csmf_accuracy"], ["split", "method"])
    intervals = pd.concat([tables["intervals"], coverage])
    show_means("95% intervals", intervals, ["coverage", "width", "score"], rows)
    show_means("Local labels", tables["local labels"], ["csmf_accuracy"], rows)


def main() -> None:
    study, _ = PhmrcStudy.from_arguments(argparse.ArgumentParser(description=__doc__))
    rows = []
    for protocol, module in product(("site", "dirichlet"), study.modules):
        for found in study.each(partial(measure, protocol), module, protocol):
            rows += found
    report(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
