"""Hand each task to a worker of the kind that it needs, and give the results in order."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from narrative.runtime.tasks import unpack

_QUEUED = 2  # unfinished tasks for each worker, so that none waits for its next
_HELD = 8  # with those that await a worker, or finished ahead of their turn


class Place(Enum):
    CORE = auto()  # a worker that sees no GPU
    GPU = auto()  # a worker that has one GPU to itself
    HERE = auto()  # the calling process, for a task that spreads its own work


@dataclass(frozen=True)
class Pool:
    submit: Callable[[Any], Future[bytes]]
    size: Callable[[], int]  # the number of workers now


@dataclass
class _Drawn:
    task: Any
    place: Place
    future: Future[bytes] | None = None


class _Lane:
    """The pools of one place, and the unfinished tasks of each."""

    def __init__(self, pools: list[Pool]) -> None:
        self.running: dict[Pool, list[Future[bytes]]] = {pool: [] for pool in pools}
        self.refresh()

    def refresh(self) -> None:
        self.sizes = {pool: pool.size() for pool in self.running}
        for futures in self.running.values():
            futures[:] = [future for future in futures if not future.done()]

    def _load(self, pool: Pool) -> float:
        return len(self.running[pool]) / self.sizes[pool]

    def has_room(self) -> bool:
        return any(self._load(pool) < _QUEUED for pool in self.running)

    def offer(self, drawn: _Drawn) -> None:
        """Give the task to the least busy pool, if that has room."""
        if drawn.future is None and self.has_room():
            pool = min(self.running, key=self._load)
            drawn.future, drawn.task = pool.submit(drawn.task), None
            self.running[pool].append(drawn.future)


def in_order(
    function: Callable[[Any], Any],
    tasks: Iterator[tuple[Any, Place]],
    start_pools: Callable[[Place], list[Pool]],
    look_ahead: bool,
) -> Iterator[Any]:
    """The results of the tasks. A place's workers start when its first task is drawn.

    With `look_ahead`, tasks that must wait are drawn too, in search of work for another place.

    `joblib.Parallel` would draw every task however slowly the results are used, so that memory
    grows with the archive. It also sends the function with each batch, and has one kind of worker.
    """
    held: deque[_Drawn] = deque()
    lanes = {Place.HERE: _Lane([])}

    def wants_task() -> bool:
        workers = sum(sum(lane.sizes.values()) for lane in lanes.values())
        if len(held) >= _HELD * max(workers, 1):
            return False
        return look_ahead or not held or any(lane.has_room() for lane in lanes.values())

    while True:
        for lane in lanes.values():
            lane.refresh()
        for drawn in held:
            lanes[drawn.place].offer(drawn)
        while wants_task() and (pair := next(tasks, None)):
            held.append(drawn := _Drawn(*pair))
            if drawn.place not in lanes:
                lanes[drawn.place] = _Lane(start_pools(drawn.place))
            lanes[drawn.place].offer(drawn)
        if not held:
            return
        if held[0].place is Place.HERE:
            yield function(held.popleft().task)
        elif (first := held[0].future) and first.done():
            held.popleft()
            yield unpack(first.result())
        else:
            queues = (futures for lane in lanes.values() for futures in lane.running.values())
            wait([future for futures in queues for future in futures], return_when=FIRST_COMPLETED)
