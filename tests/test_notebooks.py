import nbformat
import pytest
from nbclient import NotebookClient

from tests.conftest import ROOT

WRITES = {
    "train-and-explain": "explanations/index.html",
    "compare-methods": "validation/report.html",
    "cause-fractions": "fractions/report.html",
}


def test_notebooks_are_stored_without_outputs():
    files = list((ROOT / "notebooks").glob("*.ipynb"))
    assert {file.stem for file in files} == set(WRITES)
    for file in files:
        cells = nbformat.read(file, 4).cells
        assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells), file


@pytest.mark.slow
@pytest.mark.parametrize(("name", "page"), WRITES.items())
def test_a_notebook_runs(name, page, tmp_path, monkeypatch):
    monkeypatch.setenv("NARRATIVE_TRACKING", "off")
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert (tmp_path / "results" / page).exists()
