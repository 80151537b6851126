"""Speed beside peers on one core, and each feature through each interface on all cores.

    python -m pipelines.benchmarks.speed DATA [--deaths N] [--section NAME ...]

DATA holds phmrc/. A whole run takes a quarter of an hour, and `--deaths 2000` shortens it.
"""

import csv
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import count
from pathlib import Path

import click
import httpx
import numpy as np

import narrative
from narrative.explain.explainer import explain_records
from narrative.model.model import Model
from narrative.records.records import Records
from narrative.runtime.tasks import call
from narrative.web.service_schemas import MAX_EXPLAINED, MAX_PREDICTED
from pipelines.benchmarks import explain, peers
from pipelines.benchmarks.archives import real_deaths, write_archive, write_export
from pipelines.benchmarks.measuring import NARRATIVE, Usage, measure, serving
from pipelines.phmrc import show

MOST_EXPLAINED = 1000
BESIDE_LIME = 50  # narratives
MOST_EMBEDDED = 2000  # MiniLM's time for more is projected from this many
ACCURATE_TRAINING, ACCURATE_EXPLAINED = 400, 10  # deaths
SHORT_RUNS, LONG_RUNS = 5, 3
READ_CSV = "import sys, pandas; pandas.read_csv(sys.argv[1])"


@dataclass
class Bench:
    data: Path
    model: str
    deaths: int
    scratch: Path
    _numbers: "count[int]" = field(default_factory=count)

    @cached_property
    def real(self) -> Records:
        return real_deaths(self.data)

    @cached_property
    def adults(self) -> Records:
        adults = np.flatnonzero(self.real.modules == "adult")
        return self.real.take(np.random.default_rng(0).permutation(adults))

    @property
    def export(self) -> Path:
        return self.data / "phmrc" / "as_who" / "who2022.csv"

    def archive(self, size: int) -> Path:
        """Each size has texts of its own."""
        path = self.scratch / f"archive-{size}.csv"
        return path if path.exists() else write_archive(self.real, size, path, seed=size)

    def place(self, suffix: str = "") -> Path:
        return self.scratch / f"{next(self._numbers)}{suffix}"

    def command(self, name: str, source: Path) -> tuple[object, ...]:
        out = self.place(".csv" if name == "predict" else "")
        return *NARRATIVE, name, source, "--model", self.model, "--out", out

    def on_one_core(self, name: str, source: Path) -> Usage:
        return measure(*self.command(name, source), "--workers", 1, one_core=True)

    def peer(self, name: str, training: int) -> Callable[[Path], Usage]:
        """Fit a peer on real adults, and give what its process uses for an archive."""
        adults, fitted = self.adults.take(slice(training)), self.place()
        peers.fit(name, [*adults.narratives], [*adults.causes], fitted)
        program = sys.executable, peers.__file__, fitted
        return lambda source: measure(*program, source, self.place(".csv"), one_core=True)


def show_beside(title: str, usages: dict[str, Usage]) -> None:
    """The first is the peer."""
    peer = next(iter(usages.values()))
    rows = [
        (name, usage.seconds, usage.cpu_seconds, usage.cpu_seconds / peer.cpu_seconds)
        for name, usage in usages.items()
    ]
    show(title, ["Whole process", "Seconds", "CPU seconds", "CPU time over the first's"], rows)


