import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import narrative
from narrative.ensemble.training import fit_model
from tests.synthetic import TINY, make_deaths


@pytest.fixture(scope="module")
def unseen():
    """Deaths of which a quarter have the next death's cause, and a tenth nothing to read."""
    deaths = make_deaths(80, 7).without_answers()
    rows = np.arange(80)
    causes = np.where(rows % 4, deaths.causes, np.roll(deaths.causes, 1))
    return replace(deaths, causes=causes, narratives=np.where(rows % 10, deaths.narratives, ""))


def relabelled(deaths, names):
    return replace(deaths, causes=np.array([names.get(c, c) for c in deaths.causes], dtype=object))


def test_the_scores_are_those_of_predict_and_csmf(model, unseen, tmp_path):
    scores = narrative.evaluate(unseen, tmp_path / "out", model)["ensemble"]
    table = model.predict(unseen)
    assert scores["accuracy_strict"] == pytest.approx((table["cause"] == unseen.causes).mean())
    assert scores["accuracy"] == pytest.approx((table["cause_1"] == unseen.causes).mean())
    assert scores["undetermined"] == pytest.approx(0.1)
    assert scores["accuracy_lower"] < scores["accuracy"] < scores["accuracy_upper"] < 1
    fractions = narrative.csmf(model, unseen).set_index("cause")["fraction"]
    true = pd.Series(unseen.causes).value_counts(normalize=True)
    assert scores["csmf_error"] == pytest.approx((fractions - true).abs().sum(), abs=1e-5)
    assert json.loads((tmp_path / "out/metrics.json").read_text()) == {"ensemble": scores}


def test_codes_and_synonyms_score_as_the_names_do(model, unseen, tmp_path):
    coded = relabelled(unseen, {"Stroke": "I64", "Drowning": "accidental drowning and submersion"})
    assert set(coded.causes) != set(unseen.causes)
    by_name, by_code = (narrative.evaluate(d, tmp_path / "out", model) for d in (unseen, coded))
    for metric in ("accuracy", "top3", "ccc", "csmf_accuracy"):
        assert by_code["ensemble"][metric] == pytest.approx(by_name["ensemble"][metric])


def test_a_label_that_matches_nothing_is_a_miss_and_is_named(model, unseen, tmp_path, caplog):
    strange = relabelled(unseen, {"Stroke": "<b>Curse</b>"})
    scores = narrative.evaluate(strange, tmp_path / "out", model)["ensemble"]
    right = (model.predict(strange)["cause"] == strange.causes).mean()
    assert scores["accuracy_strict"] == pytest.approx(right)
    assert "count as misses: <b>Curse</b>" in caplog.text
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "Curse" in page.partition("Labels that matched nothing")[2].partition("</ul>")[0]
    assert "<b>" not in page


def test_a_missing_age_is_named_where_it_hides_a_newborns_cause(tmp_path, caplog):
    stories = {"Stillbirth": "The baby was born dead.", "Drowning": "He drowned in the river."}
    table = pd.DataFrame({"narrative": stories.values(), "cause": stories.keys()})
    narrative.evaluate(table, tmp_path / "out")
    assert "Stillbirth. A death without an age can get only an adult's causes" in caplog.text


def test_a_model_that_cannot_read_the_deaths_does_not_stop_the_rest(
    model, deaths, unseen, tmp_path, caplog
):
    of_answers = fit_model(deaths, "naive-bayes", TINY)
    assert list(narrative.evaluate(unseen, tmp_path / "out", [of_answers, model])) == ["ensemble"]
    assert "naive-bayes was not measured" in caplog.text
    assert "naive-bayes was not measured" in (tmp_path / "out/report.html").read_text("utf-8")
    with pytest.raises(narrative.InputError, match="naive-bayes: "):
        narrative.evaluate(unseen, tmp_path / "alone", of_answers)
    assert not (tmp_path / "alone").exists()


def test_models_of_one_name_and_of_fractions_alone_stand_side_by_side(model, deaths, tmp_path):
    settings = TINY.changed(classic={"king_lu": {"subsets": 2, "subset_size": 4}})
    models = [model, replace(model), fit_model(deaths, "king-lu", settings)]
    summary = narrative.evaluate(make_deaths(120, 3), tmp_path / "out", models)
    assert list(summary) == ["ensemble", "ensemble (2)", "king-lu"]
    assert summary["king-lu"]["accuracy"] is None
    assert summary["king-lu"]["csmf_accuracy"] > 0.6
    assert "are level" in (tmp_path / "out/report.html").read_text("utf-8")


def test_bad_choices_are_refused(model_folder, unseen, tmp_path):
    def refused(message, deaths=unseen, models=model_folder, **options):
        with pytest.raises(narrative.InputError, match=message):
            narrative.evaluate(deaths, tmp_path / "out", models, **options)

    refused("Did you mean 'interva5'", models="interva55")
    refused("at least one model", models=[])
    refused("takes the `probbase` option", probbase="table.csv")
    refused("have no cause", relabelled(unseen, dict.fromkeys(unseen.causes, "")))
    refused("No label matches", relabelled(unseen, dict.fromkeys(unseen.causes, "Site A")))
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("form", "measured"), [("who2016", 3), ("who2022", 2)])
def test_the_command_compares_cause_lists_on_an_export(shared, cli, tmp_path, form, measured):
    folder, out = shared / "data/phmrc/as_who", tmp_path / "out"
    export = pd.read_csv(folder / f"{form}.csv", dtype=str, keep_default_na=False)
    export.iloc[:: len(export) // 150].to_csv(tmp_path / "export.csv", index=False)
    options = ["--model=who", "--model=phmrc", "--model=interva5", "--join", folder / "causes.csv"]
    options += ["--probbase", shared / "reference/upstream/probbaseV5_19.csv"]
    code, printed = cli("evaluate", tmp_path / "export.csv", "--out", out, *options)
    assert code == 0, printed
    summary = json.loads((out / "metrics.json").read_text())
    assert len(summary) == measured
    assert ("interva5 was not measured" in printed) == (form == "who2022")
    assert list(summary["who"]) == ["adult", "child", "neonate"]
    assert all(scores["adult"]["accuracy_strict"] > 0.15 for scores in summary.values())
    classes = pd.read_csv(out / "classes.csv").set_index(["module", "model", "class"]).sort_index()
    assert "Obstetric haemorrhage" in classes.loc[("adult", "who", "Maternal"), "causes"]
