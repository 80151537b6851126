"""Fit and evaluate every method on every split, in parallel, keeping what is finished."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from narrative.ensemble.training import fit_model
from narrative.learners.placement import place_of_training
from narrative.learners.registry import cost_of
from narrative.learners.settings import Settings
from narrative.records.records import Records
from narrative.runtime.errors import InputError, option
from narrative.runtime.parallel import Compute, resume_tasks
from narrative.runtime.scheduling import Place
from narrative.validation.evaluation import evaluate
from narrative.validation.protocols import BY_SITE, RESAMPLED, Split, splits
from narrative.validation.results import Result, from_json, to_json

log = logging.getLogger(__name__)

_POPULATIONS = 500  # as in the published protocol
_FEW_SPLITS = 5
_MOST_DRAWS = 100
_FEW_DRAWS = 20  # for a method that runs again on each


@dataclass(frozen=True)
class ValidationPlan:
    """A validation's design. All its methods share the splits and the draws."""

    methods: tuple[str, ...]
    protocol: str
    splits: int
    draws: int
    train_size: int | None = None
    test_size: int | None = None


def make_plan(
    methods: Sequence[str],
    protocol: str = "dirichlet",
    splits: int | None = None,
    draws: int | None = None,
    train_size: int | None = None,
    test_size: int | None = None,
) -> ValidationPlan:
    """Check the choices, and fill in as many splits and draws as the methods' cost allows."""
    costs = [cost_of(method) for method in methods]
    counts = (len(methods), splits, draws, train_size, test_size)
    if any(count is not None and count < 1 for count in counts):
        raise InputError("Give at least one method, and splits, draws and sizes of 1 or more.")
    if protocol in BY_SITE and (train_size or test_size):
        raise InputError(
            "Each site's deaths are its test set. Leave out "
            f"{option('train_size')} and {option('test_size')}."
        )
    if protocol in BY_SITE and splits:
        log.warning("Each site makes one split, so %s is not used.", option("splits"))
    if protocol not in RESAMPLED and (draws or 1) > 1:
        log.warning(
            "The %s protocol scores test deaths as they are, so %s is not used.",
            protocol,
            option("draws"),
        )
    if splits is None:
        splits = _POPULATIONS if all(cost.quick_to_fit for cost in costs) else _FEW_SPLITS
    most_draws = _FEW_DRAWS if any(cost.slow_per_population for cost in costs) else _MOST_DRAWS
    if protocol not in RESAMPLED:
        draws = 1
    elif protocol in BY_SITE:
        draws = draws or most_draws
    else:
        draws = draws or min(most_draws, math.ceil(_POPULATIONS / splits))
    return ValidationPlan(
        tuple(dict.fromkeys(methods)), protocol, splits, draws, train_size, test_size
    )


@contextmanager
def quiet_training() -> Iterator[None]:
    """Hold back the remarks of training, which every split would repeat. Warnings still show."""
    logger = logging.getLogger("narrative")
    level = logger.level
    logger.setLevel(max(logger.getEffectiveLevel(), logging.WARNING))
    try:
        yield
    finally:
        logger.setLevel(level)


@contextmanager
def _naming(method: str, split: Split) -> Iterator[None]:
    """A complaint about one split's deaths would otherwise seem to be about the whole table."""
    try:
        yield
    except InputError as error:
        raise InputError(f"With {method} on split {split.name}: {error}") from error


def _fit_and_evaluate(
    records: Records,
    plan: ValidationPlan,
    settings: Settings,
    compute: Compute,
    task: tuple[str, Split],
) -> bytes:
    method, split = task
    train, test = records.take(split.train), records.take(split.test)
    with quiet_training(), _naming(method, split):
        model = fit_model(train, method, settings, compute)
        results = evaluate(model, train, test, plan.protocol, plan.draws, settings.seed, split.name)
    # A learner that is also a named method has a fit of its own, which borrows nothing.
    others = set(plan.methods) - {method}
    return to_json([result for result in results if result.method not in others]).encode()


def run_plan(
    records: Records, plan: ValidationPlan, settings: Settings, compute: Compute, work: Path
) -> list[Result]:
    """All results of a plan. Each finished task leaves a file in `work` and is not run again."""
    chosen_splits = splits(
        records, plan.protocol, plan.splits, settings.seed, plan.train_size, plan.test_size
    )
    # Split by split, so that a method that cannot run on these deaths fails early.
    tasks = [
        (f"{number}-{method}.json", (method, split))
        for number, split in enumerate(chosen_splits)
        for method in plan.methods
    ]

    def place(task: tuple[str, Split]) -> Place:
        # A lone fit spreads its own folds over the workers.
        return Place.HERE if len(tasks) == 1 else place_of_training(task[0], settings)

    run = partial(_fit_and_evaluate, records, plan, settings, compute)
    finished = resume_tasks(run, tasks, compute, work, "Validating", len(tasks), place=place)
    results = [result for text in finished for result in from_json(text.decode())]
    if not results:
        raise InputError(
            "No test death belongs to a module that its training deaths have, so nothing can be "
            "scored. Give two sites or more the same module, or set "
            f"{option('protocol')} to holdout."
        )
    return results
