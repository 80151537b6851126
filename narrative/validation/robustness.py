"""The perturbation experiment: how far cause fractions move when the probbase is disturbed."""

import logging
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress, product

import numpy as np
import pandas as pd

from narrative.features.inputs import Inputs
from narrative.learners.contracts import UNDETERMINED
from narrative.learners.expert.grades import IMPOSSIBLE, INEVITABLE, VALUES, nearest_steps
from narrative.learners.expert.table import ProbbaseMethod
from narrative.runtime.arrays import Flags, Floats, Ints
from narrative.runtime.parallel import SERIAL, Compute, run_tasks
from narrative.validation.metrics import csmf_accuracy

# The share of cells that change, and by how many grades.
SETTINGS = tuple(product((0.25, 0.5), (1, 2, 3)))
TOP = 10
SENSITIVE = 0.25  # the share of all runs in which a sensitive cause leaves or enters the top ten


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

    @cached_property
    def original_ranks(self) -> Ints:
        return ranks(self.original)

    @cached_property
    def run_ranks(self) -> Ints:
        """SETTINGS by repeats by causes. Each run is ranked alone: in a mean, changes cancel."""
        return ranks(self.runs)

    @cached_property
    def top_at_first(self) -> Flags:
        """Which causes are among the top ten under the original probbase."""
        return in_top(self.original)

    @cached_property
    def top_in_runs(self) -> Flags:
        return in_top(self.runs)

    @property
    def kept(self) -> Ints:
        """SETTINGS by repeats: how many of the original top ten each run has in its own."""
        return (self.top_in_runs & self.top_at_first).sum(axis=-1)

    @property
    def crossings(self) -> Floats:
        """For each cause, the share of all runs in which it left or entered the top ten."""
        return (self.top_in_runs != self.top_at_first).mean(axis=(0, 1))

    def sensitive(self) -> Ints:
        """The causes that often leave or enter the top ten, the most often first."""
        order = np.argsort(-self.crossings, kind="stable")
        return order[self.crossings[order] >= SENSITIVE]

    def table(self) -> pd.DataFrame:
        """One row for each setting and cause."""
        tables = []
        for setting, (share, size) in enumerate(SETTINGS):
            runs, run_ranks = self.runs[setting], self.run_ranks[setting]
            columns = {
                "share": share,
                "steps": size,
                "cause": self.causes,
                "original": self.original,
                "mean": runs.mean(axis=0),
                "minimum": runs.min(axis=0),
                "maximum": runs.max(axis=0),
                "original_rank": _blank_last(self.original_ranks),
                "rank": _blank_last(ranks(runs.mean(axis=0))),
                "best_rank": _blank_last(run_ranks.min(axis=0)),
                "worst_rank": _blank_last(run_ranks.max(axis=0)),
                "runs_in_top_ten": self.top_in_runs[setting].sum(axis=0),
            }
            tables.append(pd.DataFrame(columns))
        return pd.concat(tables, ignore_index=True)

    def run_table(self) -> pd.DataFrame:
        """One row for each run."""
        rows = []
        for setting, (share, size) in enumerate(SETTINGS):
            for repeat, fractions in enumerate(self.runs[setting]):
                top = self.top_in_runs[setting, repeat]
                rows.append(
                    {
                        "share": share,
                        "steps": size,
                        "run": repeat + 1,
                        "top_causes_kept": self.kept[setting, repeat],
                        "csmf_accuracy": csmf_accuracy(self.original, fractions),
                        "undetermined": fractions[-1],
                        "left": "; ".join(compress(self.causes, self.top_at_first & ~top)),
                        "entered": "; ".join(compress(self.causes, top & ~self.top_at_first)),
                    }
                )
        return pd.DataFrame(rows)


def ranks(fractions: Floats) -> Ints:
    """1 for the largest cause along the last axis. Undetermined, the last, always ranks last."""
    keys = -fractions
    keys[..., -1] = np.inf
    return np.argsort(keys, kind="stable").argsort() + 1


def in_top(fractions: Floats) -> Flags:
    """The top ten causes along the last axis, without Undetermined or any that has no deaths."""
    top = (ranks(fractions) <= TOP) & (fractions > 0)
    top[..., -1] = False
    return top


def _blank_last(ranked: Ints) -> pd.api.extensions.ExtensionArray:
    """Undetermined is no cause, so a table gives it no rank."""
    return pd.array([*ranked[:-1], None], dtype="Int64")


def _fractions(learner: ProbbaseMethod, inputs: Inputs) -> Floats:
    estimate = learner.fractions(inputs)
    return np.append(estimate.fractions, estimate.undetermined)


def _disturbed_fractions(
    learner: ProbbaseMethod, inputs: Inputs, seed: int, task: tuple[int, int]
) -> Floats:
    setting, repeat = task
    changed = perturbed(learner, *SETTINGS[setting], np.random.default_rng([seed, setting, repeat]))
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
    runs = run_tasks(
        partial(_disturbed_fractions, learner, inputs, seed),
        tasks,
        compute,
        "Probbases",
        len(tasks),
    )
    return Experiment(
        (*learner.task.causes, UNDETERMINED),
        len(inputs),
        original,
        np.reshape(list(runs), (len(SETTINGS), repeats, -1)),
    )
