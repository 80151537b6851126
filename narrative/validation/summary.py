"""Results pooled over splits: medians, intervals, paired differences and tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from narrative.runtime.arrays import Floats, Ints
from narrative.validation import metrics
from narrative.validation.results import Result

HEADLINE = ("accuracy", "top3", "ccc", "csmf_accuracy", "cccsmf_accuracy")
BOOTSTRAPS = 500


def describe(values: Floats) -> dict[str, float]:
    """The median of a table of splits by draws, its 95% uncertainty interval, and the mean.

    Draws from one split share a model, so the bootstrap resamples splits, then draws within them.
    """
    known = ~np.isnan(values)
    found: dict[str, Any] = dict.fromkeys(("median", "lower", "upper", "mean"), np.nan)
    if known.any():
        found |= {"median": np.nanmedian(values), "mean": np.nanmean(values)}
    values = values[known.any(axis=1)]
    if known.sum() > 1:
        random, (splits, draws) = np.random.default_rng(0), values.shape
        rows = random.integers(splits, size=(BOOTSTRAPS, splits, 1))
        drawn = values[rows, random.integers(draws, size=(BOOTSTRAPS, splits, draws))]
        medians = pd.DataFrame(drawn.reshape(BOOTSTRAPS, -1)).median(axis=1)
        found["lower"], found["upper"] = np.nanquantile(medians, [0.025, 0.975])
    return {name: float(value) for name, value in found.items()}


@dataclass(frozen=True)
class Pooled:
    """One method's results for one module, over all splits."""

    method: str
    module: str
    results: list[Result]

    @property
    def draws(self) -> int:
        return len(self.results[0].by_cause["true"])

    @property
    def individual(self) -> bool:
        return bool(self.results[0].tallies)

    @cached_property
    def causes(self) -> list[str]:
        return sorted({cause for result in self.results for cause in result.causes})

    @cached_property
    def _places(self) -> list[Ints]:
        place = {cause: number for number, cause in enumerate(self.causes)}
        return [np.array([place[cause] for cause in result.causes]) for result in self.results]

    def metric(self, name: str) -> Floats:
        """Splits by draws."""
        missing = np.full(self.draws, np.nan)
        return np.array([result.metrics.get(name, missing) for result in self.results])

    def by_cause(self, name: str, fill: float = 0) -> Floats:
        """All draws of all splits, by causes."""
        table = np.full((len(self.results), self.draws, len(self.causes)), float(fill))
        for rows, result, places in zip(table, self.results, self._places, strict=True):
            rows[:, places] = result.by_cause[name]
        return table.reshape(-1, len(self.causes))

    def tally(self, name: str) -> Ints:
        """A count over causes, or over pairs of causes, summed over the splits."""
        axes = self.results[0].tallies[name].ndim
        total = np.zeros((len(self.causes),) * axes, dtype=int)
        for result, places in zip(self.results, self._places, strict=True):
            total[np.ix_(*[places] * axes)] += result.tallies[name]
        return total

    @cached_property
    def cause_table(self) -> pd.DataFrame:
        """Medians for each cause, and the regression of its estimated on its true fraction."""
        true, estimated = self.by_cause("true"), self.by_cause("estimated")
        tables = {"true_fraction": true, "estimated_fraction": estimated}
        tables["absolute_error"] = np.abs(estimated - true)
        for name in ("ccc", "sensitivity", "specificity", "ppv"):
            tables[name] = self.by_cause(name, np.nan) if self.individual else true * np.nan
        assigned = self.tally("assigned") if self.individual else estimated.sum(axis=0)
        return pd.DataFrame(
            {"method": self.method, "module": self.module, "cause": self.causes}
            | {name: pd.DataFrame(table).median() for name, table in tables.items()}
            | metrics.fraction_regression(true, estimated)
            | {"never_predicted": assigned == 0}
        )

    @cached_property
    def summary(self) -> dict[str, Any]:
        """This method's entry in metrics.json. None is a value that does not exist."""
        names = dict.fromkeys([*HEADLINE, *(name for r in self.results for name in r.metrics)])
        described = {name: describe(self.metric(name)) for name in names}
        values = {name: found.pop("median") for name, found in described.items()}
        if self.individual:
            bins = np.sum([result.tallies["calibration"] for result in self.results], axis=0)
            values["calibration_error"] = metrics.calibration_error(bins)
        for name, found in described.items():
            values |= {f"{name}_{kind}": value for kind, value in found.items()}
        causes = self.cause_table
        return {name: None if np.isnan(value) else value for name, value in values.items()} | {
            "splits": len(self.results),
            "draws": self.draws,
            "never_predicted": list(causes["cause"][causes["never_predicted"]]),
        }

    @cached_property
    def split_table(self) -> pd.DataFrame:
        """A row for each draw of each split."""
        names = dict.fromkeys(name for result in self.results for name in result.metrics)
        return pd.DataFrame(
            {
                "method": self.method,
                "module": self.module,
                "split": np.repeat([result.split for result in self.results], self.draws),
                "draw": np.tile(np.arange(self.draws) + 1, len(self.results)),
                "test_deaths": np.repeat([result.deaths for result in self.results], self.draws),
            }
            | {name: self.metric(name).ravel() for name in names}
        )

    def on(self, splits: set[str]) -> "Pooled":
        """The same method on some splits only."""
        return Pooled(self.method, self.module, [r for r in self.results if r.split in splits])


def pool(results: Iterable[Result]) -> list[Pooled]:
    """Group results by method and module, in the order first met."""
    groups: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        groups.setdefault((result.method, result.module), []).append(result)
    return [Pooled(method, module, group) for (method, module), group in groups.items()]


def nested(pooled: list[Pooled]) -> dict[str, Any]:
    """Summaries by method, and then by module if there are several."""
    if len({each.module for each in pooled}) == 1:
        return {each.method: each.summary for each in pooled}
    summaries: dict[str, Any] = {}
    for each in pooled:
        summaries.setdefault(each.method, {})[each.module] = each.summary
    return summaries


def summarise(results: Iterable[Result]) -> dict[str, Any]:
    """The content of metrics.json."""
    return nested(pool(results))


def paired_differences(pooled: list[Pooled]) -> pd.DataFrame:
    """Each method minus each later one, on the very same test populations."""
    rows = []
    for one, other in combinations(pooled, 2):
        shared = {r.split for r in one.results} & {r.split for r in other.results}
        if one.module != other.module or not shared:
            continue
        for name in ("accuracy", "ccc", "csmf_accuracy"):
            gaps = one.on(shared).metric(name) - other.on(shared).metric(name)
            if not np.isnan(gaps).all():
                found = [*describe(gaps).values(), (gaps > 0).mean()]
                rows.append([one.module, one.method, other.method, name, *found])
    columns = ["module", "method", "other", "metric", "median", "lower", "upper", "mean", "wins"]
    return pd.DataFrame(rows, columns=columns)
