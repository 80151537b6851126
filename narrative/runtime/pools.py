"""The two sources of workers: processes on this machine, and a Dask cluster."""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from narrative.runtime.errors import InputError, option
from narrative.runtime.scheduling import Pool
from narrative.runtime.tasks import ONE_THREAD, Parcel, pack

_PATIENCE = 60  # seconds to wait for a scheduler's first worker; a quarter of it for its answer
_parcel: Parcel  # in a local worker, what it runs


def _start_worker(parcel: Parcel, lifeline: Connection) -> None:
    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()  # nothing is ever sent: this returns when the parent is gone
        os._exit(1)

    global _parcel
    _parcel = parcel
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=end_with_parent, daemon=True).start()


def _run_local(task: bytes) -> bytes:
    return _parcel.run(task)


@contextmanager
def local_pool(
    function: Callable[[Any], Any], workers: int, environment: Mapping[str, str] | None = None
) -> Iterator[Pool]:
    # Unlike the standard executor, loky neither forks nor runs the user's script again.
    from joblib.externals.loky import ProcessPoolExecutor

    # loky replaces a worker whose memory has grown, as it does on importing torch. No work is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    lifeline, parent_end = Pipe(duplex=False)
    executor = ProcessPoolExecutor(
        workers,
        initializer=_start_worker,
        initargs=(Parcel(pack(function)), lifeline),
        env={**ONE_THREAD, **(environment or {})},
    )
    with lifeline, parent_end:
        try:
            yield Pool(lambda task: executor.submit(_run_local, pack(task)), lambda: workers)
        except BrokenExecutor as error:
            raise InputError(
                "A worker process was killed, most likely for lack of memory. Lower "
                f"{option('workers')}, and run it again."
            ) from error
        finally:
            executor.shutdown(kill_workers=True)


def _connect(address: str) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=_PATIENCE / 4, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Give the address that "
            f"`dask scheduler` prints, or leave out {option('cluster')}."
        ) from error


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_PATIENCE)
    except TimeoutError as error:
        raise InputError(
            f"The scheduler at {address} has no workers. Start some with "
            f"`dask worker {address} --nthreads 1`."
        ) from error
    ours = version("narrative-va")
    # A lambda travels whole, so it also runs where this package is missing.
    found = client.run(lambda: version("narrative-va"), on_error="return")
    if others := [worker for worker, theirs in found.items() if theirs != ours]:
        raise InputError(
            f"The worker at {others[0]} does not have narrative-va {ours}. Install that "
            "version on the scheduler and on every worker."
        )


@contextmanager
def cluster_pool(function: Callable[[Any], Any], address: str) -> Iterator[Pool]:
    try:
        import dask
        from distributed import KilledWorker
    except ImportError as error:
        raise InputError(
            'A cluster needs Dask. Install it with: pip install "dask[distributed]"'
        ) from error

    quiet = {"distributed.admin.large-graph-warning-threshold": "4 GB"}
    with dask.config.set(quiet), _connect(address) as client:
        _check_workers(client, address)
        # As a task's result, not scattered data, the parcel outlives any worker that holds it.
        parcel = client.submit(Parcel, pack(function), pure=False)
        executor = client.get_executor(pure=False)
        try:
            yield Pool(
                lambda task: executor.submit(Parcel.run, parcel, pack(task)),
                lambda: max(1, len(client.nthreads())),
            )
        except KilledWorker as error:
            raise InputError(
                "Several cluster workers died on one task, most likely for lack of memory. Raise "
                "their memory limit, and run it again."
            ) from error
        except Exception as error:
            # Dask reports a lost scheduler with whatever error its current call meets.
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise InputError(
                f"The scheduler at {address} went away. Start it, and run the work again."
            ) from error
