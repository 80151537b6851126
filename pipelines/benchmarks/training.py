"""Training speed on the adults' narratives: the default preset beside the paper's networks.

python -m pipelines.benchmarks.training PHMRC_FOLDER
"""

import argparse
import os
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from narrative.features.encoder import Encoder
from narrative.learners.base import Task
from narrative.learners.registry import learner_class
from narrative.learners.settings import load_settings
from narrative.records.reader import read
from narrative.text.vectors import word_vectors
from narrative.text.vocabulary import Vocabulary
from pipelines.benchmarks.measuring import NARRATIVE, measure
from pipelines.phmrc import show

NETWORKS = ("lstm", "cnn", "dense")


def epoch_seconds(file: Path) -> dict[str, dict[str, float]]:
    """One epoch of one network on one core, on every adult, with the same tokens for both."""
    import torch

    import narrative.learners.networks.training  # noqa: F401  # not to be timed

    deaths, default = read(file, module="adult"), load_settings()
    vocabulary = Vocabulary.fit(deaths.narratives, default.text)
    inputs = Encoder.of(vocabulary, None).encode(deaths)
    vectors = word_vectors(
        vocabulary.words, inputs.tokens, default.vectors, default.transformer, default.seed
    )
    causes, labels = np.unique(deaths.causes, return_inverse=True)
    task = Task(tuple(causes), default, words=vocabulary.words, vectors=vectors)
    torch.set_num_threads(1)
    seconds: dict[str, dict[str, float]] = {"default": {}, "paper": {}}
    for preset, epochs in (("default", 4), ("paper", 1)):
        settings = load_settings(preset).changed(network={"members": 1})
        for name in NETWORKS:
            start = time.process_time()
            learner_class(name)(replace(task, settings=settings, epochs=epochs)).fit(
                inputs, labels, 0
            )
            seconds[preset][name] = (time.process_time() - start) / epochs
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--paper-epochs", type=int, default=10, help="assumed for the projection")
    given = parser.parse_args()
    file, paper = given.data / "narratives.csv", load_settings("paper")
    with TemporaryDirectory() as folder:
        os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{folder}/mlflow.db"
        command = "train", file, "--module", "adult", "--out", Path(folder, "model")
        run = measure(*NARRATIVE, *command, memory=True)
    with threadpool_limits(1):
        seconds = epoch_seconds(file)
    for epoch, members in ((seconds["default"], 1), (seconds["paper"], paper.network.members)):
        epoch["all"] = epoch["lstm"] + epoch["cnn"] + members * epoch["dense"]
    rows = [
        (network, default, seconds["paper"][network], seconds["paper"][network] / default)
        for network, default in seconds["default"].items()
    ]
    show("Seconds an epoch", ["network", "default", "paper", "ratio"], rows)
    # The folds together pass over the data folds - 1 times, and the final fit once more.
    projected = seconds["paper"]["all"] * paper.folds * given.paper_epochs / (os.cpu_count() or 1)
    print(
        f"\nDefault training: {run.seconds:,.0f} s ({run.cpu_seconds:,.0f} s of CPU), "
        f"largest process {run.peak_mb:,.0f} MB"
    )
    print(
        f"Paper preset, projected: {projected:,.0f} s, {projected / run.seconds:.0f} times as long"
    )


if __name__ == "__main__":
    main()
