"""What Windows does differently, emulated on Linux."""

import os
import re
import subprocess
import sys

import pytest

from tests.conftest import ROOT
from tests.synthetic import make_table

# Windows neither moves nor deletes a file that is open or mapped, nor a folder that holds one.
NO_OPEN_FILE_MOVES = """
import os, sys, psutil

def held():
    maps = [line.split(maxsplit=5)[-1].strip() for line in open("/proc/self/maps")]
    return maps + [file.path for file in psutil.Process().open_files()]

def watch(event, arguments):
    if event in ("os.rename", "os.remove", "shutil.rmtree"):
        for path in arguments[: 2 if event == "os.rename" else 1]:
            place = os.path.abspath(os.fsdecode(path))
            if any((name + "/").startswith(place + "/") for name in held()):
                os.write(2, f"IN USE: {event} {place}\\n".encode())

sys.addaudithook(watch)
"""


def run(*commands, cwd, start="", **variables):
    script = start + (
        "\nfrom contextlib import suppress\nfrom narrative.cli import main\nimport sys\n"
        f"for command in {commands!r}:\n"
        "    sys.argv[1:] = command.split()\n"
        "    try: main()\n"
        "    except SystemExit as stop: print('exit', stop.code)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=cwd, env=os.environ | variables, capture_output=True
    )
    return (done.stdout + done.stderr).decode("cp1252", "replace")


def test_printing_survives_a_code_page(tmp_path):
    (tmp_path / "deaths.csv").write_text("id,narrative,ምክንያት\n1,He drowned.,x\n", "utf-8")
    printed = run("check deaths.csv --all", cwd=tmp_path, PYTHONIOENCODING="cp1252")
    assert "exit 0" in printed and "\\u121d" in printed


def test_advice_has_no_quotes_that_cmd_exe_would_keep():
    single_quoted = re.compile(r"(pip install|--symptoms|--ignore|such as) '[^' ]*[*\[]")
    files = [*(ROOT / "narrative").rglob("*.py"), *(ROOT / "docs").glob("*.md"), ROOT / "README.md"]
    assert [file.name for file in files if single_quoted.search(file.read_text("utf-8"))] == []


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_files_are_closed_before_they_move(tmp_path):
    folder = tmp_path / "My%20deaths é"
    folder.mkdir()
    table = make_table(80)
    table.to_csv(folder / "deaths.csv", index=False)
    table.assign(id="x" * 40_000)[:1].to_csv(folder / "long.csv", index=False)
    commands = [
        "train deaths.csv --method tariff --out model",
        "train deaths.csv --method cnn --config quick --out model",
        *(
            f"predict deaths.csv --model model --out out.{end}"
            for end in ("csv", "xlsx", "parquet")
        ),
        "predict deaths.csv --model model --out out.xlsx",
        "explain deaths.csv --model model --limit 2 --out pages",
        "csmf deaths.csv --model model --out fractions",
        "validate deaths.csv --method tariff --splits 2 --workers 1 --out validation",
        "review create deaths.csv --model model --limit 2",
    ]
    probe = "with open('probe', 'w'): os.remove('probe')"
    printed = run(
        *commands,
        "predict long.csv --model model --out long.xlsx",
        cwd=folder,
        start=NO_OPEN_FILE_MOVES + probe,
        NARRATIVE_TRACKING="on",
        MLFLOW_TRACKING_URI="",
    )
    assert re.findall(r"exit (\d)", printed) == ["0"] * len(commands) + ["2"], printed
    assert re.findall(r"IN USE: .*/(.*)", printed) == ["probe"], printed
    assert printed.count("Logged to MLflow") == 3, printed
    assert [entry.name for entry in tmp_path.iterdir()] == [folder.name]
