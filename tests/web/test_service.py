import json
import logging
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pandas as pd
import psutil
import pytest
from fastapi.testclient import TestClient

import narrative
from narrative.ensemble.training import fit_model
from narrative.web import service
from narrative.web.service import create_app
from narrative.web.service_schemas import MAX_BODY, MAX_EXPLAINED, MAX_PREDICTED
from narrative.web.service_worker import ExplanationWorker
from tests.synthetic import TINY, make_table

TOKEN = "a-token-for-these-tests-only"
ONE = {"records": [{"id": "007", "narrative": "He drowned in the river."}]}


def client_of(model, token=None):
    return TestClient(create_app(model, token), base_url="http://127.0.0.1")


@pytest.fixture(scope="module")
def client(model):
    with client_of(model) as client:
        yield client


@pytest.fixture
def table(tmp_path):
    table = make_table(5, 4)
    table.loc[0, "narrative"], table.loc[1, "id"] = "", "NA"
    table.to_csv(tmp_path / "deaths.csv", index=False)
    return table


@pytest.mark.parametrize("prior", ["training", "uniform"])
def test_predictions_equal_the_command_line_s(client, cli, model_folder, table, tmp_path, prior):
    out, options = tmp_path / "out.csv", ["--probabilities", "--prior", prior]
    cli("predict", tmp_path / "deaths.csv", "--model", model_folder, "--out", out, *options)
    expected = pd.read_csv(out, keep_default_na=False, encoding="utf-8-sig").to_dict("records")

    def post(rows):
        body = {"records": rows, "prior": prior, "probabilities": True}
        return client.post("/predict", json=body).json()["predictions"]

    rows = table.to_dict("records")
    assert post(rows) == [pytest.approx(row, abs=1e-12) for row in expected]
    assert [post([row])[0] for row in rows] == [pytest.approx(row, abs=1e-5) for row in expected]


def test_a_number_is_read_alike_alone_and_in_a_batch():
    table = make_table(120)
    table["days"] = (table["cause"] == "Pneumonia") * 9 + table.index % 3
    model = fit_model(narrative.read(table, symptoms=["days", "cough"]), "naive-bayes", TINY)
    rows, client = [{"days": days, "cough": "no"} for days in (0, 1, 10)], client_of(model)

    def chances(rows):
        answer = client.post("/predict", json={"records": rows, "probabilities": True})
        return [row["p_Pneumonia"] for row in answer.raise_for_status().json()["predictions"]]

    together = chances(rows)
    assert together[2] > 10 * together[0]
    assert [chances([row])[0] for row in rows] == pytest.approx(together)


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("predict", {}, "records"),
        ("predict", {"records": []}, "records"),
        ("predict", {"records": [{"narrative": 5}]}, '0, "narrative"'),
        ("predict", {"records": [{"narrative": "\ud800"}]}, '0, "narrative"'),
        ("predict", {"records": [{"narative": "private words"}]}, "'narrative'"),
        ("predict", {"records": [{"narrative": "private words", "age": "old"}]}, "'age'"),
        ("predict", {"records": [{"narrative": "private words", "cough": [1]}]}, '0, "cough"'),
        ("predict", ONE | {"prior": "prior.csv"}, "prior"),
        ("predict", ONE | {"priors": "uniform"}, "priors"),
        ("predict", {"records": [{}] * (MAX_PREDICTED + 1)}, "at most 10000"),
        ("explain", {"records": [{}] * (MAX_EXPLAINED + 1)}, "at most 50"),
        ("explain", ONE | {"seed": -1}, "seed"),
    ],
)
def test_a_bad_request_names_the_field_and_repeats_no_narrative(client, caplog, path, body, field):
    caplog.set_level(logging.DEBUG)
    headers = {"Content-Type": "application/json"}
    answer = client.post(path, content=json.dumps(body), headers=headers)
    assert answer.status_code == 422
    assert field in answer.text
    assert "private words" not in answer.text + caplog.text


def test_a_body_over_the_limit_is_refused(client):
    body = {"records": [{"narrative": "a" * MAX_BODY}]}
    assert client.post("/predict", json=body).status_code == 413


def test_the_service_describes_itself(client, model):
    card = client.get("/model").json()
    assert card["causes"] == list(model.causes)
    assert "in_water" in card["questions"]
    paths = client.get("/openapi.json").json()["paths"]
    assert set(paths) == {"/predict", "/explain", "/model", "/health"}


def test_a_token_guards_all_but_health(model):
    client = client_of(model, TOKEN)
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": TOKEN}):
        assert client.get("/model", headers=headers).status_code == 401
        for path in ("/predict", "/explain"):
            assert client.post(path, json=ONE, headers=headers).status_code == 401
    assert client.get("/health").json() == {"status": "ok"}
    assert "Bearer TOKEN" in client.get("/").text and "causes." not in client.get("/").text
    assert client.post(
        "/predict", json=ONE, headers={"Authorization": f"Bearer {TOKEN}"}
    ).is_success


@pytest.mark.parametrize(("token", "message"), [(None, "no authentication"), ("", "20 or more")])
def test_another_address_needs_a_real_token(cli, monkeypatch, token, message):
    monkeypatch.setattr(os, "environ", {} if token is None else {"NARRATIVE_TOKEN": token})
    monkeypatch.setattr(service.server, "run", lambda *given, **more: pytest.fail("it listened"))
    code, printed = cli("serve", "--allow-host", "localhost")
    assert code == 2
    assert message in printed


def test_predictions_go_on_while_explanations_wait(model, monkeypatch):
    entered, release = threading.Event(), threading.Event()

    def held(*given):
        entered.set()
        release.wait(60)
        return []

    monkeypatch.setattr(ExplanationWorker, "explain", held)
    monkeypatch.setattr(service, "MAX_WAITING", 1)
    with client_of(model) as client, ThreadPoolExecutor() as pool:
        slow = pool.submit(client.post, "/explain", json=ONE)
        assert entered.wait(60)
        codes = [client.post(path, json=ONE).status_code for path in ("/predict", "/explain")]
        waited = not slow.done()
        release.set()
        assert (codes, waited, slow.result().status_code) == ([200, 429], True, 200)


@contextmanager
def running(model_folder):
    command = [sys.executable, "-m", "narrative", "serve", "--port=0", f"--model={model_folder}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            assert line.startswith("Serving at "), line
            yield psutil.Process(process.pid), line.split()[2]
        finally:
            process.kill()


@pytest.mark.slow
def test_explanations_equal_the_command_line_s_and_outlive_their_worker(
    cli, model_folder, table, tmp_path
):
    out = tmp_path / "out"
    cli("explain", tmp_path / "deaths.csv", "--model", model_folder, "--out", out, "--seed", 3)
    expected = list(map(json.loads, (out / "explanations.jsonl").read_bytes().splitlines()))
    body = {"records": table.to_dict("records"), "seed": 3}
    with running(model_folder) as (server, url), httpx.Client(trust_env=False, timeout=120) as http:
        assert http.post(f"{url}/explain", json=body).json() == {"explanations": expected}
        max(server.children(), key=lambda child: child.memory_info().rss).kill()
        assert http.post(f"{url}/explain", json=body).json() == {"explanations": expected}


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(model_folder, tmp_path):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    options = [f"--checks={checks}", "--max-examples=100", "--generation-deterministic"]
    options.append("--request-timeout=120")  # the first explanation starts a process
    with running(model_folder) as (_, url):
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json", *options]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "Tested: 4" in run.stdout
