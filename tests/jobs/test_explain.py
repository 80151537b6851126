import html
import json
import re
import signal
import subprocess
import sys

import pytest

import narrative
from narrative.explain import explainer
from narrative.jobs import explain
from narrative.runtime.parallel import SERIAL
from tests.synthetic import make_deaths, make_table


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.*")}


def lines(folder):
    return list(map(json.loads, (folder / "explanations.jsonl").read_bytes().splitlines()))


@pytest.fixture
def data(tmp_path):
    make_table(7, 2).to_csv(tmp_path / "deaths.csv", index=False)
    return tmp_path / "deaths.csv"


def test_the_command_writes_the_contract_s_files(cli, model_folder, data, tmp_path):
    out = tmp_path / "out"
    code, printed = cli("explain", data, "--model", model_folder, "--out", out, "--limit", 3)
    assert code == 0
    assert str(out / "index.html") in printed
    assert [line["id"] for line in lines(out)] == ["D2-0000", "D2-0001", "D2-0002"]
    assert len(list(out.glob("deaths/*.html"))) == 3
    for line in lines(out):
        assert line["words"]
        assert all(word["word"] in line["narrative"] for word in line["words"])


def test_a_folder_with_other_files_is_left_alone(cli, model_folder, data):
    code, printed = cli("explain", data, "--model", model_folder, "--out", data.parent)
    assert (code, list(data.parent.iterdir())) == (2, [data])
    assert "deaths.csv" in printed


@pytest.mark.parametrize(("seed", "redone"), [(0, 2), (1, 6)])
def test_only_the_same_work_is_resumed(model, tmp_path, monkeypatch, seed, redone):
    deaths, done, stop = make_deaths(6, 1), [], 4
    explain.write_explanations(model, deaths, tmp_path / "whole", seed=seed)

    def watched(model, records, seed, original=explainer.explain_chunk):
        if len(done) == stop:
            raise KeyboardInterrupt
        done.extend(records.ids)
        return original(model, records, seed)

    monkeypatch.setattr(explain, "CHUNK", 2)
    monkeypatch.setattr(explain, "explain_chunk", watched)
    with pytest.raises(KeyboardInterrupt):
        explain.write_explanations(model, deaths, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    done, stop = [], None
    explain.write_explanations(model, deaths, tmp_path / "out", seed=seed)
    assert len(done) == redone
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["out", "whole"]


KILLED_AFTER_TWO_PIECES = """
import os, signal, sys
from narrative.cli import main
from narrative.jobs import explain
from narrative.runtime import parallel

def whole_file(piece, original=parallel.whole_file):
    if piece.stem == "2":
        os.kill(os.getpid(), signal.SIGKILL)
    return original(piece)

explain.CHUNK, parallel.whole_file = 2, whole_file
main(sys.argv[1:])
"""


@pytest.mark.slow
def test_a_run_with_workers_resumes_after_kill_9(cli, model_folder, data, tmp_path, monkeypatch):
    command = ["explain", str(data), f"--model={model_folder}", f"--out={tmp_path / 'out'}"]
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_AFTER_TWO_PIECES, *command, "--workers=2"]
    )
    assert killed.returncode == -signal.SIGKILL
    model, records = narrative.load(model_folder), narrative.read(data)
    explain.write_explanations(model, records, tmp_path / "whole", compute=SERIAL)
    monkeypatch.setattr(explain, "CHUNK", 2)
    assert "Resuming" in cli(*command)[1]
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_the_traps_on_the_shipped_model_s_pages(cli, shared, tmp_path):
    out = tmp_path / "out"
    assert cli("explain", shared / "data" / "traps.csv", "--out", out)[0] == 0
    found = {line["id"]: line for line in lines(out)}
    files = sorted(out.glob("deaths/*.html"))
    pages = {id: file.read_text("utf-8") for id, file in zip(found, files, strict=True)}

    def words(id, field="word"):
        return {word[field] for word in found[id]["words"]}

    def marks(id):
        return set(re.findall(r">([^>]*)</mark>", pages[id]))

    def text(id):
        return html.unescape(re.sub("<.*?>", "", pages[id].partition("<body>")[2]))

    assert {"HIV", "ARVs", "TB", "feaver", "diarhea"} <= words("T01")
    assert "fever" in words("T01", "term")
    assert {"no fever", "not cough"} <= words("T02")
    assert not re.search("(?<!no )fever", text("T02"))
    assert "caught fire" in marks("T03")
    assert 'BP<90 & pulse >120 in the ICU. <b>Doctor</b> said "kidney failure"' in text("T04")
    for id in ("T05", "T06"):
        assert (found[id]["cause"], found[id]["words"]) == ("Undetermined", [])
        assert found[id]["note"] in text(id)
    assert {"fever", "cough"} <= words("T07", "term")
    assert "maternal" not in text("T08").lower()
    assert "Death 007" in text("007")
    assert {"Snake bite"} <= marks("NA") <= words("NA") <= {"Snake bite", "died", "way"}
    assert "shot" in marks("../T11")
    assert marks("T12") == {"Stroke"}
    assert "age unknown" in text("T12")
