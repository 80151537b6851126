"""The package as a user installs it, run far from the source tree."""

import csv
import os
import shutil
import subprocess
import sys
import venv
from importlib.metadata import distribution

import pytest
from packaging.requirements import Requirement

from tests.conftest import ROOT
from tests.test_project import PROJECT

pytestmark = pytest.mark.slow


def run(*command, cwd):
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=clean, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def with_dependencies(requirements):
    """The installed distributions that these requirements lead to."""
    found, waiting = {}, [Requirement(text) for text in requirements]
    while waiting:
        wanted = waiting.pop()
        for extra in {"", *wanted.extras}:
            if (wanted.name, extra) not in found:
                package = found[wanted.name, extra] = distribution(wanted.name)
                needs = map(Requirement, package.requires or [])
                waiting += [n for n in needs if not n.marker or n.marker.evaluate({"extra": extra})]
    return found.values()


@pytest.fixture
def python(tmp_path):
    """A new environment with links to the declared dependencies only, which saves downloads."""
    venv.create(tmp_path / "env", symlinks=True)
    (site,) = (tmp_path / "env" / "lib").glob("python*/site-packages")
    for package in with_dependencies([*PROJECT["project"]["dependencies"], "setuptools"]):
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (site / name).exists():
                (site / name).symlink_to(package.locate_file(name))
    return tmp_path / "env" / "bin" / "python"


@pytest.fixture
def source(tmp_path):
    """A repository that holds what a commit of the working tree would."""
    copy = tmp_path / "source"
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.splitlines():
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Copy"]):
        run("git", *step, cwd=copy)
    return copy


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_demo_predict_and_explain_work_once_installed(way, python, source, tmp_path):
    package = f"git+{source.as_uri()}"
    if way == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", cwd=source)  # through an sdist
        (package,) = source.glob("dist/*.whl")
    install = ["install", "--no-index", "--no-build-isolation", package]
    run(sys.executable, "-m", "pip", "--python", python, *install, cwd=tmp_path)
    shutil.rmtree(source)

    desk = tmp_path / "desk"
    desk.mkdir()
    home = run(python, "-c", "import narrative; print(narrative.__file__)", cwd=desk)
    assert home.startswith(str(tmp_path / "env"))

    narrative = python.with_name("narrative")
    (desk / "death.csv").write_text("id,narrative,age\n1,He fell into the river and drowned.,30\n")
    run(narrative, "predict", "death.csv", "--out", "causes.csv", cwd=desk)
    (row,) = csv.DictReader((desk / "causes.csv").read_text("utf-8-sig").splitlines())
    assert row["who_code"] == "VAs-12.04"
    run(narrative, "explain", "death.csv", "--out", "why", cwd=desk)
    assert "Accidental drowning" in (desk / "why" / "index.html").read_text("utf-8")
    assert "index.html" in run(narrative, "demo", cwd=desk)
    assert (desk / "narrative-demo" / "explanations" / "index.html").exists()