def in_turn(runs: dict[str, Callable[[], Usage]], rounds: int) -> dict[str, Usage]:
    """The median of each. Taking turns lets a change in the machine's load reach all alike."""
    usages = [[run() for run in runs.values()] for _ in range(rounds)]
    return {
        name: sorted(its_usages, key=lambda usage: usage.cpu_seconds)[rounds // 2]
        for name, its_usages in zip(runs, zip(*usages, strict=True), strict=True)
    }


def start(bench: Bench) -> None:
    runs: dict[str, Callable[[], Usage]] = {
        "import torch": partial(measure, sys.executable, "-c", "import torch"),
        "narrative --help": partial(measure, *NARRATIVE, "--help"),
        "predict one death": lambda: measure(*bench.command("predict", bench.archive(1))),
    }
    show_beside(f"Cold starts, the median of {SHORT_RUNS}", in_turn(runs, SHORT_RUNS))


def narratives(bench: Bench) -> None:
    source = bench.archive(bench.deaths)
    runs: dict[str, Callable[[], Usage]] = {
        "TF-IDF, logistic regression": partial(bench.peer("tfidf", len(bench.adults)), source),
        "predict": partial(bench.on_one_core, "predict", source),
    }
    title = f"{bench.deaths:,} narratives, one core, the median of {LONG_RUNS}"
    show_beside(title, in_turn(runs, LONG_RUNS))


def exports(bench: Bench) -> None:
    size = bench.deaths // 2
    large = write_export(bench.export, bench.real, size, bench.place(".csv"))
    cases = (bench.export.name, bench.export, SHORT_RUNS), (f"{size:,} deaths", large, LONG_RUNS)
    for title, source, rounds in cases:
        read_csv = sys.executable, "-c", READ_CSV, source
        runs: dict[str, Callable[[], Usage]] = {
            "pandas.read_csv": partial(measure, *read_csv, one_core=True),
            "predict": partial(bench.on_one_core, "predict", source),
            "report": partial(bench.on_one_core, "report", source),
        }
        show_beside(f"WHO export: {title}, one core, the median of {rounds}", in_turn(runs, rounds))


def _explaining_seconds(model: Model, deaths: Records) -> float:
    """CPU seconds a death on one thread, after one other has been explained."""
    list(explain_records(model, deaths.take(slice(1))))
    rest = deaths.take(slice(1, None))
    return explain.timed(lambda: list(explain_records(model, rest)))[1] / len(rest)


def explanations(bench: Bench) -> None:
    model = narrative.load(bench.model)
    texts = explain.choose(model, bench.data / "phmrc" / "narratives.csv", BESIDE_LIME, seed=0)
    timings = call(partial(explain.beside_stock, model), texts)
    export = narrative.read(bench.export)
    chosen = export.take(np.random.default_rng(0).permutation(len(export))[: BESIDE_LIME + 1])
    rows = [
        ("A narrative, stock LIME", timings.stock_seconds),
        ("A narrative", timings.our_seconds),
        ("A WHO death with its answers", _explaining_seconds(model, chosen)),
    ]
    show(f"Explaining, the mean of {BESIDE_LIME}, one thread", ["Death", "CPU seconds"], rows)
    click.echo(
        f"\nStock LIME takes {timings.stock_seconds / timings.our_seconds:.1f} times as long."
    )


def accurate(bench: Bench) -> None:
    """The encoder's size, and not the training set's, decides the time."""
    folder, others = bench.place(), bench.adults.take(slice(ACCURATE_TRAINING, None))
    narrative.train(bench.adults.take(slice(ACCURATE_TRAINING)), folder, "ensemble", "accurate")
    model, others = narrative.load(folder), others.take(slice(10 * ACCURATE_EXPLAINED))
    coded = others.take((model.predict(others)["status"] == "coded").to_numpy())
    seconds = _explaining_seconds(model, coded.take(slice(ACCURATE_EXPLAINED + 1)))
    title = f"Explaining with `accurate`, the mean of {ACCURATE_EXPLAINED}, one thread"
    show(title, ["Death", "CPU seconds"], [("A narrative", seconds)])


def minilm(bench: Bench) -> None:
    # The head's size, and not its training set's, decides the time.
    peer, sample = bench.peer("minilm", 500), min(bench.deaths, MOST_EMBEDDED)
    loading = peer(bench.archive(1)).cpu_seconds
    scoring = (peer(bench.archive(sample)).cpu_seconds - loading) * bench.deaths / sample
    title = f"{bench.deaths:,} narratives, one core, projected from {sample:,}"
    show(title, ["Whole process", "CPU seconds"], [("MiniLM, linear head", loading + scoring)])


def _post(http: httpx.Client, path: str, most: int, source: Path) -> None:
    """Send a file's deaths in requests of the largest size, one after another."""
    rows = list(csv.DictReader(source.read_text("utf-8").splitlines()))
    for first in range(0, len(rows), most):
        body = json.dumps({"records": rows[first : first + most]})
        http.post(path, content=body).raise_for_status().json()


def _in_python(bench: Bench, model: Model, feature: str, source: Path) -> None:
    if feature == "predict":
        model.predict(narrative.read(source))
    elif feature == "explain":
        narrative.write_explanations(model, narrative.read(source), bench.place())
    else:
        getattr(narrative, feature)(model, source, bench.place())


def _seconds(work: Callable[[Path], object], source: Path) -> float:
    begun = time.perf_counter()
    work(source)
    return time.perf_counter() - begun


def interfaces(bench: Bench) -> None:
    rows = []
    per_request = {"predict": MAX_PREDICTED, "explain": MAX_EXPLAINED}
    with serving(bench.model) as http:
        for feature in ("predict", "csmf", "report", "explain"):
            # A new model has read none of the texts.
            ways = [partial(_in_python, bench, narrative.load(bench.model), feature)]
            if feature in per_request:
                ways.append(partial(_post, http, f"/{feature}", per_request[feature]))
            for way in ways:
                way(bench.archive(20))
            most = bench.deaths
            if feature == "explain":
                most = min(max(most // 200, 1), MOST_EXPLAINED)
            for size in sorted({1, min(1000, most), most}):
                source = bench.archive(size)
                cold = measure(*bench.command(feature, source)).seconds
                cells: list[object] = [cold, *(_seconds(way, source) for way in ways), ""]
                rows.append((feature, f"{size:,}", *cells[:3]))
    title = "Seconds. The command line starts cold; Python and HTTP have had one earlier call"
    show(title, ["Feature", "Deaths", "Command line", "Python", "HTTP"], rows)


USUAL = (start, narratives, exports, explanations, accurate, interfaces)
SECTIONS = {section.__name__: section for section in (*USUAL, minilm)}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--section",
    "sections",
    type=click.Choice(SECTIONS),
    multiple=True,
    default=[section.__name__ for section in USUAL],
)
@click.option(
    "--deaths",
    type=click.IntRange(2),
    default=200_000,
    show_default=True,
    help="In the largest archive. The large export has half as many.",
)
@click.option("--model", default="who", show_default=True)
def main(data: Path, sections: list[str], deaths: int, model: str) -> None:
    os.environ["NARRATIVE_TRACKING"] = "off"
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(data, model, deaths, Path(scratch))
        for section in sections:
            SECTIONS[section](bench)


if __name__ == "__main__":
    main()
