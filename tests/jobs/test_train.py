import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

import narrative
from narrative.ensemble import folds
from tests.synthetic import TINY, make_deaths, make_table

CHEAP = TINY.changed(learners=["ngram", "cues", "linear"])


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_the_command_trains_on_the_users_own_labels(cli, tmp_path):
    table = make_table(80).assign(cause=lambda own: own["cause"].str.lower())
    table.loc[:4, "cause"] = ["", "", "Undetermined", "undetermined", ""]
    table.to_csv(tmp_path / "deaths.csv", index=False)
    code, printed = cli(
        "train", tmp_path / "deaths.csv", "--method", "ngram", "--out", tmp_path / "m"
    )
    assert code == 0
    assert "Left out 5 of 80 deaths" in printed
    assert narrative.load(tmp_path / "m").causes == ("drowning", "maternal", "pneumonia", "stroke")
    assert "## Accuracy" in (tmp_path / "m/README.md").read_text()


@pytest.mark.parametrize(
    ("yaml", "message"),
    [
        (
            "network: {dropuot: 0.1}",
            "under network: 'dropuot' is no setting. Did you mean 'dropout'?",
        ),
        ("folds: 1", "under folds: Input should be greater than or equal to 2"),
        ("learners: [lsmt]", "Did you mean 'lstm'?"),
        ("text: [", "is not valid YAML"),
    ],
)
def test_a_bad_setting_is_named(cli, tmp_path, yaml, message):
    make_table(40).to_csv(data := tmp_path / "deaths.csv", index=False)
    (config := tmp_path / "own.yaml").write_text(yaml)
    code, printed = cli("train", data, "--config", config, "--out", tmp_path / "model")
    assert (code, message in printed) == (2, True)
    assert {path.name for path in tmp_path.iterdir()} == {"deaths.csv", "own.yaml"}


@pytest.mark.parametrize("preset", ["default", "quick", "paper", "accurate"])
def test_presets_differ_from_the_default(preset):
    assert (narrative.load_settings(preset) == narrative.load_settings({})) == (preset == "default")


def test_an_interrupted_run_keeps_the_old_model_and_resumes(deaths, tmp_path, monkeypatch):
    narrative.train(deaths, tmp_path / "whole", config=CHEAP)
    narrative.train(deaths, out := tmp_path / "model", "ngram", CHEAP)
    old, fits, fit = contents(out), [], folds._fit

    def interrupted(*arguments):
        fits.append(arguments[-1])
        if len(fits) == 5:
            raise KeyboardInterrupt
        return fit(*arguments)

    monkeypatch.setattr(folds, "_fit", interrupted)
    with pytest.raises(KeyboardInterrupt):
        narrative.train(deaths, out, config=CHEAP)
    assert contents(out) == old
    narrative.train(deaths, out, config=CHEAP)
    assert len(fits) == 3 * (CHEAP.folds + 1) + 1
    assert contents(out) == contents(tmp_path / "whole")


def test_adapting_the_shipped_model_to_a_local_cause_list(tmp_path):
    local = make_deaths(40).without_answers()
    names = {
        "Drowning": "External",
        "Maternal": "Maternal",
        "Pneumonia": "Chest",
        "Stroke": "stroke",
    }
    local = replace(local, causes=np.array([names[cause] for cause in local.causes], object))
    adapted = narrative.train(local, tmp_path / "local", config=CHEAP, source="phmrc")
    unseen = ["A truck hit his motorcycle on the road.", "He was stabbed by thieves."]
    loaded = narrative.load(tmp_path / "local")
    assert {*names.values(), "Malaria"} <= set(loaded.submodels["adult"].causes)
    assert not {"Stroke", "Road Traffic"} & set(loaded.submodels["adult"].causes)
    assert loaded.predict(unseen)["cause"].tolist() == ["External"] * 2
    assert loaded.predict_proba(local) == pytest.approx(adapted.predict_proba(local), abs=1e-6)
    assert "Flaxman" in json.dumps(loaded.facts)
    alone = narrative.train(local, config=CHEAP)
    assert alone.predict(unseen)["cause"].tolist() == ["Undetermined"] * 2


def test_the_estimator_works_in_scikit_learn(deaths):
    labels = (
        np.unique(deaths.causes, return_inverse=True)[1] * 4 + 2
    )  # 10 and 14 sort first as text
    classifier = narrative.NarrativeClassifier(config=CHEAP)
    assert cross_val_score(classifier, list(deaths.narratives), labels, cv=2).min() > 0.9


@pytest.mark.slow
def test_the_same_seed_gives_the_same_bytes_in_any_process(tmp_path):
    make_table(80).to_csv(data := tmp_path / "deaths.csv", index=False)
    for number in "12":
        options = "--config", "quick", "--workers", number, "--out", tmp_path / number
        command = [sys.executable, "-m", "narrative", "train", data, *options]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": number})
    assert contents(tmp_path / "1") == contents(tmp_path / "2")


def test_a_module_with_too_few_deaths_keeps_the_earlier_sub_model(tmp_path, caplog):
    local = make_deaths(60).without_answers()
    told = np.array([f"{text} Kamchape was given." for text in local.narratives], dtype=object)
    local = replace(
        local, narratives=told, modules=np.array(["child"] * 2 + ["adult"] * 58, object)
    )
    assert list(narrative.train(local, config=CHEAP).submodels) == ["adult"]
    assert "No child sub-model is trained" in caplog.text
    narrative.train(local, tmp_path / "local", config=CHEAP, source="phmrc")
    adapted, shipped, children = (
        narrative.load(tmp_path / "local"),
        narrative.load("phmrc"),
        local.take([0, 1]),
    )
    assert ("kamchape" in adapted.vocabulary.words, list(adapted.submodels)) == (
        True,
        ["adult", "child", "neonate"],
    )
    assert adapted.predict(children).equals(shipped.predict(children))
