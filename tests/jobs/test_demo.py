from pathlib import Path

import pandas as pd
import pytest

from narrative.jobs.demo import demo_deaths


def test_the_demo_s_deaths_are_a_few_hundred_distinct_narratives_of_eight_causes():
    deaths = demo_deaths()
    assert deaths.narrative.nunique() == deaths.id.nunique() == len(deaths) >= 300
    assert deaths.cause.nunique() == 8


def test_the_demo_keeps_a_folder_of_the_user_s(cli, tmp_path):
    (tmp_path / "causes.csv").write_text("mine")
    assert cli("demo", "--out", tmp_path)[0] == 2
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.slow
def test_the_demo_says_what_to_open_and_its_commands_work(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, printed = cli("demo")
    assert (code, "synthetic" in printed, ".draft" in printed) == (0, True, False), printed
    (page,) = [line.strip() for line in printed.splitlines() if line.endswith("index.html")]
    assert "demo-001" in Path(page).read_text("utf-8")

    monkeypatch.chdir("narrative-demo")
    assert not set(pd.read_csv("new.csv").id) & set(pd.read_csv("labelled.csv").id)
    causes = Path("causes.csv").read_bytes()
    for line in printed.splitlines():
        if line.startswith("  narrative "):
            assert cli(*line.split()[1:], "--workers", 1)[0] == 0
    assert Path("causes.csv").read_bytes() == causes
