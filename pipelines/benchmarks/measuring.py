"""Time a whole process, and watch the memory of it and its workers (Linux only)."""

import os
import re
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

NARRATIVE = (sys.executable, "-m", "narrative")


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_mb: float  # of the largest single process; 0 unless memory was watched


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _watch(pid: int, peaks: list[float], done: threading.Event) -> None:
    # The kernel keeps each process's high-water mark, so a peak between two looks still counts.
    while not done.wait(0.1):
        with suppress(psutil.Error, OSError):
            for member in [pid, *(child.pid for child in psutil.Process(pid).children(True))]:
                status = Path(f"/proc/{member}/status").read_text()
                peaks += [int(kb) * 1024 / 1e6 for kb in re.findall(r"VmHWM:\s*(\d+)", status)]


def _keep_to_one_core() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def measure(*command: object, memory: bool = False, one_core: bool = False) -> Usage:
    """Run a command to its end. A failure stops the benchmark with what the command printed."""
    peaks, done = [0.0], threading.Event()
    with tempfile.TemporaryFile("w+") as printed:
        cpu, start = _children_cpu(), time.perf_counter()
        arguments, prepare = list(map(str, command)), _keep_to_one_core if one_core else None
        with subprocess.Popen(
            arguments, stdout=printed, stderr=printed, preexec_fn=prepare
        ) as process:
            if memory:
                threading.Thread(target=_watch, args=(process.pid, peaks, done)).start()
        seconds = time.perf_counter() - start
        done.set()
        if process.returncode:
            printed.seek(0)
            sys.exit(f"{command} failed:\n{printed.read()}")
    return Usage(seconds, _children_cpu() - cpu, max(peaks))


@contextmanager
def serving(model: str) -> Iterator[httpx.Client]:
    """A client of `narrative serve`, which runs on a free port of loopback meanwhile."""
    command = [*NARRATIVE, "serve", "--port=0", f"--model={model}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            line = server.stderr.readline()
            if not line.startswith("Serving at "):
                sys.exit(line + server.stderr.read())
            url, headers = line.split()[2], {"Content-Type": "application/json"}
            with httpx.Client(base_url=url, headers=headers, timeout=600, trust_env=False) as http:
                yield http
        finally:
            server.terminate()
