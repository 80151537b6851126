"""Time a whole process, and watch the memory of it and its workers (Linux only)."""

import re
import resource
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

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
            for each in [pid, *(child.pid for child in psutil.Process(pid).children(True))]:
                status = Path(f"/proc/{each}/status").read_text()
                peaks += [int(kb) * 1024 / 1e6 for kb in re.findall(r"VmHWM:\s*(\d+)", status)]


def measure(*command: object, memory: bool = False) -> Usage:
    """Run a command to its end. A failure stops the benchmark with what the command printed."""
    peaks, done = [0.0], threading.Event()
    with tempfile.TemporaryFile("w+") as printed:
        cpu, start = _children_cpu(), time.perf_counter()
        with subprocess.Popen(list(map(str, command)), stdout=printed, stderr=printed) as process:
            if memory:
                threading.Thread(target=_watch, args=(process.pid, peaks, done)).start()
        seconds = time.perf_counter() - start
        done.set()
        if process.returncode:
            printed.seek(0)
            sys.exit(f"{command} failed:\n{printed.read()}")
    return Usage(seconds, _children_cpu() - cpu, max(peaks))
