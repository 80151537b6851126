"""The perturbation experiment: how far cause fractions move when the probbase is disturbed."""

import logging
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from narrative.features.inputs import Inputs
from narrative.learners.contracts import UNDETERMINED
from narrative.learners.expert.grades import IMPOSSIBLE, INEVITABLE, VALUES, nearest_steps
from narrative.learners.expert.table import ProbbaseMethod
from narrative.runtime.arrays import Flags, Floats, Ints
from narrative.runtime.parallel import SERIAL, Compute, run_tasks

# The share of cells that change, and by how many grades.
SETTINGS = tuple(product((0.25, 0.5), (1, 2, 3)))
TOP = 10


def shifted(steps: Ints, up: Flags, size: int) -> Ints:
    """Move grades up or down. None ends impossible or inevitable; one that cannot move turns."""
    lowest, highest = IMPOSSIBLE + 1, INEVITABLE - 1
    up = np.where(up, steps < highest, steps <= lowest)
    return np.clip(steps + np.where(up, size, -size), lowest, highest)


def perturbed(
    learner: ProbbaseMethod, share: float, size: int, random: np.random.Generator
) -> ProbbaseMethod:
    """A copy with that share of the probbase's cells, priors included, moved by `size` grades."""
    table = learner.state["table"].copy()
    # Prevalence settings and learned priors are not in `steps`, so the prior goes by its values.
    steps = nearest_steps(table)
    if "steps" in learner.state:
        steps[1:] = learner.state["steps"][1:]
    cells = random.choice(table.size, round(share * table.size), replace=False)
    steps.flat[cells] = shifted(steps.flat[cells], np.arange(len(cells)) % 2 == 0, size)
    table.flat[cells] = VALUES[steps.flat[cells]]

    changed = copy(learner)
    changed.state = learner.state | {"table": table}
    if "steps" in learner.state:
        changed.state["steps"] = steps
    return changed


@dataclass(frozen=True)
class Experiment:
    """Fractions of `causes`, the last of which is the undetermined share."""

    causes: tuple[str, ...]
    deaths: int
    original: Floats
    runs: Floats  # SETTINGS by repeats by causes

    @property
    def means(self) -> Floats:
        return self.runs.mean(axis=1)

    def table(self) -> pd.DataFrame:
        """One row for each setting and cause."""
        tables = (
            pd.DataFrame(
                {
                    "share": share,
                    "steps": size,
                    "cause": self.causes,
                    "original": self.original,
                    "mean": runs.mean(axis=0),
                    "minimum": runs.min(axis=0),
                    "maximum": runs.max(axis=0),
                    "original_rank": ranks(self.original),
                    "rank": ranks(runs.mean(axis=0)),
                }
            )
            for (share, size), runs in zip(SETTINGS, self.runs, strict=True)
        )
        return pd.concat(tables, ignore_index=True)


def ranks(fractions: Floats) -> Ints:
    """1 for the largest along the last axis."""
    return np.argsort(-fractions, kind="stable").argsort() + 1


def leaders(fractions: Floats) -> Ints:
    """The top ten causes, largest first, without those that have no deaths."""
    order = np.argsort(-fractions, kind="stable")[:TOP]
    return order[fractions[order] > 0]


def _fractions(learner: ProbbaseMethod, inputs: Inputs) -> Floats:
    estimate = learner.fractions(inputs)
    return np.append(estimate.fractions, estimate.undetermined)


def _run(learner: ProbbaseMethod, inputs: Inputs, seed: int, task: tuple[int, int]) -> Floats:
    changed = perturbed(learner, *SETTINGS[task[0]], np.random.default_rng([seed, *task]))
    log = logging.getLogger("narrative.learners.expert")
    level = log.level
    log.setLevel(logging.WARNING)  # InSilicoVA would announce each of its 120 runs
    try:
        return _fractions(changed, inputs)
    finally:
        log.setLevel(level)


def run_experiment(
    learner: ProbbaseMethod,
    inputs: Inputs,
    repeats: int = 20,
    seed: int = 0,
    compute: Compute = SERIAL,
) -> Experiment:
    """Run the same deaths through `repeats` disturbed probbases for each setting."""
    original = _fractions(learner, inputs)
    tasks = list(product(range(len(SETTINGS)), range(repeats)))
    runs = run_tasks(partial(_run, learner, inputs, seed), tasks, compute, "Probbases", len(tasks))
    return Experiment(
        (*learner.task.causes, UNDETERMINED),
        len(inputs),
        original,
        np.reshape(list(runs), (len(SETTINGS), repeats, -1)),
    )
