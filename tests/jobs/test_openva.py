import numpy as np
import pytest

import narrative
from narrative.ensemble.training import fit_model
from narrative.jobs.openva import openva_table
from tests.expert import reference_folder, text_table  # noqa: F401
from tests.synthetic import TINY


@pytest.mark.parametrize(
    ("model", "data", "result", "hiv", "malaria"),
    [
        ("interva5", "randomva5", "hiv_l_malaria_v", "l", "v"),
        ("interva5", "allages", "allages_hiv_l_malaria_h", "l", "h"),
        ("interva4", "randomva1", "first300_hiv_h_malaria_h", "h", "h"),
    ],
)
def test_interva_results_read_as_the_reference_writes_them(
    reference, cli, tmp_path, model, data, result, hiv, malaria
):
    folder, out = reference / model, tmp_path / "result.csv"
    options = ("--model", model, "--hiv", hiv, "--malaria", malaria, "--format", "openva")
    assert cli("predict", folder / f"{data}.csv", "--out", out, *options)[0] == 0
    expected = text_table(folder / f"{result}_top.csv").map(str.strip)
    found = text_table(out).head(len(expected))
    assert list(found) == [*expected, "status", "note"]

    # Only the cells that a tie among the runners-up decides may differ.
    learner = narrative.load(model, hiv, malaria)
    probabilities = text_table(folder / f"{result}_prob.csv")[list(learner.causes)].to_numpy(float)
    ranked = -np.sort(-probabilities)[:, :4]
    half = ranked[:, :1] / 2
    tied = np.isclose(ranked[:, 1:3], half).any(axis=1) | (
        np.isclose(ranked[:, 1:3], ranked[:, 2:]) & (ranked[:, 1:3] > half)
    ).any(axis=1)
    differs = found[list(expected)] != expected
    differs.loc[tied, ["CAUSE2", "LIK2", "CAUSE3", "LIK3", "INDET"]] = False
    assert list(differs.columns[differs.any()]) == []


def test_an_unusable_death_stays_with_its_reason(reference):
    table = text_table(reference / "interva5" / "allages.csv").head(2)
    table.loc[0, ["i019a", "i019b"]] = "."
    row = openva_table(narrative.load("interva5"), narrative.read(table)).iloc[0]
    assert list(row[["CAUSE1", "INDET", "COMCAT", "status"]]) == ["", 100, "", "no_sex"]


@pytest.mark.parametrize(("method", "column"), [("insilicova", "cause1"), ("interva", "CAUSE1")])
def test_trained_models(deaths, method, column):
    model = fit_model(deaths, method, TINY)
    table, expected = openva_table(model, deaths, probabilities=True), model.predict(deaths)
    assert list(table["ID"]) == list(deaths.ids)
    assert list(table[column].replace("", "Undetermined")) == list(expected["cause"])
    assert table[list(model.causes)].sum(axis=1).to_numpy() == pytest.approx(1)
