"""Progress bars, on standard error and only at a terminal."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, label: str, total: int | None = None) -> tqdm:
    """Iterate with a bar that shows the time left. Without items, call `update` on the bar."""
    return tqdm(items, desc=label, total=total, disable=None, leave=False, delay=0.5)
