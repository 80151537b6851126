import errno
import io
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from tqdm import tqdm

from narrative.ensemble.training import fit_model
from narrative.jobs import predict as job
from narrative.model.model import Model
from narrative.records.reader import read
from narrative.runtime.destinations import OutputFile
from narrative.runtime.errors import InputError
from narrative.runtime.parallel import SERIAL
from tests.synthetic import TINY, make_table

FORMATS = ["csv", "parquet", "xlsx"]


@pytest.fixture
def data(tmp_path, monkeypatch):
    """An archive of six chunks."""
    monkeypatch.setattr("narrative.jobs.reading.CHUNK", 20)
    make_table(110, seed=1).to_csv(tmp_path / "deaths.csv", index=False)
    return tmp_path / "deaths.csv"


class Watch:
    """Notes the size of each chunk that is scored, and can stop the run after some."""

    def __init__(self):
        self.sizes, self.stop_after = [], None

    def restart(self, stop_after=None):
        self.sizes, self.stop_after = [], stop_after

    def interrupt(self, *arguments):
        self.restart(stop_after=3)
        with pytest.raises(KeyboardInterrupt):
            job.predict(*arguments, compute=SERIAL)
        self.restart()


@pytest.fixture
def watch(monkeypatch):
    watch, original = Watch(), Model.predict

    def predict(model, records, **options):
        if len(watch.sizes) == watch.stop_after:
            raise KeyboardInterrupt
        watch.sizes.append(len(records))
        return original(model, records, **options)

    monkeypatch.setattr(Model, "predict", predict)
    return watch


def table(path):
    return pd.read_csv(path, keep_default_na=False)


def hidden(folder):
    return [entry.name for entry in folder.glob(".*") if entry.suffix != ".narrative"]


def test_chunks_give_the_rows_of_the_whole_file(cli, model, model_folder, data, tmp_path):
    out = tmp_path / "causes.csv"
    options = "--prior", "uniform", "--probabilities", "--workers", 1
    code, printed = cli("predict", data, "--model", model_folder, "--out", out, *options)
    assert (code, "Scored 110 deaths." in printed) == (0, True)
    whole = model.predict(read(data), "uniform", probabilities=True)
    pd.testing.assert_frame_equal(table(out), whole, check_dtype=False, atol=1e-5)
    assert hidden(tmp_path) == []


def test_predictions_of_version_0_1_are_replaced_and_kept(cli, model_folder, data):
    out, early = data.with_name("causes.csv"), "id,cause,status,cause_1,prob_1,cause_2,prob_2\n1\n"
    out.write_text(early)
    assert cli("predict", data, "--model", model_folder, "--out", out)[0] == 0
    assert (len(table(out)), data.with_name("causes-earlier-1.csv").read_text()) == (110, early)


def test_undetermined_deaths_are_counted_by_reason(cli, model_folder, tmp_path):
    (tmp_path / "in.csv").write_text("id,narrative\n1,\n2,cough and fever\n3,\n")
    out = tmp_path / "causes.csv"
    _, printed = cli("predict", tmp_path / "in.csv", "--model", model_folder, "--out", out)
    assert f"Scored 3 deaths; 2 undetermined (2 {table(out).status[0]})" in printed


def test_a_folder_of_small_files_is_scored_in_order_and_in_full_chunks(model, data, watch):
    deaths, folder = table(data), data.with_name("archive")
    folder.mkdir()
    for start in range(0, 110, 10):
        deaths[start : start + 10].to_csv(folder / f"{start:03d}.csv", index=False)
    job.predict(model, folder, data.with_name("causes.csv"), compute=SERIAL)
    assert table(data.with_name("causes.csv")).id.tolist() == deaths.id.tolist()
    assert watch.sizes == [20, 20, 20, 20, 20, 10]


def test_a_file_that_lacks_the_model_s_questions_cannot_hide_in_a_folder(deaths, data):
    model = fit_model(deaths, "naive-bayes", TINY)
    deaths, folder = table(data), data.with_name("archive")
    folder.mkdir()
    deaths[:5].to_csv(folder / "a.csv", index=False)
    other_form = deaths[5:10].rename(columns={name: f"x_{name}" for name in deaths.columns[6:]})
    other_form.to_csv(folder / "b.csv", index=False)
    with pytest.raises(InputError, match="cough"):
        job.predict(model, folder, data.with_name("causes.csv"))


def test_a_few_chunks_start_no_worker(model, data, watch, monkeypatch):
    monkeypatch.setattr("narrative.jobs.reading.CHUNK", 60)
    job.predict(model, data, data.with_name("causes.csv"))
    assert watch.sizes == [60, 50]


def test_progress_gives_the_time_left(model, data, monkeypatch):
    screen = io.StringIO()
    shown = partial(tqdm, file=screen, mininterval=0)
    monkeypatch.setattr(job, "progress", lambda _, label, total: shown(desc=label, total=total))
    job.predict(model, data, data.with_name("causes.csv"), compute=SERIAL)
    assert "20/110 [00:0" in screen.getvalue()


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_resumed_run_scores_only_the_rest_and_gives_the_same_bytes(suffix, model, data, watch):
    unbroken, out = data.with_name(f"unbroken.{suffix}"), data.with_name(f"causes.{suffix}")
    job.predict(model, data, unbroken, compute=SERIAL)
    watch.interrupt(model, data, out)
    assert not out.exists()
    job.predict(model, data, out, compute=SERIAL)
    assert watch.sizes == [20, 20, 10]
    assert out.read_bytes() == unbroken.read_bytes()


