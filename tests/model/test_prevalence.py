import pandas as pd
import pytest
from pytest import approx

import narrative
from narrative.model.prevalence import interva_letter
from narrative.runtime.errors import InputError

STORIES = [
    "He had malaria with high fever and chills.",
    "She was HIV positive, and had lost weight.",
    "He drowned in the river.",
]


@pytest.mark.parametrize("name", ["phmrc", "who"])
def test_stated_levels_scale_the_odds_of_their_causes(name):
    usual, stated = narrative.load(name), narrative.load(name, hiv="low", malaria="none")
    before, after = usual.predict_proba(STORIES), stated.predict_proba(STORIES)
    codes = [cause.who_code for cause in usual.cause_facts.values()]
    hiv, malaria = codes.index("VAs-01.03"), codes.index("VAs-01.05")
    other = usual.causes.index("Stroke")
    assert before[0].argmax() == malaria
    assert not after[:, malaria].any()
    assert after[:, hiv] / after[:, other] == approx(0.1 * before[:, hiv] / before[:, other])
    assert stated.fingerprint != usual.fingerprint


def test_fractions_and_explanations_follow_the_levels(cli, tmp_path):
    pd.DataFrame({"narrative": STORIES, "age": 40}).to_csv(file := tmp_path / "deaths.csv")
    levels = "--model", "phmrc", "--malaria", "none", "--prevalence", "drowning=none"
    assert cli("csmf", file, "--out", tmp_path / "out", *levels)[0] == 0
    found = pd.read_csv(tmp_path / "out/csmf.csv").set_index("cause")
    assert list(found.loc[["Malaria", "Drowning"], "upper"]) == [0, 0]
    assert found["fraction"].sum() == approx(1)
    assert "Malaria, none; Drowning, none." in (tmp_path / "out/report.html").read_text()

    from narrative.explain.verdicts import verdicts

    model, records = narrative.load("phmrc", malaria="none"), narrative.read(file)
    assert [found.cause for found in verdicts(model, records)] == list(
        model.predict(records)["cause"]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"malaria": "non"}, "Did you mean 'none'"),
        ({"prevalence": {"Malria": "low"}}, "Did you mean 'Malaria'"),
        ({"hiv": "low", "prevalence": {"AIDS": "none"}}, "two levels"),
    ],
)
def test_bad_levels_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        narrative.load("phmrc", **options)


def test_interva_takes_the_same_words():
    levels = ["High", "l", "very-low", "none", None]
    assert list(map(interva_letter, levels)) == ["h", "l", "v", "v", None]
