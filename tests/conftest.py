import logging
import os
from pathlib import Path

import pytest

from narrative.cli import main

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference outputs, which is not part of the project."""
    folder = (ROOT / os.environ.get("NARRATIVE_TEST_DATA", "../shared")).resolve()
    if not folder.is_dir():  # with the folder, a missing file fails its test
        pytest.skip(f"no test data at {folder}: set NARRATIVE_TEST_DATA")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _private_tracking(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracking")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder / 'mlflow.db'}")
        patch.setenv("NARRATIVE_TRACKING", "off")
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        yield


@pytest.fixture
def cli(capsys):
    """Run a command in this process; give its exit code and all that it printed."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        logging.getLogger("narrative").handlers.clear()
        printed = capsys.readouterr()
        return stop.value.code, printed.out + printed.err

    return run


@pytest.fixture(scope="session")
def deaths():
    """Synthetic labelled adults with narratives and answers."""
    from tests.synthetic import make_deaths

    return make_deaths(240)


@pytest.fixture(scope="session")
def model(deaths):
    """A small ensemble trained on `deaths`."""
    from narrative.ensemble.training import fit_model
    from tests.synthetic import TINY

    return fit_model(deaths, "ensemble", TINY)


@pytest.fixture(scope="session")
def model_folder(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "tiny"
    model.save(folder)
    return folder
