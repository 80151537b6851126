import logging
import os
import subprocess
import sys
import time
from functools import partial

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from narrative.runtime.errors import InputError
from narrative.runtime.parallel import SERIAL, Compute, resume_tasks, run_tasks

TWO = Compute(workers=2)


def run(function, tasks, compute):
    return list(run_tasks(function, tasks, compute, "Testing"))


def test_results_come_in_order_though_tasks_finish_out_of_it():
    def slow_first(task):
        time.sleep(0.3 if task == 0 else 0)
        return task, os.getpid()

    tasks, processes = zip(*run(slow_first, range(40), TWO), strict=True)
    assert tasks == tuple(range(40))
    assert os.getpid() not in processes


@pytest.mark.parametrize(("compute", "most"), [(SERIAL, 1), (TWO, 16)])
def test_tasks_are_drawn_only_a_little_ahead(compute, most):
    tasks = iter(range(1000))
    results = run_tasks(lambda task: time.sleep(0.5 if task == 0 else 0), tasks, compute, "")
    next(results)
    results.close()
    assert next(tasks) <= most


@pytest.mark.parametrize("compute", [Compute(), TWO])
def test_a_lone_task_starts_no_worker(compute):
    assert run(lambda _: os.getpid(), [0], compute) == [os.getpid()]
    assert run(abs, [], compute) == []


def test_the_function_is_packed_once_and_opened_once_by_each_worker():
    packings = []

    class Load:
        def __reduce__(self):
            packings.append(1)
            return os.urandom, (8,)

    assert len(set(run(partial(lambda load, _: load, Load()), range(30), TWO))) <= 2
    assert packings == [1]


@pytest.mark.parametrize("compute", [SERIAL, TWO])
def test_tasks_compute_on_one_thread(compute):
    def threads(_):
        np.ones((2, 2)) @ np.ones((2, 2))
        return {library["num_threads"] for library in threadpool_info()}

    with threadpool_limits(2):
        before = threadpool_info(), dict(os.environ)
        assert run(threads, range(2), compute) == [{1}, {1}]
        assert (threadpool_info(), dict(os.environ)) == before


def test_errors_and_messages_survive_the_trip(caplog):
    def picky(task):
        logging.getLogger("narrative.test").warning("Saw %s", task)
        if task == 2:
            raise InputError("Row 2 is wrong. Mend it.")

    with pytest.raises(InputError, match=r"^Row 2 is wrong\. Mend it\.$"):
        run(picky, range(5), TWO)
    assert caplog.messages == ["Saw 0", "Saw 1"]


def test_tasks_of_a_task_stay_in_its_process():
    def outer(_):
        return set(run_tasks(lambda _: os.getpid(), range(3), TWO, "")) == {os.getpid()}

    assert run(outer, range(2), TWO) == [True, True]


def test_a_killed_worker_is_a_clear_error():
    with pytest.raises(InputError, match="`workers` option"):
        run(lambda _: os._exit(9), range(4), TWO)


@pytest.mark.slow
def test_workers_end_when_their_parent_is_killed():
    script = (
        "import time; from narrative.runtime.parallel import *\n"
        "for _ in run_tasks(time.sleep, [0, 90, 90, 90], Compute(2), ''): print(flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
        parent.communicate(timeout=60)  # the pipe closes when the last child has gone
    assert len(children) >= 2


@pytest.mark.parametrize("compute", [SERIAL, TWO])
def test_finished_tasks_do_not_run_again(compute, tmp_path):
    def resume(stamp, numbers):
        tasks = [(str(number), number) for number in numbers]
        results = resume_tasks(lambda task: f"{stamp}{task}".encode(), tasks, compute, tmp_path)
        return b" ".join(results)

    assert resume("a", [0, 2, 3, 6]) == b"a0 a2 a3 a6"
    assert resume("b", [0, 1, 1, 2, 3, 4, 6]) == b"a0 b1 b1 a2 a3 b4 a6"
    assert resume("c", [4, 3]) == b"b4 a3"


def test_a_failure_keeps_the_results_before_it(tmp_path):
    with pytest.raises(ValueError, match="negative"):
        list(resume_tasks(bytes, [("a", 1), ("b", -1)], SERIAL, tmp_path))
    assert [file.name for file in tmp_path.iterdir()] == ["a"]
    assert list(resume_tasks(bytes, [("a", 2)], SERIAL, None)) == [b"\0\0"]


def test_a_few_unfinished_tasks_start_no_worker(tmp_path):
    (tmp_path / "0").write_bytes(b"kept")
    tasks = [(str(number), number) for number in range(4)]
    results = resume_tasks(lambda _: b"%d" % os.getpid(), tasks, Compute(), tmp_path, few=3)
    assert set(results) == {b"kept", b"%d" % os.getpid()}
