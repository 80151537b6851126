"""Run independent tasks in this process, in local workers or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from narrative.runtime.progress import progress
from narrative.runtime.tasks import call, inside_task, unpack

if TYPE_CHECKING:
    from narrative.runtime.pools import Pool

Task = TypeVar("Task")
Result = TypeVar("Result")

_QUEUED = 2  # unfinished tasks for each worker, so that none waits for its next
_HELD = 8  # with those that finished ahead of their turn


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
) -> Generator[Result, None, None]:
    """Yield each task's result in order, drawing tasks only as workers come free.

    `function` travels to each worker once, so bind large things to it and keep tasks small.
    Each call starts its own workers, though never more than it has tasks for. Without a label
    there is no progress bar.
    """
    with closing(_results(function, iter(tasks), SERIAL if inside_task() else compute)) as results:
        yield from progress(results, label, total) if label else results


def _results(
    function: Callable[[Task], Result], tasks: Iterator[Task], compute: Compute
) -> Generator[Result, None, None]:
    first = list(islice(tasks, 1 if compute.cluster or compute.workers == 1 else 2))
    if len(first) == 2:
        first += islice(tasks, max(0, (compute.workers or _cores()) - 2))
    workers = min(len(first), compute.workers or (_cores() if len(first) > 1 else 1))
    tasks = chain(first, tasks)
    if workers == 0 or (workers == 1 and not compute.cluster):
        yield from (call(function, task) for task in tasks)
        return

    from narrative.runtime.pools import cluster_pool, local_pool

    address = compute.cluster
    with cluster_pool(function, address) if address else local_pool(function, workers) as pool:
        yield from _in_order(pool, tasks)


def _cores() -> int:
    """The cores that this process may use, which a container or a batch job can limit."""
    from joblib import cpu_count

    return cpu_count()


def _in_order(pool: "Pool", tasks: Iterator[Any]) -> Iterator[Any]:
    held: deque[Future[bytes]] = deque()
    while True:
        workers = pool.size()
        running = [future for future in held if not future.done()]
        room = min(_QUEUED * workers - len(running), _HELD * workers - len(held))
        fresh = [pool.submit(task) for task in islice(tasks, max(0, room))]
        held += fresh
        if not held:
            return
        if held[0].done():
            yield unpack(held.popleft().result())
        else:
            wait(running + fresh, return_when=FIRST_COMPLETED)
