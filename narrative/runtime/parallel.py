"""Run independent tasks in this process or in local workers."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from narrative.runtime.progress import progress

Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Compute:
    """Where work runs. It never changes a result."""

    workers: int | None = None  # None: one for each core
    cluster: str | None = None  # the address of a Dask scheduler


SERIAL = Compute(workers=1)


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    compute: Compute,
    label: str,
    total: int | None = None,
) -> Iterator[Result]:
    """Yield each task's result in order, drawing tasks only as workers come free."""
    from joblib import Parallel, delayed

    pool = Parallel(n_jobs=compute.workers or -1, return_as="generator", batch_size=1)
    yield from progress(pool(delayed(function)(task) for task in tasks), label, total)
