"""Each page's commands and Python, run in the order printed, on few deaths with small networks.

Servers and clusters have tests of their own, so their commands are only parsed.
"""

import re
from importlib import import_module
from pathlib import Path

import click
import pandas as pd
import pytest
import yaml

from narrative.web.review.store import Store
from narrative.web.review.workflow import Choice, decide, take_next
from tests.synthetic import TINY, make_table
from tests.test_manual import PAGES, arguments_of, blocks_of, typed_lines
from tests.web.review.studies import join

pytestmark = pytest.mark.slow

SERVERS = {"app", "serve", "--cluster"}
SMALLER = {
    "train": ["--config=tiny.yaml"],
    "validate": ["--config=tiny.yaml", "--splits=1", "--draws=2"],
    "tune": ["--config=tiny.yaml", "--trials=1"],
    "robustness": ["--repeats=1"],
}
NEED_PROBBASE = {"interva5", "insilicova", "robustness"}
OTHER_TOOLS = ("dask", "mlflow")


def pages_with(find):
    return pytest.mark.parametrize("page", [*filter(find, PAGES)], ids=lambda page: page.name)


def commands_to_run(page):
    return [words for words in arguments_of("narrative", [page]) if SERVERS.isdisjoint(words)]


@pytest.fixture
def desk(shared, tmp_path, monkeypatch):
    """A current folder that holds the files that the manual names."""
    monkeypatch.chdir(tmp_path)
    exports = shared / "data/phmrc/as_who"
    export = pd.read_csv(exports / "who2016.csv", dtype=str, keep_default_na=False, nrows=80)
    export[:40].to_csv("export.csv", index=False)
    export[40:].to_csv("next-year.csv", index=False)
    for name in ("labelled.csv", "deaths.csv"):
        make_table(80).to_csv(name, index=False)
    Path("tiny.yaml").write_text(yaml.safe_dump(TINY.model_dump(mode="json")))


def settle_every_death():
    with Store.open("review.db") as store:
        for person in join(store, "First", "Second"):
            while number := take_next(store, person):
                cause = ("Stroke", "Malaria")[number % 2]
                decide(store, person, number, Choice(cause), seen=0, confirmed=cause)


@pages_with(commands_to_run)
def test_printed_commands_run(page, cli, desk, shared):
    for words in commands_to_run(page):
        more = [] if "--config" in words else SMALLER.get(words[0], [])
        if not NEED_PROBBASE.isdisjoint(words):
            more = [*more, "--probbase", shared / "reference/upstream/probbaseV5_19.csv"]
        if "--join" in words:
            known = pd.read_csv(shared / "data/phmrc/as_who/causes.csv", usecols=["id", "cause"])
            known.to_csv(words[words.index("--join") + 1], index=False)
        if "--sample" in words:
            more = ["--sample=30"]
        if words[:2] == ["review", "export"]:
            settle_every_death()
        code, printed = cli(*words, *more)
        assert code == 0, (words, printed)


def scripts_of(page):
    return [code for code in blocks_of(page, "python") if code.startswith("import ")]


@pages_with(scripts_of)
def test_printed_python_runs(page, desk):
    for code in scripts_of(page):
        exec(re.sub(r"\bn=\d+", "n=1", code), {})


@pytest.mark.parametrize("tool", OTHER_TOOLS)
def test_printed_commands_of_other_tools_parse(tool):
    printed = arguments_of(tool)
    assert printed
    for words in printed:
        if tool == "dask":
            command = import_module(f"distributed.cli.dask_{words.pop(0)}").main
        else:
            command = import_module("mlflow.cli").cli
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
        command.make_context(tool, words)


def test_no_other_program_is_printed():
    programs = {line.split()[0] for page in PAGES for line in typed_lines(page)}
    windows_install = {"py", r".venv\Scripts\pip"}
    tested = {"narrative", "make", "python", "curl", "sbatch", *OTHER_TOOLS}
    assert programs == tested | windows_install
