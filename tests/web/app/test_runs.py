"""A run's life, with its steps in processes of their own."""

import io
import re
import time
import zipfile
from pathlib import Path

import httpx
import pandas as pd
import psutil
import pytest

import narrative
from narrative.web.app import steps
from tests.web.app.conftest import opened

pytestmark = pytest.mark.slow

TABLE = (
    b"id,narrative,age,sex\n"
    b"<b>1,He fell into the river and drowned. <script>x</script>,30,m\n"
    b"2,She had high fever and chills and the malaria test was positive.,4,f\n"
    b"3,The child had kizunguzungu.,5,f\n"
)


def causes(user, run):
    return pd.read_csv(io.StringIO(user.read(f"{run}/files/deaths.csv")), encoding="utf-8-sig")


def test_choices_reach_the_report_and_the_explanations(user, tmp_path_factory):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("deaths.csv", TABLE)
    run = user.upload("Décès.zip", packed.getvalue())
    assert "3 of 3 rows" in user.read(run)
    user.press(run, "report")
    assert causes(user, run)["cause"][1] == "Malaria"

    user.press(run, "report", malaria="none", glossary="kizunguzungu = measles", module="child")
    glossary = tmp_path_factory.mktemp("glossary") / "words.txt"
    glossary.write_text("kizunguzungu = measles")
    records = narrative.read(pd.read_csv(io.BytesIO(TABLE)), module="child", glossary=glossary)
    expected = narrative.load(malaria="none").predict(records)["cause"].tolist()
    assert causes(user, run)["cause"].tolist() == expected
    assert expected[0] != "Malaria" and expected[1] == "Measles"
    for row, cause in zip((2, 3), expected, strict=True):
        assert f"<h1>{cause}" in user.read(f"{run}/deaths/{row}")
    assert user.client.get(f"{run}/deaths/1").status_code == 404
    assert len(list(user.desk.runs.path.glob("*/results-*"))) == 1
    download = user.client.get(f"{run}/files/report.xlsx")
    assert "D%C3%A9c%C3%A8s-report.xlsx" in download.headers["content-disposition"]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("empty.csv", b"", "empty.csv is empty"),
        ("scan.pdf", b"%PDF", ".pdf files are not read"),
        ("none.zip", b"PK\x05\x06" + bytes(18), "</strong> none.zip holds no table"),
    ],
)
def test_a_file_that_cannot_be_read_says_why_and_does_not_run(user, name, content, said):
    run = user.upload(name, content)
    assert said in user.read(run) and "Needs your help" in user.read(f"{user.base}/")
    assert said in user.press(run, "report")
    assert user.client.get(f"{run}/results").status_code == 409


def test_answers_that_the_model_cannot_read_are_pointed_out(user):
    run = user.upload("own.csv", b"narrative,age,q1,q2\nHe drowned.,30,yes,no\n")
    assert "only the narrative, age and sex are used" in user.read(run)


def test_a_run_and_its_review_outlive_the_app_until_they_are_deleted(tmp_path, monkeypatch):
    with opened(tmp_path) as user:
        run = user.upload("deaths.csv", TABLE)
        user.press(run, "report")
        for page in (f"{run}/deaths", f"{run}/deaths/1"):
            assert "&lt;b&gt;1" in user.read(page) and "<script>x" not in user.read(page)
        for names in ("A", "A\na", "A\nCoordinator"):
            refusal = user.client.post(f"{run}/review", data={"reviewers": names, "coders": 2})
            assert refusal.status_code == 422 and names in refusal.text
        user.press(run, "review", reviewers="<A>", limit=2)
        link = re.search(r'data-copy="(.*?)"', user.read(f"{run}/review"))[1]
        assert user.client.post(f"{run}/review", data={"reviewers": "B"}).status_code == 409
        run = run.removeprefix(user.base)

    with opened(tmp_path) as user, httpx.Client(trust_env=False, follow_redirects=True) as http:
        run = user.base + run
        assert "&lt;A&gt;" in http.get(link).text
        assert "Accidental drowning" in user.read(f"{run}/deaths/1")
        assert link not in user.read(f"{run}/review")
        assert "data-copy" in user.client.post(f"{run}/review/renew", data={"name": "<A>"}).text
        assert http.get(link).status_code == 401

        def rename_as_windows_does(path, target, rename=Path.rename):
            if any(Path(f.path).is_relative_to(path) for f in psutil.Process().open_files()):
                raise PermissionError
            return rename(path, target)

        monkeypatch.setattr(Path, "rename", rename_as_windows_does)
        with next(tmp_path.glob("*/export/*")).open():
            assert "nothing was deleted" in user.client.post(f"{run}/delete").text
        user.client.post(f"{run}/delete").raise_for_status()
        assert user.client.get(run).status_code == 404
    assert list(tmp_path.iterdir()) == []


def test_another_model_explains_no_earlier_result(tmp_path):
    with opened(tmp_path, model="phmrc") as user:
        run = user.upload("deaths.csv", TABLE)
        user.press(run, "report")
        run = run.removeprefix(user.base)
    with opened(tmp_path) as user:
        assert "another model" in user.client.get(f"{user.base}{run}/deaths/1").text


def test_a_step_that_is_cancelled_or_fails_keeps_the_earlier_results(user, monkeypatch, caplog):
    run = user.upload("deaths.csv", TABLE)
    user.press(run, "report")
    earlier = causes(user, run)

    def endless(task):
        task.folder.new_results()
        steps.progress.note(task.folder.progress, "Scoring", 1, 2)
        time.sleep(600)

    monkeypatch.setattr(steps, "make_report", endless)
    user.client.post(f"{run}/report")
    while user.client.get(f"{run}/progress").json()["share"] != 0.25:
        time.sleep(0.05)
    assert user.client.post(f"{run}/check").status_code == 409
    assert "The run was cancelled" in user.press(run, "cancel")
    assert len(list(user.desk.runs.path.glob("*/results-*"))) == 1

    monkeypatch.setattr(steps, "make_report", lambda task: int(task.folder.export.read_text()))
    page = user.press(run, "report")
    assert "The run failed" in page and "ValueError" in page and "ValueError" in caplog.text
    assert "river" not in page + caplog.text
    assert causes(user, run).equals(earlier)
