"""NumPy's matrix products on one thread.

Scoring makes thousands of small ones. Their threads wait for each other, which makes it several
times slower whenever another program has a core.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def _libraries() -> Any:
    """Finding them takes longer than scoring a death."""
    import_module("numpy")  # only a loaded library is found
    return ThreadpoolController().select(user_api="blas")


class _SharedLimit:
    """The limit belongs to the process, so the last thread to leave lifts it."""

    def __init__(self) -> None:
        self._lock, self._limit, self._holders = threading.Lock(), ExitStack(), 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._limit.enter_context(_libraries().limit(limits=1))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limit.close()


one_blas_thread = _SharedLimit()
