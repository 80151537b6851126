"""Results pooled over splits: medians, intervals, paired differences and tables."""

from collections.abc import Iterable, Mapping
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


def describe(values: Floats, resampled: Floats | None = None) -> dict[str, float]:
    """The median of a table of splits by draws, its 95% uncertainty interval, and the mean.

    The interval is a percentile bootstrap (Efron, 1979). Draws from one split share a model, so it
    resamples splits, then draws within them. A lone value has none, unless it was measured again
    on `resampled` deaths.
    """
    known = ~np.isnan(values)
    described: dict[str, Any] = dict.fromkeys(("median", "lower", "upper", "mean"), np.nan)
    if known.any():
        described |= {"median": np.nanmedian(values), "mean": np.nanmean(values)}
    if known.sum() > 1:
        resampled = _resampled_medians(values[known.any(axis=1)])
    if known.any() and resampled is not None:
        described["lower"], described["upper"] = np.nanquantile(resampled, [0.025, 0.975])
    return {name: float(value) for name, value in described.items()}


def _resampled_medians(values: Floats) -> Floats:
    random, (splits, draws) = np.random.default_rng(0), values.shape
    rows = random.integers(splits, size=(BOOTSTRAPS, splits, 1))
    drawn = values[rows, random.integers(draws, size=(BOOTSTRAPS, splits, draws))]
    return pd.DataFrame(drawn.reshape(BOOTSTRAPS, -1)).median(axis=1).to_numpy()


@dataclass(frozen=True)
class MethodResults:
    """One method's results for one module, over all splits."""

    method: str
    module: str
    results: list[Result]

    @property
    def draws(self) -> int:
        return len(self.results[0].by_cause["true"])

    @property
    def scores_deaths(self) -> bool:
        return bool(self.results[0].tallies)

    @cached_property
    def causes(self) -> list[str]:
        return sorted({cause for result in self.results for cause in result.causes})

    @cached_property
    def _places(self) -> list[Ints]:
        place = {cause: number for number, cause in enumerate(self.causes)}
        return [np.array([place[cause] for cause in result.causes]) for result in self.results]

    @cached_property
    def _metric_names(self) -> list[str]:
        return list(dict.fromkeys(name for result in self.results for name in result.metrics))

    @property
    def splits(self) -> set[str]:
        return {result.split for result in self.results}

    def metric(self, name: str) -> Floats:
        """Splits by draws."""
        missing = np.full(self.draws, np.nan)
        return np.array([result.metrics.get(name, missing) for result in self.results])

    def resampled(self, name: str) -> Floats | None:
        """The metric on resamples of the deaths, if they were measured only as they are."""
        return self.results[0].resampled.get(name)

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
            if self.scores_deaths:
                tables[name] = self.by_cause(name, np.nan)
            else:
                tables[name] = np.full_like(true, np.nan)
        assigned = self.tally("assigned") if self.scores_deaths else estimated.sum(axis=0)
        return pd.DataFrame(
            {"method": self.method, "module": self.module, "cause": self.causes}
            | {name: pd.DataFrame(table).median() for name, table in tables.items()}
            | metrics.fraction_regression(true, estimated)
            | {"never_predicted": assigned == 0}
        )

    @cached_property
    def summary(self) -> dict[str, Any]:
        """This method's entry in metrics.json. None is a value that does not exist."""
        names = dict.fromkeys([*HEADLINE, *self._metric_names])
        described = {name: describe(self.metric(name), self.resampled(name)) for name in names}
        values = {name: found.pop("median") for name, found in described.items()}
        if self.scores_deaths:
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
        return pd.DataFrame(
            {
                "method": self.method,
                "module": self.module,
                "split": np.repeat([result.split for result in self.results], self.draws),
                "draw": np.tile(np.arange(self.draws) + 1, len(self.results)),
                "test_deaths": np.repeat([result.deaths for result in self.results], self.draws),
            }
            | {name: self.metric(name).ravel() for name in self._metric_names}
        )

    def on(self, splits: set[str]) -> "MethodResults":
        """The same method on some splits only."""
        kept = [result for result in self.results if result.split in splits]
        return MethodResults(self.method, self.module, kept)


def pool(results: Iterable[Result]) -> list[MethodResults]:
    """Group results by method and module, in the order first met."""
    groups: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        groups.setdefault((result.method, result.module), []).append(result)
    return [MethodResults(method, module, group) for (method, module), group in groups.items()]


def nested(pooled: list[MethodResults]) -> dict[str, Any]:
    """Summaries by method, and then by module if there are several."""
    if len({results.module for results in pooled}) == 1:
        return {results.method: results.summary for results in pooled}
    summaries: dict[str, Any] = {}
    for results in pooled:
        summaries.setdefault(results.method, {})[results.module] = results.summary
    return summaries


def one_table(by_module: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The tables one under another, led by a column `module`."""
    return pd.concat(by_module, names=["module"]).reset_index("module").reset_index(drop=True)


def summarise(results: Iterable[Result]) -> dict[str, Any]:
    """The content of metrics.json."""
    return nested(pool(results))


def paired_difference(
    first: MethodResults, second: MethodResults, metric: str
) -> dict[str, float] | None:
    """One method's score minus another's on the very same test populations, as by `describe`.

    `wins` is the share of the populations, or of the resamples, in which the first is ahead.
    """
    shared = first.splits & second.splits
    if not shared:
        return None
    gaps = first.on(shared).metric(metric) - second.on(shared).metric(metric)
    if np.isnan(gaps).all():
        return None
    of_first, of_second = first.resampled(metric), second.resampled(metric)
    if of_first is None or of_second is None:
        return describe(gaps) | {"wins": float((gaps > 0).mean())}
    return describe(gaps, of_first - of_second) | {"wins": float((of_first > of_second).mean())}


def paired_differences(pooled: list[MethodResults]) -> pd.DataFrame:
    """Each method minus each later one of the same module."""
    rows = []
    for first, second in combinations(pooled, 2):
        if first.module != second.module:
            continue
        for metric in ("accuracy", "ccc", "csmf_accuracy", "accuracy_strict"):
            if gap := paired_difference(first, second, metric):
                rows.append([first.module, first.method, second.method, metric, *gap.values()])
    columns = ["module", "method", "other", "metric", "median", "lower", "upper", "mean", "wins"]
    return pd.DataFrame(rows, columns=columns)
