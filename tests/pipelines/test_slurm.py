"""The job script's own logic, with stand-ins for `narrative` and `scontrol`."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.synthetic import make_table


@pytest.fixture
def job(tmp_path):
    def start(training, **slurm):
        says = 'echo "$(basename "$0") $* ${SLURM_NTASKS:-}"'
        for name, then in [("narrative", training), ("scontrol", "")]:
            (tmp_path / name).write_text(f"#!/bin/sh\n{says}\n{then}\n")
            (tmp_path / name).chmod(0o755)
        given = {"SLURM_JOB_ID": "7", "SLURM_GPUS_ON_NODE": "4", "SLURM_NTASKS": "1", **slurm}
        return subprocess.Popen(
            ["bash", ROOT / "pipelines" / "train.slurm", "deaths.csv", "--out", "model"],
            env={"PATH": f"{tmp_path}:{os.environ['PATH']}", **given},
            stdout=subprocess.PIPE,
            text=True,
        )

    return start


def test_the_job_trains_on_its_gpus_and_passes_on_the_exit_code(job):
    with job("exit 2") as running:
        assert running.communicate()[0] == "narrative train deaths.csv --out model --devices 4 \n"
    assert running.returncode == 2


@pytest.mark.parametrize(("restarts", "said"), [("0", "scontrol requeue 7 1\n"), ("20", "")])
def test_near_its_time_limit_the_job_queues_again_but_not_for_ever(restarts, said, job):
    with job("exec sleep 600", SLURM_RESTART_COUNT=restarts) as running:
        running.stdout.readline()
        running.send_signal(signal.SIGUSR1)
        assert running.communicate(timeout=60)[0] == said


@pytest.mark.slow
def test_the_job_runs_the_real_command_on_four_gpus(tmp_path):
    make_table(60).to_csv(tmp_path / "deaths.csv", index=False)
    (tmp_path / "frozen.yaml").write_text("learners: [ngram, cnn, transformer]\nfolds: 2")
    script = ROOT / "pipelines" / "train.slurm"
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(
        ["bash", script, "deaths.csv", "--out", "model", "--config", "frozen.yaml"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "SLURM_GPUS_ON_NODE": "4", "SLURM_NTASKS": "1"},
        check=True,
    )
    assert (tmp_path / "model" / "model.json").exists()
