"""Run independent tasks in this process, in local workers or on a Dask cluster."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from narrative.runtime.gpus import showing_only, usable_gpus
from narrative.runtime.outputs import whole_file
from narrative.runtime.progress import progress
from narrative.runtime.scheduling import Place, Pool, in_order
from narrative.runtime.tasks import call, inside_task

log = logging.getLogger(__name__)

Task = TypeVar("Task")
Result = TypeVar("Result")
Placing = Place | Callable[[Task], Place]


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
    place: Placing[Task] = Place.CORE,
) -> Generator[Result, None, None]:
    """Yield each task's result in order, drawing tasks only as workers come free.

    Args:
        function: Travels to each worker once, so bind large things to it and keep tasks small.
        tasks: The function's arguments. They may be a stream that does not fit in memory.
        compute: Where they run. Each call starts its own workers, never more than it has tasks.
        label: Of the progress bar. Without one there is no bar.
        total: The number of tasks, for the bar.
        few: Unless `compute` asks for workers, this many tasks are not worth starting any.
        place: The kind of worker for every task, or a function that gives each task's.
    """
    with closing(_results(function, iter(tasks), compute, few, place)) as results:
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
    place: Placing[Task] = Place.CORE,
) -> Generator[bytes, None, None]:
    """`run_tasks`, but each result is kept in `work`, and a task that has one does not run again.

    Args:
        function: Gives bytes, such as JSON or safetensors, since pickles are never stored.
        tasks: Pairs of a file name and a task. Tasks with one name must have one result.
        work: A folder from `resumable`. Without one, nothing is kept.
    """
    run = partial(_results, function, compute=compute, few=few, place=place)
    results = _kept_results(run, tasks, work) if work else run(task for _, task in tasks)
    with closing(results):
        yield from progress(results, label, total) if label else results


def _kept_results(
    run: Callable[[Iterator[Task]], Generator[bytes, None, None]],
    tasks: Iterable[tuple[str, Task]],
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

    with closing(run(unfinished())) as results:
        for result in results:
            yield from finished_earlier()
            with whole_file(drawn.popleft()) as draft:
                draft.write_bytes(result)
            yield result
    yield from finished_earlier()


def _results(
    function: Callable[[Task], Result],
    tasks: Iterator[Task],
    compute: Compute,
    few: int,
    place: Placing[Task],
) -> Generator[Result, None, None]:
    workers, tasks = _count_workers(tasks, SERIAL if inside_task() else compute, few)
    placed = ((task, place if isinstance(place, Place) else place(task)) for task in tasks)
    if workers == 0:
        for task, where in placed:
            yield function(task) if where is Place.HERE else call(function, task)
        return
    if compute.cluster:  # its workers have whatever GPU they were started with
        placed = ((task, Place.CORE if where is Place.GPU else where) for task, where in placed)

    from narrative.runtime.pools import cluster_pool, local_pool

    with ExitStack() as started:

        def start_pools(where: Place) -> list[Pool]:
            if compute.cluster:
                pools = [cluster_pool(function, compute.cluster)]
            elif where is Place.GPU:
                gpus = usable_gpus()[:workers]
                pools = [local_pool(function, 1, showing_only(gpu)) for gpu in gpus]
            else:
                pools = [local_pool(function, workers, showing_only(None))]
            return [started.enter_context(pool) for pool in pools]

        yield from in_order(function, placed, start_pools, look_ahead=callable(place))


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
