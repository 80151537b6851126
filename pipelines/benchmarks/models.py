"""Scoring and explaining with other models than the shipped one, by command and from Python.

python -m pipelines.benchmarks.models DATA_FOLDER
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import narrative
from narrative.records.records import Records
from pipelines.benchmarks.archives import real_deaths, write_archive
from pipelines.benchmarks.measuring import NARRATIVE, measure
from pipelines.phmrc import show

TRAINING_DEATHS = 1500
# Each model's method and preset, then the most deaths that it scores and explains.
MODELS = {
    "default, with answers": ("ensemble", "default", 200_000, 1000),
    "tariff": ("tariff", "default", 200_000, 1000),
    "accurate, with answers": ("ensemble", "accurate", 1000, 10),
}


def archive(real: Records, answers: pd.DataFrame, size: int, path: Path, seed: int) -> Path:
    """New narratives, each beside a real death's answers with one in twenty flipped."""
    random = np.random.default_rng(seed)
    table = pd.read_csv(write_archive(real, size, path, seed), dtype=str).assign(module="adult")
    drawn = answers.sample(size, replace=True, random_state=seed).reset_index(drop=True)
    drawn = drawn.mask(random.random(drawn.shape) < 0.05, 1 - drawn).astype("Int8")
    table.join(drawn).to_csv(path, index=False)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds phmrc/")
    data = parser.parse_args().data
    os.environ["NARRATIVE_TRACKING"] = "off"
    phmrc, real = data / "phmrc", real_deaths(data)
    rows: list[tuple[object, ...]] = []
    adults = narrative.read(
        phmrc / "narratives.csv", module="adult", join=phmrc / "adult_indicators.csv"
    )
    training = adults.take(np.random.default_rng(0).permutation(len(adults))[:TRAINING_DEATHS])
    with TemporaryDirectory() as name:
        scratch = Path(name)
        for label, (method, preset, scored, explained) in MODELS.items():
            narrative.train(training, folder := scratch / label, method, preset)
            model = narrative.load(folder)
            for command, most in (("predict", scored), ("explain", explained)):
                for size in sorted({1, min(1000, most), most}):
                    file = archive(real, adults.answers, size, scratch / "deaths.csv", len(rows))
                    out = scratch / ("causes.csv" if command == "predict" else "pages")
                    cost = measure(*NARRATIVE, command, file, "--model", folder, "--out", out)
                    start = time.perf_counter()
                    if command == "predict":
                        model.predict(narrative.read(file))
                    else:
                        narrative.write_explanations(model, narrative.read(file), out)
                    rows.append((label, command, size, cost.seconds, time.perf_counter() - start))
    show("Seconds", ["model", "command", "deaths", "command line", "Python"], rows)


if __name__ == "__main__":
    main()
