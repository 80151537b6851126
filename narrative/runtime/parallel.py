"""Run independent tasks in this process, in local workers or on a Dask cluster."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from narrative.runtime.outputs import whole_file
from narrative.runtime.progress import progress
from narrative.runtime.tasks import call, inside_task, unpack

if TYPE_CHECKING:
    from narrative.runtime.pools import Pool

log = logging.getLogger(__name__)

Task = TypeVar("Task")
Result = TypeVar("Result")

_QUEUED = 2  # unfinished tasks for each worker, so that none waits for its next
_HELD = 8  # with those that finished ahead of their turn


@dataclass(frozen=True)
class Compute:
    """Where work runs. It never changes a result.

    Args:
        workers: Processes on this machine. By default, one for each core.
        cluster: The address of a Dask scheduler, whose workers are used instead.
    """

    workers: int | None = None
    cluster: str | None = None


SERIAL = Compute(workers=1)


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    compute: Compute,
    label: str = "",
    total: int | None = None,
    *,
    few: int = 1,
) -> Generator[Result, None, None]:
    """Yield each task's result in order, drawing tasks only as workers come free.

    Args:
        function: Travels to each worker once, so bind large things to it and keep tasks small.
        tasks: The function's arguments. They may be a stream that does not fit in memory.
        compute: Where they run. Each call starts its own workers, never more than it has tasks.
        label: Of the progress bar. Without one there is no bar.
        total: The number of tasks, for the bar.
        few: Unless `compute` asks for workers, this many tasks are not worth starting any.
    """
    with closing(_results(function, iter(tasks), compute, few)) as results:
        yield from progress(results, label, total) if label else results


def resume_tasks(
    function: Callable[[Task], bytes],
    tasks: Iterable[tuple[str, Task]],
    compute: Compute,
    work: Path | None,
    label: str = "",
    total: int | None = None,
    *,
    few: int = 1,
) -> Generator[bytes, None, None]:
    """`run_tasks`, but each result is kept in `work`, and a task that has one does not run again.

    Args:
        function: Gives bytes, such as JSON or safetensors, since pickles are never stored.
        tasks: Pairs of a file name and a task. Tasks with one name must have one result.
        work: A folder from `resumable`. Without one, nothing is kept.
    """
    if work is None:
        results = _results(function, (task for _, task in tasks), compute, few)
    else:
        results = _kept_results(function, tasks, compute, few, work)
    with closing(results):
        yield from progress(results, label, total) if label else results


def _kept_results(
    function: Callable[[Task], bytes],
    tasks: Iterable[tuple[str, Task]],
    compute: Compute,
    few: int,
    work: Path,
) -> Generator[bytes, None, None]:
    earlier = set(work.iterdir())
    drawn: deque[Path] = deque()  # the files of the tasks whose results are not yet given

    def unfinished() -> Iterator[Task]:
        resuming = False
        for name, task in tasks:
            drawn.append(work / name)
            if work / name not in earlier:
                yield task
            elif not resuming:
                resuming = True
                log.info("Resuming: what an earlier run finished is not done again.")

    def finished_earlier() -> Iterator[bytes]:
        while drawn and drawn[0] in earlier:
            yield drawn.popleft().read_bytes()

    with closing(_results(function, unfinished(), compute, few)) as results:
        for result in results:
            yield from finished_earlier()
            with whole_file(drawn.popleft()) as draft:
                draft.write_bytes(result)
            yield result
    yield from finished_earlier()


def _results(
    function: Callable[[Task], Result], tasks: Iterator[Task], compute: Compute, few: int
) -> Generator[Result, None, None]:
    workers, tasks = _count_workers(tasks, SERIAL if inside_task() else compute, few)
    if workers == 0:
        yield from (call(function, task) for task in tasks)
        return

    from narrative.runtime.pools import cluster_pool, local_pool

    address = compute.cluster
    with cluster_pool(function, address) if address else local_pool(function, workers) as pool:
        yield from _in_order(pool, tasks)


def _count_workers(tasks: Iterator[Task], compute: Compute, few: int) -> tuple[int, Iterator[Task]]:
    """The workers worth starting (0 to stay in this process), and the tasks once more."""
    if compute.cluster:
        first = list(islice(tasks, 1))
        return len(first), chain(first, tasks)
    if compute.workers == 1:
        return 0, tasks
    too_few = 1 if compute.workers else few
    first = list(islice(tasks, too_few + 1))
    if len(first) <= too_few:
        return 0, iter(first)
    most = compute.workers or _cores()
    first += islice(tasks, max(0, most - len(first)))
    workers = min(most, len(first))
    return (workers if workers > 1 else 0), chain(first, tasks)


def _cores() -> int:
    """The cores that this process may use, which a container or a batch job can limit."""
    from joblib import cpu_count

    return cpu_count()


def _in_order(pool: "Pool", tasks: Iterator[Any]) -> Iterator[Any]:
    """`joblib.Parallel` would draw every task however slowly the results are used, so that memory
    grows with the archive, and would send the function again with each batch."""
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
