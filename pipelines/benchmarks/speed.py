"""The speed of scoring beside its peers, and of each feature through each interface."""

import csv
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count
from pathlib import Path

import click

import narrative
from narrative.records.records import Records
from narrative.web.service_schemas import MAX_EXPLAINED, MAX_PREDICTED
from pipelines import peers
from pipelines.benchmarks.archives import real_deaths, write_archive
from pipelines.benchmarks.measuring import NARRATIVE, measure

MOST_EXPLAINED = 1000
MOST_EMBEDDED = 2000  # MiniLM's time for more is projected from this many
STARTS = 7


@dataclass
class Bench:
    data: Path
    model: str
    deaths: int
    scratch: Path

    def __post_init__(self) -> None:
        self._numbers = count(1)

    @cached_property
    def real(self) -> Records:
        return real_deaths(self.data)

    def archive(self, size: int) -> Path:
        """New texts on every call, so that no cache has seen them."""
        return write_archive(self.real, size, self.place(".csv"), next(self._numbers))

    def place(self, suffix: str = "") -> Path:
        return self.scratch / f"{next(self._numbers)}{suffix}"

    def command(self, name: str, source: Path) -> tuple[object, ...]:
        out = self.place(".csv" if name == "predict" else "")
        return *NARRATIVE, name, source, "--model", self.model, "--out", out

    def peer(self, name: str, training: int) -> Callable[[Path], float]:
        """Fit a peer on real adults, and give the seconds that its process takes for an archive."""
        adults, fitted = self.real.take(self.real.modules == "adult"), self.place()
        peers.fit(name, [*adults.narratives[:training]], [*adults.causes[:training]], fitted)
        program = sys.executable, peers.__file__, fitted
        return lambda source: measure(*program, source, self.place(".csv")).seconds


def verdict(ratio: float, floor: float, goal: float) -> str:
    """Where a ratio stands. Larger is better when the goal lies above the floor."""
    sign = 1 if goal > floor else -1
    met = "goal met" if sign * ratio >= sign * goal else "floor met, goal missed"
    met = met if sign * ratio >= sign * floor else "FLOOR MISSED"
    return f"{ratio:.2f} times (floor {floor:.3g}, goal {goal:.3g}: {met})"


def start(bench: Bench) -> Iterator[str]:
    commands = {
        "import torch": (sys.executable, "-c", "import torch"),
        "narrative --help": (*NARRATIVE, "--help"),
        "predict one death": bench.command("predict", bench.archive(1)),
    }
    rounds = [[measure(*each).seconds for each in commands.values()] for _ in range(STARTS)]
    torch, helping, predicting = map(statistics.median, zip(*rounds, strict=True))
    yield f"import torch: {torch:.2f} s (medians of {STARTS} runs, taken in turn)"
    yield f"narrative --help: {helping:.2f} s, {verdict(helping / torch, 0.3, 0.15)}"
    yield f"predict one death: {predicting:.2f} s, {verdict(predicting / torch, 2, 1)}"


def archive(bench: Bench) -> Iterator[str]:
    def rate(seconds: float) -> str:
        return f"{seconds:.1f} s, {size / seconds:,.0f} a second"

    size, source = bench.deaths, bench.archive(bench.deaths)
    ours = measure(*bench.command("predict", source)).seconds
    yield f"narrative predict, {size:,} deaths: {rate(ours)}"
    theirs = bench.peer("tfidf", len(bench.real))(source)
    yield f"TF-IDF, logistic regression: {rate(theirs)}; ours {verdict(theirs / ours, 1 / 3, 1)}"

    # The head's size, not its training set's, decides MiniLM's scoring time.
    minilm, sample = bench.peer("minilm", 500), min(size, MOST_EMBEDDED)
    loading = minilm(bench.archive(1))
    theirs = loading + (minilm(bench.archive(sample)) - loading) * size / sample
    yield (
        f"MiniLM, linear head (projected from {sample:,} deaths, start-up counted once): "
        f"{rate(theirs)}; ours {verdict(theirs / ours, 50, 150)}"
    )


@contextmanager
def serving(model: str) -> Iterator[str]:
    command = [*NARRATIVE, "serve", "--model", model, "--port", "0"]
    with tempfile.NamedTemporaryFile("w") as log, subprocess.Popen(command, stderr=log) as server:
        try:
            while not (found := re.search(r"http://[\d.:]+", Path(log.name).read_text())):
                if server.poll() is not None:
                    sys.exit(Path(log.name).read_text())
                time.sleep(0.1)
            yield found[0]
        finally:
            server.terminate()


def post(url: str, most: int, source: Path) -> None:
    """Send a file's deaths in requests of the largest size, one after another."""
    rows = list(csv.DictReader(source.read_text("utf-8").splitlines()))
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for first in range(0, len(rows), most):
        body = json.dumps({"records": rows[first : first + most]}).encode()
        request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
        with direct.open(request) as answer:
            json.load(answer)


def interfaces(bench: Bench) -> Iterator[str]:
    def seconds(work: Callable[[Path], object] | None, size: int) -> str:
        if work is None:
            return "-"
        source, begun = bench.archive(size), time.perf_counter()
        work(source)
        return f"{time.perf_counter() - begun:.3f}"

    def command_line(name: str, source: Path) -> None:
        measure(*bench.command(name, source))

    model, read = narrative.load(bench.model), narrative.read
    with serving(bench.model) as url:
        features = {
            "predict": (
                lambda source: model.predict(read(source)),
                partial(post, f"{url}/predict", MAX_PREDICTED),
            ),
            "csmf": (lambda source: narrative.csmf(model, read(source), bench.place()), None),
            "explain": (
                lambda source: narrative.write_explanations(model, read(source), bench.place()),
                partial(post, f"{url}/explain", MAX_EXPLAINED),
            ),
        }
        yield "Seconds. The command line starts cold; Python and HTTP have had one earlier call."
        yield "| Feature | Deaths | Command line | Python | HTTP |\n|---|--:|--:|--:|--:|"
        for name, ways in features.items():
            for way in ways:
                seconds(way, 1)
            most = min(bench.deaths, MOST_EXPLAINED) if name == "explain" else bench.deaths
            for size in sorted({1, min(1000, most), most}):
                cells = [seconds(way, size) for way in (partial(command_line, name), *ways)]
                yield f"| {name} | {size:,} | {' | '.join(cells)} |"


SECTIONS = {"start": start, "archive": archive, "interfaces": interfaces}


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--section", "sections", type=click.Choice(SECTIONS), multiple=True, default=[*SECTIONS]
)
@click.option("--deaths", default=200_000, show_default=True, help="In the largest archive.")
@click.option("--model", default="phmrc", show_default=True)
def main(data: Path, sections: list[str], deaths: int, model: str) -> None:
    """Print wall-clock times and ratios. DATA holds phmrc/narratives.csv."""
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(data, model, deaths, Path(scratch))
        for section in sections:
            click.echo(f"\n## {section}")
            for line in SECTIONS[section](bench):
                click.echo(line)


if __name__ == "__main__":
    main()