def test_deaths_that_changed_meanwhile_are_scored_again(model, data, watch):
    out = data.with_name("causes.csv")
    watch.interrupt(model, data, out)
    data.write_text(data.read_text().replace("D1-0003", "D1-000X"))
    job.predict(model, data, out, compute=SERIAL)
    assert (watch.sizes, table(out).id[3]) == ([20, 20, 20, 10], "D1-000X")


@pytest.mark.parametrize("change", [{"prior": "uniform"}, {"probabilities": True}])
def test_other_options_start_afresh(change, model, data, watch):
    watch.interrupt(model, data, data.with_name("causes.csv"))
    job.predict(model, data, data.with_name("causes.csv"), compute=SERIAL, **change)
    assert sum(watch.sizes) == 110


def test_another_model_starts_afresh(model, deaths, data, watch):
    watch.interrupt(model, data, data.with_name("causes.csv"))
    other = fit_model(deaths, "naive-bayes", TINY)
    job.predict(other, data, data.with_name("causes.csv"), compute=SERIAL)
    assert sum(watch.sizes) == 110


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_full_disk_loses_nothing(suffix, cli, model_folder, data, watch, monkeypatch):
    def full(file):
        if file.suffix == f".{suffix}":
            raise OSError(errno.ENOSPC, "No space left on device")

    out = data.with_name(f"causes.{suffix}")
    with OutputFile(out, "predictions").draft() as draft:
        draft.write_text("old")
    command = "predict", data, "--model", model_folder, "--out", out, "--workers", 1
    with monkeypatch.context() as patch:
        patch.setattr("narrative.runtime.outputs.flush", full)
        code, printed = cli(*command)
    assert (code, "disk is full" in printed, out.read_text()) == (2, True, "old")
    watch.restart()
    assert (cli(*command)[0], watch.sizes, hidden(data.parent)) == (0, [], [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("deaths.csv --out deaths.csv", "would change the input"),
        ("deaths.csv --join other.csv --out other.csv", "would change the input"),
        ("deaths.csv --prior other.csv --out other.csv", "would change the input"),
        (". --out causes.csv", "would change the input"),
        ("deaths.csv --out causes.doc", ".parquet"),
        ("deaths.csv --out .", "is a folder"),
        ("absent.csv --out causes.csv", "absent.csv"),
    ],
)
def test_a_bad_request_changes_no_file(arguments, message, cli, model_folder, data, monkeypatch):
    monkeypatch.chdir(data.parent)
    Path("other.csv").write_text("id,cough\n1,yes\n")
    before = {file: file.read_bytes() for file in Path().iterdir()}
    code, printed = cli("predict", *arguments.split(), "--model", model_folder)
    assert (code, message in printed) == (2, True), printed
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_a_method_defined_on_a_population_sees_all_of_it(model, data, watch, monkeypatch):
    monkeypatch.setattr(Model, "on_population", True)
    job.predict(model, data, data.with_name("causes.csv"))
    assert watch.sizes == [110]


def test_a_model_of_fractions_only_says_so(cli, deaths, data, tmp_path):
    fit_model(deaths, "king-lu", TINY).save(tmp_path / "model")
    code, printed = cli("predict", data, "--model", tmp_path / "model", "--out", tmp_path / "o.csv")
    assert (code, "narrative csmf" in printed, hidden(tmp_path)) == (2, True, [])


def test_openva_columns(cli, model, model_folder, data):
    out = data.with_name("causes.csv")
    options = "--format", "openva", "--workers", 1
    assert cli("predict", data, "--model", model_folder, "--out", out, *options)[0] == 0
    whole = model.predict(read(data))
    assert table(out)[["ID", "cause1"]].values.tolist() == whole[["id", "cause"]].values.tolist()


KILLED_AFTER_THREE_PIECES = """
import os, signal, sys
from narrative.cli import main
from narrative.jobs import reading
from narrative.runtime import parallel

def whole_file(piece, original=parallel.whole_file):
    if len(list(piece.parent.glob("*.arrow"))) == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    return original(piece)

reading.CHUNK, parallel.whole_file = 20, whole_file
main(sys.argv[1:])
"""


@pytest.mark.slow
@pytest.mark.parametrize("suffix", FORMATS)
def test_a_run_with_workers_resumes_after_kill_9(suffix, cli, model_folder, data, watch):
    unbroken, out = data.with_name(f"unbroken.{suffix}"), data.with_name(f"causes.{suffix}")
    command = ["predict", data, "--model", model_folder, "--probabilities", "--out"]
    script = [sys.executable, "-c", KILLED_AFTER_THREE_PIECES]
    killed = subprocess.run([*script, *command, out, "--workers", "2"], capture_output=True)
    assert (killed.returncode, out.exists()) == (-9, False)
    assert "Resuming" in cli(*command, out, "--workers", 1)[1]
    assert watch.sizes == [20, 20, 10]
    cli(*command, unbroken, "--workers", 1)
    assert (out.read_bytes(), hidden(data.parent)) == (unbroken.read_bytes(), [])
