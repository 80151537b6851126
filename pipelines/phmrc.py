"""The PHMRC deaths, their splits, and fits that all the accuracy benchmarks share."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from narrative.ensemble.training import fit_model
from narrative.learners.settings import Settings
from narrative.model.card import markdown_table
from narrative.model.loading import load
from narrative.model.model import Model
from narrative.records.reader import read
from narrative.records.records import MODULES, Records
from narrative.runtime.arrays import Flags
from narrative.runtime.parallel import Compute, run_tasks
from narrative.validation.protocols import Split, splits

ANSWERS = {
    "adult": "adult_indicators.csv",
    "child": "child_release.csv",
    "neonate": "neonate_release.csv",
}
SET_ASIDE = "set-aside"
# The shipped model reads findings alone, and mostly as a WHO form would give them.
SHIPPED_SETTINGS = Settings().changed(answers={"other_columns": False, "hiding": 0.7})


def all_deaths(folder: Path) -> Records:
    return read(folder / "narratives.csv", join=[folder / name for name in ANSWERS.values()])


def is_set_aside(deaths: Records) -> Flags:
    """The fifth on which no design was chosen."""
    return deaths.ids.astype(int) % 5 == 0


@cache
def _deaths(folder: Path, module: str) -> Records:
    return read(folder / "narratives.csv", module=module, join=folder / ANSWERS[module])


@dataclass(frozen=True)
class Trial:
    """One split of one module."""

    module: str
    name: str
    train: Records
    test: Records
    work: Path

    def fit(self, settings: Settings, variant: str, train: Records | None = None) -> Model:
        """Runs of one variant must differ only in their learners, since they share their fits."""
        train, work = train or self.train, self.work / variant
        sources = "with-answers" if train.answered().any() else "narratives"
        folder = work / f"{sources}-{'+'.join(settings.learners)}"
        if not folder.exists():
            work.mkdir(parents=True, exist_ok=True)
            fit_model(train, "ensemble", settings, work=work).save(folder)
        return load(folder)


@dataclass(frozen=True)
class PhmrcStudy:
    data: Path
    work: Path
    modules: Sequence[str]
    splits: int
    workers: int | None

    @classmethod
    def from_arguments(
        cls, parser: argparse.ArgumentParser
    ) -> tuple["PhmrcStudy", argparse.Namespace]:
        parser.add_argument("data", type=Path, help="the folder of the PHMRC files")
        parser.add_argument(
            "--work",
            type=Path,
            default=Path("results/fits"),
            help="where fits are kept; empty it after changing a learner",
        )
        parser.add_argument("--modules", nargs="+", choices=MODULES, default=MODULES)
        parser.add_argument("--splits", type=int, default=5)
        parser.add_argument("--workers", type=int)
        given = parser.parse_args()
        return cls(given.data, given.work, given.modules, given.splits, given.workers), given

    def trials(self, module: str, protocol: str) -> list[Trial]:
        deaths = _deaths(self.data, module)
        if protocol == SET_ASIDE:
            fifth = is_set_aside(deaths)
            made = [Split(SET_ASIDE, np.flatnonzero(~fifth), np.flatnonzero(fifth))]
        else:
            made = splits(deaths, protocol, self.splits)
        return [
            Trial(module, name, deaths.take(train), deaths.take(test), self.work / module / name)
            for name, train, test in made
        ]

    def each(self, function: Callable[[Trial], Any], module: str, protocol: str) -> list[Any]:
        trials = self.trials(module, protocol)
        return list(run_tasks(function, trials, Compute(self.workers), module, len(trials)))


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n\n{markdown_table(header, rows)}", flush=True)
