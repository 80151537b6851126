import numpy as np
import pandas as pd
import pytest

import narrative
from narrative.learners.expert.builtin import expert_learner
from narrative.runtime.downloads import FOLDER_VARIABLE
from narrative.runtime.errors import InputError
from tests.expert import reference_folder, text_table  # noqa: F401


def test_a_probbase_file_is_all_that_is_needed_offline(reference, tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    for model, file in (("interva5", "probbase_v19"), ("interva4", "probbase_4.03")):
        causes = expert_learner(model, probbase=reference / model / f"{file}.csv").task.causes
        assert list(causes) == list(
            text_table(reference / model / "causes.csv")["name"][3:][: len(causes)]
        )
    with pytest.raises(
        InputError, match=r"probbaseV5_19\.csv and pass it with the `probbase` option"
    ):
        expert_learner("interva5")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: "", "has 0 rows"),
        (lambda text: "\n".join(text.splitlines()[:100]), "has 99 rows"),
        (lambda text: text.replace('"A+"', '"0.8"', 1), r"holds 0\.8 where grades"),
        (lambda text: text.replace("b_0103", "aids"), "lacks b_0103"),
        (lambda text: text.replace("i004bY", "i999xY"), "unknown indicator 'i999x'"),
        (lambda text: text.replace("i004bY", "i004bQ"), "'Q' where Y or N belongs"),
        (lambda text: text.replace('"i004b"', '"i004a"'), "twice"),
    ],
)
def test_a_damaged_probbase_is_refused(reference, tmp_path, change, message):
    text = (reference / "interva5" / "probbase_v19.csv").read_text("utf-8", "replace")
    (tmp_path / "probbase.csv").write_text(change(text), "utf-8")
    with pytest.raises(InputError, match=f"not a probbase for InterVA-5: .*{message}"):
        expert_learner("interva5", probbase=tmp_path / "probbase.csv")


def test_the_wrong_file_is_refused(reference, shared, tmp_path):
    with pytest.raises(InputError, match="it is InterVA-4's, for the model interva4"):
        expert_learner("insilicova", probbase=reference / "upstream" / "probbaseV3.csv")
    for path in (tmp_path / "absent.csv", tmp_path, shared / "data" / "phmrc" / "codebook.xlsx"):
        with pytest.raises(InputError, match="not a probbase for InterVA-4"):
            expert_learner("interva4", probbase=path)


def test_prevalence_is_checked():
    with pytest.raises(InputError, match="Leave out the `hiv`"):
        expert_learner("insilicova", hiv="h")
    with pytest.raises(InputError, match="`malaria` option as h"):
        expert_learner("interva5", malaria="medium")


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        ("interva5", "interva4/randomva1.csv", "lacks 353 of the 353.*the model interva4"),
        ("interva4", "interva5/allages.csv", "lacks 245 of the 245.*the model interva5"),
        ("interva4", "crossva/who2016_v151_export.csv", "WHO 2016 export.*the model interva5"),
        ("interva5", "crossva/who2022_export.csv", "WHO 2022 export.*probbase v19"),
        ("insilicova", "crossva/who2022_export.csv", "WHO 2022 export.*probbase v19"),
        ("interva5", "crossva/who2022_indicators.csv", "WHO 2022 export.*lacks 83 of the 353"),
    ],
)
def test_another_questionnaire_is_refused(reference, model, data, message):
    with pytest.raises(InputError, match=message):
        narrative.load(model).predict(narrative.read(reference / data))


def test_columns_are_matched_by_name(reference, caplog):
    model = narrative.load("interva5", "l", "l")
    table = text_table(reference / "interva5" / "allages.csv")
    expected = model.predict_proba(narrative.read(table))
    moved = table.iloc[:, ::-1].rename(columns={"i183a": "i183o"}).rename(columns=str.upper)
    assert np.array_equal(model.predict_proba(narrative.read(moved)), expected)
    model.predict(narrative.read(table.drop(columns="i147o")))
    assert "count as missing: i147o" in caplog.text


def test_an_unknown_answer_code_is_refused(reference, cli, tmp_path):
    table = text_table(reference / "interva5" / "allages.csv")
    table.loc[5, "i147o"] = "maybe"
    table.to_csv(tmp_path / "deaths.csv", index=False)
    code, printed = cli(
        "predict", tmp_path / "deaths.csv", "--model", "interva5", "--out", tmp_path / "out.csv"
    )
    assert code == 2
    assert "i147o" in printed


@pytest.mark.parametrize(
    ("model", "data"),
    [
        ("interva4", "interva4/randomva1.csv"),
        ("interva5", "interva5/allages.csv"),
        ("insilicova", "interva5/allages.csv"),
        ("interva5", "../data/exports/who2016_v141_briefcase.csv"),
        ("insilicova", "../data/exports/who2016_v151_aggregate.csv"),
    ],
)
def test_predict_and_csmf_commands(reference, cli, tmp_path, model, data):
    data = reference / data
    assert cli("predict", data, "--model", model, "--out", tmp_path / "causes.csv")[0] == 0
    causes = text_table(tmp_path / "causes.csv")
    assert len(causes) == len(text_table(data))
    assert (causes["status"] == "coded").any()
    assert all(causes["note"][causes["status"] != "coded"])
    assert cli("csmf", data, "--model", model, "--by", "sex", "--out", tmp_path / "csmf")[0] == 0
    totals = pd.read_csv(tmp_path / "csmf" / "csmf.csv").groupby("sex")["fraction"].sum()
    assert totals.to_numpy() == pytest.approx(1, abs=1e-4)


def test_insilicovas_injuries_have_an_interval(reference):
    """It assigns them by rule, so they are the same in each of its draws."""
    found = narrative.csmf(narrative.load("insilicova"), reference / "interva5/allages.csv")
    assert (found["fraction"] < found["upper"]).all()
    injuries = found[found["cause"].str.contains("accid|Assault") & (found["deaths"] >= 1)]
    assert len(injuries)
    assert (injuries["upper"] > 1.5 * injuries["fraction"]).all()
