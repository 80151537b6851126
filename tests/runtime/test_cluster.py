"""Every kind of parallel work on a real Dask scheduler, with a worker killed midway."""

import os
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

from narrative.ensemble.training import fit_model
from narrative.runtime import pools
from narrative.runtime.errors import InputError
from narrative.runtime.parallel import Compute, run_tasks
from tests.synthetic import TINY, make_table

pytestmark = pytest.mark.slow

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",  # even with no dashboard, Dask serves a status page
    "scheduler_kwargs": {"dashboard": False},
}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def address(client, tmp_path, monkeypatch):
    """A cluster where the first worker to begin its second task dies. Its nanny replaces it."""
    grave = tmp_path / "killed"

    class Killer(WorkerPlugin):
        begun = 0

        def transition(self, key, start, finish, **_):
            self.begun += finish == "executing" and key.startswith("run")
            if self.begun == 2 and not grave.exists():
                grave.touch()
                os.kill(os.getpid(), signal.SIGKILL)

    client.wait_for_workers(2, timeout=120)
    client.register_plugin(Killer(), name="killer")
    monkeypatch.chdir(tmp_path)  # the workers stay elsewhere, and cannot follow a relative path
    make_table(160, seed=2).to_csv("deaths.csv", index=False)
    yield client.scheduler.address
    client.unregister_worker_plugin("killer")
    assert grave.exists()


def both_ways(cli, address, *command, out="out"):
    """Run a command here and on the cluster, and give the two outputs."""
    here, there = Path("here", out), Path("there", out)
    for place, options in [(here, ["--workers", 1]), (there, ["--cluster", address])]:
        code, printed = cli(*command, "--out", place, *options)
        assert code == 0, printed
    return here, there


def test_scoring(cli, address, model, model_folder, monkeypatch):
    monkeypatch.setattr("narrative.jobs.reading.CHUNK", 20)
    monkeypatch.setattr("narrative.model.priors._read", lambda _: dict.fromkeys(model.causes, 1))
    options = "--model", model_folder, "--probabilities", "--prior", "prior.csv"
    here, there = both_ways(cli, address, "predict", "deaths.csv", *options, out="causes.csv")
    assert here.read_bytes() == there.read_bytes()


def test_explanations(cli, address, model_folder, monkeypatch):
    monkeypatch.setattr("narrative.jobs.explain.CHUNK", 2)
    options = "--model", model_folder, "--limit", 12
    here, there = both_ways(cli, address, "explain", "deaths.csv", *options)
    assert (here / "explanations.jsonl").read_text() == (there / "explanations.jsonl").read_text()


def test_validation_splits(cli, address, monkeypatch):
    monkeypatch.setenv("NARRATIVE_TRACKING", "off")
    options = "--method", "tariff", "--splits", 6, "--draws", 3
    here, there = both_ways(cli, address, "validate", "deaths.csv", *options)
    assert (here / "splits.csv").read_text() == (there / "splits.csv").read_text()


def test_folds(address, deaths, model):
    trained = fit_model(deaths, "ensemble", TINY, Compute(cluster=address))
    np.testing.assert_array_equal(trained.predict_proba(deaths), model.predict_proba(deaths))


def test_bad_input_is_reported_as_it_is_here(client):
    def refuse(task):
        raise InputError(f"Row {task} is wrong.")

    with pytest.raises(InputError, match=r"^Row 7 is wrong\.$"):
        list(run_tasks(refuse, [7], Compute(cluster=client.scheduler.address), ""))


def test_a_cluster_without_workers_and_then_without_a_scheduler(monkeypatch):
    monkeypatch.setattr(pools, "_PATIENCE", 4)
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        compute = Compute(cluster=cluster.scheduler_address)
        with pytest.raises(InputError, match="has no workers"):
            list(run_tasks(abs, [1], compute, ""))
    with pytest.raises(InputError, match="No Dask scheduler answers"):
        list(run_tasks(abs, [1], compute, ""))


def test_a_scheduler_that_stops_midway(monkeypatch):
    monkeypatch.setattr(pools, "_PATIENCE", 12)
    with LocalCluster(n_workers=1, threads_per_worker=1, **LOOPBACK) as cluster:
        results = run_tasks(
            time.sleep, [0, *[1] * 9], Compute(cluster=cluster.scheduler_address), ""
        )
        next(results)
    with pytest.raises(InputError, match="went away"):
        list(results)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="pip install"):
        list(run_tasks(abs, [1], Compute(cluster="tcp://127.0.0.1:0"), ""))
