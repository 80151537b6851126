"""Identifiers in an export reach no output, model, log or MLflow run."""

import zipfile

import pytest

from tests.synthetic import TINY, make_table


def contents(folder):
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        if path.suffix == ".xlsx":
            with zipfile.ZipFile(path) as book:
                yield path, b"".join(map(book.read, book.namelist()))
        else:
            yield path, path.read_bytes()


@pytest.mark.slow
def test_from_export_to_every_output(cli, tmp_path, monkeypatch):
    table = make_table(80)
    table.loc[:2, "narrative"] += " Nursed by Zorblatt."
    names = {"id": "instanceID", "narrative": "Id10476", "sex": "Id10019", "age": "age_adult"}
    names |= {"fever": "Id10147", "cough": "Id10153", "injury": "Id10077"}
    private = ["Id10007", "Id10017", "Id10057", "Id10073", "Id10436", "SubmitterName", "phone"]
    export, config, out = tmp_path / "export.csv", tmp_path / "tiny.yaml", tmp_path / "out"
    table = table.rename(columns=names).assign(**dict.fromkeys(private, "PRIVATE-1"))
    table.to_csv(export, index=False)
    config.write_text(TINY.model_dump_json())
    out.mkdir()
    monkeypatch.chdir(out)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{out / 'mlflow.db'}")
    monkeypatch.delenv("NARRATIVE_TRACKING", raising=False)

    for command in (
        ["train", "--out", "model", "--config", config, "--workers", 1, "--symptoms", "*"],
        ["check", "--model", "model", "--all"],
        ["predict", "--model", "model", "--out", "causes.xlsx", "--workers", 1],
        ["csmf", "--model", "model", "--out", "fractions", "--by", "sex"],
        ["report", "--model", "model", "--out", "report"],
        ["explain", "--model", "model", "--out", "pages", "--limit", 3, "--workers", 1],
    ):
        code, printed = cli(command[0], export, *command[1:])
        assert code == 0, printed
        assert "PRIVATE" not in printed
        assert "zorblatt" not in printed.lower()
    assert (out / "mlflow.db").exists()
    assert [path for path, data in contents(out) if b"PRIVATE-" in data] == []
    # Only the explanation pages show narratives, and so a name that is written in one.
    naming = {
        path.relative_to(out).parts[0] for path, data in contents(out) if b"zorblat" in data.lower()
    }
    assert naming == {"pages"}


def test_an_unforeseen_error_does_not_show_the_value_that_caused_it(cli, monkeypatch):
    monkeypatch.setattr("narrative.jobs.check.check", lambda *_: float("Zorblatt"))
    assert cli("check", "a.csv") == (
        1,
        "Error: ValueError. Run again with --debug to see where it failed.\n",
    )
