import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pandas as pd
import pytest

import narrative
from narrative.jobs.tracking import log_training
from narrative.runtime.parallel import SERIAL
from narrative.runtime.tracking import import_mlflow
from tests.conftest import ROOT
from tests.synthetic import TINY, make_table

pytestmark = pytest.mark.slow


@pytest.fixture
def client(tmp_path, monkeypatch):
    """A client of the default store, in an empty current folder."""
    folder = tmp_path / "current"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    monkeypatch.delenv("NARRATIVE_TRACKING", raising=False)
    return import_mlflow().MlflowClient(f"sqlite:///{folder / 'mlflow.db'}")


def runs(client):
    experiment = client.get_experiment_by_name("narrative").experiment_id
    return {run.info.run_name: run for run in client.search_runs([experiment])}


@contextmanager
def mlflow_command(*arguments, folder):
    """Run an MLflow server command on a free loopback port, and give its address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    process = subprocess.Popen(
        [sys.executable, "-m", "mlflow", *arguments, "--host=127.0.0.1", f"--port={port}"],
        cwd=folder,
        env=os.environ
        | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        },
        start_new_session=True,
    )
    address = f"http://127.0.0.1:{port}"
    try:
        for _ in range(1200):
            assert process.poll() is None
            with suppress(httpx.TransportError):
                if httpx.get(f"{address}/health").is_success:
                    break
            time.sleep(0.5)
        yield address
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, 9)
        process.wait()


def test_training_is_logged_without_anything_private(
    model, model_folder, deaths, client, monkeypatch, capsys, recwarn
):
    monkeypatch.setenv("LOGNAME", "PRIVATE-user")
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "false")
    settings = TINY.changed(vectors={"file": "/home/PRIVATE-user/vectors.txt"})
    log_training(model, settings, model_folder, deaths, "/home/PRIVATE-user/north.csv")
    run = runs(client)["train ensemble on north.csv (240 deaths)"]
    ((module, history),) = model.history.items()
    assert run.info.status == "FINISHED"
    assert run.data.params["data.hash"] == deaths.digest()
    assert run.data.params["network.width"] == "16"
    for name, probabilities in history.out_of_fold.items():
        accuracy = (probabilities.argmax(axis=1) == history.labels).mean()
        assert run.data.metrics[f"{module}.{name}.accuracy"] == accuracy
    name, curve = next(iter(history.curves["cnn"].items()))
    steps = client.get_metric_history(run.info.run_id, f"{module}.epochs.cnn.{name}")
    assert {step.step: step.value for step in steps} == dict(enumerate(curve, 1))
    files = [file for file in Path().rglob("*") if file.is_file()]
    names = {file.name for file in files}
    assert {f"{module}-confusion.svg", f"{module}-learning-curves.svg", "MLmodel"} <= names
    assert not [name for name in names if name.endswith(".pkl")]
    stored = b"".join(file.read_bytes() for file in files if "code" not in file.parts)
    for private in ("PRIVATE", str(ROOT), str(model_folder), *deaths.ids, *deaths.narratives):
        assert private.encode() not in stored
    assert os.environ["MLFLOW_DISABLE_TELEMETRY"] == "true"
    assert "Downloading" not in capsys.readouterr().err
    assert [warning for warning in recwarn if "input example" in str(warning.message)] == []


def test_the_logged_model_brings_its_code_and_keeps_every_column(
    model, model_folder, deaths, client
):
    log_training(model, TINY, model_folder, deaths)
    experiment = client.get_experiment_by_name("narrative")
    assert experiment.tags["mlflow.experimentKind"] == "custom_model_development"
    (logged,), (run,) = (
        client.search_logged_models([experiment.experiment_id]),
        runs(client).values(),
    )
    assert (logged.status, logged.source_run_id) == ("READY", run.info.run_id)
    (folder,) = (file.parent for file in Path().rglob("MLmodel"))
    signature = import_mlflow().models.Model.load(folder).signature
    assert "cause" in signature.outputs.input_names()
    assert "narrative" not in (folder / "requirements.txt").read_text()

    table = make_table(3).assign(consent=["yes", "no", "yes"])
    table.to_json("rows.json")
    script = (
        "import sys, mlflow, pandas\n"
        "served = mlflow.pyfunc.load_model(sys.argv[1])\n"
        "served.predict(pandas.read_json('rows.json')).to_csv('out.csv')\n"
        "print(*(sys.modules[n].__file__ for n in sys.modules if n.startswith('narrative')))"
    )
    used = subprocess.check_output([sys.executable, "-c", script, folder.resolve()], text=True)
    assert {Path(file).is_relative_to(folder.resolve()) for file in used.split()} == {True}
    served, expected = pd.read_csv("out.csv"), model.predict(narrative.read(table))
    assert served["status"].tolist() == ["coded", "no_consent", "coded"]
    assert served["prob_1"].tolist() == pytest.approx(expected["prob_1"].tolist(), nan_ok=True)


def test_validation_is_one_run_with_a_child_for_each_method(deaths, client, tmp_path):
    methods = ["tariff", "naive-bayes"]
    summary = narrative.validate(deaths, tmp_path / "out", methods, splits=3, compute=SERIAL)
    logged = runs(client)
    name = f"validate dirichlet on {deaths.digest()[:7]} (240 deaths)"
    assert set(logged) == {name, *methods}
    assert logged["tariff"].data.metrics["all.ccc"] == summary["tariff"]["ccc"]
    files = client.list_artifacts(logged[name].info.run_id)
    assert "report.html" in {file.path for file in files}


def test_a_dead_server_costs_no_result(model, model_folder, deaths, tmp_path, monkeypatch, caplog):
    monkeypatch.delenv("NARRATIVE_TRACKING", raising=False)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv(
            "MLFLOW_TRACKING_URI", f"http://me:PRIVATE@127.0.0.1:{deaf.getsockname()[1]}"
        )
        log_training(model, TINY, model_folder, deaths)
        narrative.validate(deaths, tmp_path / "out", "tariff", splits=1, draws=1)
    assert (tmp_path / "out/metrics.json").exists()
    assert caplog.text.count("could not be logged") == 2
    assert "PRIVATE" not in caplog.text


def test_a_real_server_stores_a_model_that_mlflow_serves(
    model, model_folder, deaths, tmp_path, monkeypatch
):
    monkeypatch.delenv("NARRATIVE_TRACKING", raising=False)
    store = f"--backend-store-uri=sqlite:///{tmp_path / 'server.db'}"
    table = make_table(5, seed=3)[["id", "narrative", "sex", "age"]]
    with mlflow_command("server", store, "--workers=1", folder=tmp_path) as server:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", server)
        log_training(model, TINY, model_folder, deaths)
        (run,) = runs(import_mlflow().MlflowClient(server)).values()
        options = [f"--model-uri=runs:/{run.info.run_id}/model", "--env-manager=local"]
        with mlflow_command("models", "serve", *options, folder=tmp_path) as served:
            rows = {"dataframe_records": table.to_dict("records")}
            answer = httpx.post(f"{served}/invocations", json=rows, timeout=300).json()
    expected = model.predict(narrative.read(table))
    for column in ("id", "cause", "prob_1"):
        assert [row[column] for row in answer["predictions"]] == pytest.approx(
            list(expected[column])
        )


def test_rival_first_runs_share_one_new_store(tmp_path):
    script = "from narrative.runtime.tracking import start_run\nwith start_run('{}'): pass"
    uri = f"sqlite:///{tmp_path / 'mlflow.db'}"
    rivals = [
        subprocess.Popen(
            [sys.executable, "-c", script.format(name)],
            env=os.environ | {"MLFLOW_TRACKING_URI": uri},
        )
        for name in "ab"
    ]
    assert [rival.wait() for rival in rivals] == [0, 0]
    assert set(runs(import_mlflow().MlflowClient(uri))) == {"a", "b"}
    assert [file.name for file in tmp_path.iterdir()] == ["mlflow.db"]
