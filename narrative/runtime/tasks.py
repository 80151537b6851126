"""How one task runs. It is the same in every process, so that the place never changes a result."""

import logging
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from logging.handlers import QueueHandler
from queue import SimpleQueue
from typing import Any

from narrative.runtime.blas import one_blas_thread

ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)

_inside = ContextVar("inside_task", default=False)
# Thread counts and torch's random state belong to the process, so its tasks must take turns.
_turn = threading.RLock()


def inside_task() -> bool:
    return _inside.get()


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums split over threads round differently, so every task computes on one."""
    from threadpoolctl import threadpool_limits

    torch = sys.modules.get("torch")
    threads = torch.get_num_threads() if torch else 0
    before = {name: os.environ[name] for name in ONE_THREAD if name in os.environ}
    os.environ.update(ONE_THREAD)  # for the libraries that the task is the first to load
    try:
        with one_blas_thread(), threadpool_limits(1):
            if torch:
                torch.set_num_threads(1)
            yield
    finally:
        if torch:
            torch.set_num_threads(threads)
        for name in ONE_THREAD:
            os.environ.pop(name, None)
        os.environ.update(before)


def call(function: Callable[[Any], Any], task: Any) -> Any:
    if inside_task():
        return function(task)
    with _turn, _one_thread():
        token = _inside.set(True)
        try:
            return function(task)
        finally:
            _inside.reset(token)


def pack(value: Any) -> bytes:
    """Bytes for the trip between processes; nothing packed is ever stored."""
    import cloudpickle

    return cloudpickle.dumps(value)


def unpack(answer: bytes) -> Any:
    """The result of `Parcel.run`. What the task logged in its worker is logged here."""
    result, messages = pickle.loads(answer)
    for message in messages:
        logger = logging.getLogger(message.name)
        if logger.isEnabledFor(message.levelno):
            logger.handle(message)
    return result


class Parcel:
    """A packed function, which a worker opens once and uses for all its tasks."""

    def __init__(self, packed: bytes) -> None:
        self.packed = packed

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Parcel, (self.packed,)

    @cached_property
    def function(self) -> Callable[[Any], Any]:
        return pickle.loads(self.packed)

    def run(self, task: bytes) -> bytes:
        log = logging.getLogger("narrative")
        messages: SimpleQueue[logging.LogRecord] = SimpleQueue()
        with _turn:
            before = log.handlers, log.propagate, log.level
            log.handlers, log.propagate = [QueueHandler(messages)], False
            log.setLevel(logging.INFO)
            try:
                result = call(self.function, pickle.loads(task))
            finally:
                log.handlers, log.propagate, level = before
                log.setLevel(level)
        return pack((result, [messages.get() for _ in range(messages.qsize())]))
