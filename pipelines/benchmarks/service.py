"""Time the scoring service on loopback, beside the command line on the same deaths.

python -m pipelines.benchmarks.service DATA_FOLDER [--model MODEL] [--deaths N]
"""

import csv
import json
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click
import httpx
import numpy as np

from pipelines.benchmarks.archives import real_deaths, write_archive
from pipelines.benchmarks.measuring import NARRATIVE, measure, serving

SINGLES = 1000
BATCH = 2000


def bodies(rows: list[dict[str, str]], size: int) -> list[str]:
    return [json.dumps({"records": rows[at : at + size]}) for at in range(0, len(rows), size)]


def post(http: httpx.Client, path: str, body: str) -> float:
    start = time.perf_counter()
    http.post(path, content=body).raise_for_status()
    return time.perf_counter() - start


def latency(http: httpx.Client, path: str, rows: list[dict[str, str]]) -> str:
    seconds = [post(http, path, body) for body in bodies(rows, 1)]
    median, p99 = 1000 * np.quantile(seconds, [0.5, 0.99])
    return f"median {median:.1f} ms, p99 {p99:.1f} ms"


@contextmanager
def explaining(http: httpx.Client, rows: list[dict[str, str]]) -> Iterator[None]:
    """Keep the server explaining until the block ends."""
    done, body = threading.Event(), bodies(rows[:20], 20)[0]

    def keep_busy() -> None:
        while not done.is_set():
            post(http, "/explain", body)

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(keep_busy)
        try:
            yield
        finally:
            done.set()
        busy.result()


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--model", default="who", show_default=True)
@click.option("--deaths", type=click.IntRange(BATCH), default=100_000, show_default=True)
def main(data: Path, model: str, deaths: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        archive = write_archive(real_deaths(data), deaths, Path(folder, "deaths.csv"))
        out = Path(folder, "causes.csv")
        command = measure(*NARRATIVE, "predict", archive, "--model", model, "--out", out)
        with archive.open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
    click.echo(f"Command line, whole process: {deaths / command.seconds:,.0f} deaths a second")

    with serving(model) as http:
        click.echo(f"One death: {latency(http, '/predict', rows[:SINGLES])}")
        post(http, "/explain", bodies(rows[:1], 1)[0])  # starts the worker
        click.echo(f"One explanation: {latency(http, '/explain', rows[:100])}")
        with explaining(http, rows):
            busy = latency(http, "/predict", rows[SINGLES : 2 * SINGLES])
        click.echo(f"One death, while explaining: {busy}")

    batches = bodies(rows, BATCH)
    for clients in (1, 2):
        with serving(model) as http, ThreadPoolExecutor(clients) as pool:  # with cold caches
            start = time.perf_counter()
            list(pool.map(partial(post, http, "/predict"), batches))
            seconds = time.perf_counter() - start
        click.echo(
            f"Batches of {BATCH:,}, {clients} at a time: {deaths / seconds:,.0f} deaths a second, "
            f"{command.seconds / seconds:.0%} of the command line"
        )


if __name__ == "__main__":
    main()
