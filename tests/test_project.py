"""What holds for the project as a whole: its packaging, its pins and what it loads at the start."""

import re
import subprocess
import sys
import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.conftest import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))


def modules_loaded_by(*arguments):
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
        "from narrative.cli import main; main()"
    )
    run = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return set(run.stdout.splitlines()[-1].split())


def test_every_folder_of_code_is_installed():
    folders = {file.parent.relative_to(ROOT) for file in (ROOT / "narrative").rglob("*.py")}
    packages = {".".join(folder.parts) for folder in folders}
    assert set(PROJECT["tool"]["setuptools"]["packages"]) == packages | {
        "narrative.configs",
        "narrative.models",
    }


def test_every_dependency_has_a_portable_pin_in_its_range():
    lines = (ROOT / "constraints.txt").read_text("utf-8").splitlines()[1:]
    assert [line for line in lines if not re.fullmatch(r"[\w.-]+==[\w.]+", line)] == []
    pins = {canonicalize_name(line.split("==")[0]): line.split("==")[1] for line in lines}
    pins["narrative-va"] = PROJECT["project"]["version"]
    for group in [
        PROJECT["project"]["dependencies"],
        *PROJECT["project"]["optional-dependencies"].values(),
    ]:
        for wanted in map(Requirement, group):
            assert pins[canonicalize_name(wanted.name)] in wanted.specifier, wanted


def test_help_loads_nothing_heavy():
    loaded = modules_loaded_by("--help")
    assert "click" in loaded
    assert not loaded & {"numpy", "pandas", "pydantic", "torch"}


def test_predicting_one_death_loads_no_training_library_and_no_worker_pool(tmp_path):
    data = tmp_path / "death.csv"
    data.write_text("id,narrative\n1,He fell into the river and drowned.\n")
    loaded = modules_loaded_by("predict", data, "--out", tmp_path / "causes.csv")
    assert "pandas" in loaded
    heavy = {"pytorch_lightning", "mlflow", "sklearn", "matplotlib", "scipy.stats", "torch"}
    assert not loaded & {*heavy, "joblib"}
