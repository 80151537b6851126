"""The service's explanations run in a process of their own, so that predictions never wait."""

import threading
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from functools import partial

from narrative.explain.explainer import explain_chunk
from narrative.explain.explanation import Explanation
from narrative.model.model import Model
from narrative.records.records import Records
from narrative.runtime.pools import local_pool
from narrative.runtime.scheduling import Pool
from narrative.runtime.tasks import unpack


def _explain(model: Model, task: tuple[Records, int]) -> list[Explanation]:
    return explain_chunk(model, *task)


class ExplanationWorker:
    """Starts on first use and takes requests in turn."""

    def __init__(self, model: Model) -> None:
        self._function = partial(_explain, model)
        self._turn, self._resources = threading.Lock(), ExitStack()
        self._pool: Pool | None = None

    def explain(self, records: Records, seed: int) -> list[Explanation]:
        with self._turn:
            try:
                return self._run(records, seed)
            except BrokenExecutor:  # the system killed it, perhaps long ago
                self.close()
                return self._run(records, seed)

    def _run(self, records: Records, seed: int) -> list[Explanation]:
        self._pool = self._pool or self._resources.enter_context(local_pool(self._function, 1))
        return unpack(self._pool.submit((records, seed)).result())

    def close(self) -> None:
        self._pool = None
        self._resources.close()
