"""Progress bars, on standard error and only at a terminal."""

import multiprocessing
from collections.abc import Iterable
from threading import RLock
from typing import Any

from tqdm import tqdm

# The default lock is a system semaphore, which costs a helper process and outlives a killed run.
tqdm.set_lock(RLock())


def progress(items: Iterable[Any] | None, label: str, total: int | None = None) -> tqdm:
    """Iterate with a bar that shows the time left. Without items, call `update` on the bar."""
    in_worker = multiprocessing.parent_process() is not None  # its bars would garble the parent's
    return tqdm(items, desc=label, total=total, disable=in_worker or None, leave=False, delay=0.5)
