"""The shipped model, on small model-written inputs that have tripped other tools."""

import json
from importlib.resources import files

import pandas as pd
import pytest

import narrative
from narrative.cli import main
from narrative.explain.explainer import explain_records
from narrative.model.model import as_records


@pytest.fixture(scope="module")
def traps(shared, tmp_path_factory):
    out, data = tmp_path_factory.mktemp("traps"), str(shared / "data/traps.csv")
    for arguments in (
        ["predict", "--probabilities", "--out", out / "causes.csv"],
        ["explain", "--out", out / "pages"],
    ):
        with pytest.raises(SystemExit, match="0"):
            main([*map(str, arguments), data])
    table = pd.read_csv(out / "causes.csv", keep_default_na=False, dtype={"id": str}).set_index(
        "id"
    )
    lines = map(json.loads, (out / "pages/explanations.jsonl").read_text("utf-8").splitlines())
    words = {line["id"]: [own["word"].lower() for own in line["words"]] for line in lines}
    return table, words, out


def top_three(table, name):
    return table.loc[name, ["cause_1", "cause_2", "cause_3"]].tolist()


def test_causes(traps):
    table = traps[0]
    assert table.index.tolist()[8:] == ["007", "NA", "../T11", "T12"]
    assert "HIV/AIDS related death" in top_three(table, "T01")
    assert "Accidental exposure to smoke, fire and flames" in top_three(table, "T03")
    assert "Assault" in top_three(table, "../T11")
    assert table.loc[["007", "NA", "T12"], "cause"].tolist() == [
        "Accidental drowning and submersion",
        "Contact with venomous animals and plants",
        "Stroke",
    ]
    assert table.loc["T08", "p_Other and unspecified maternal cause"] == 0
    assert table.loc[["T05", "T06"], "cause"].tolist() == ["Undetermined"] * 2
    assert table.loc[["T05", "T06"], "status"].tolist() == ["no_information"] * 2
    assert table.loc["T07", "who_code"] == "VAs-01.02"  # fever and cough, in Hindi


def test_evidence(traps):
    _, words, out = traps
    assert {"hiv", "arvs", "tb", "diarhea", "feaver"} <= set(words["T01"])
    assert "fever" not in words["T02"]
    assert "caught fire" in words["T03"]
    assert not [word for word in words["NA"] if "x000d" in word or "hospital" in word]
    assert words["T12"] == ["stroke"]
    assert {path.name for path in out.glob("[!.]*")} == {"causes.csv", "pages"}


def test_spelling_and_negation_reach_the_model():
    model = narrative.load("phmrc")
    found = [token.word for token in model.vocabulary.tokens("diarhea, feaver, TB; did not cough")]
    assert found == ["diarrhea", "fever", "tb", "no cough"]
    with_it, without = model.predict_proba(["He had a cough.", "He had no cough."])
    assert with_it[model.causes.index("TB")] > without[model.causes.index("TB")]


def test_it_is_small_and_its_card_gives_credit():
    folder = files("narrative.models") / "phmrc"
    assert sum(len(file.read_bytes()) for file in folder.iterdir()) < 40e6
    assert "Flaxman" in (folder / "README.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "cause", "expected"),
    [
        ("He was HIV negative. He had cough and fever.", "AIDS", False),
        ("He tested negative for malaria. He had chest pain.", "Malaria", False),
        ("He had no known history of diabetes. He was vomiting.", "Diabetes", False),
        ("She never recovered from the stroke.", "Stroke", True),
        ("She did not survive her burns.", "Fires", True),
    ],
)
def test_a_denial_is_not_a_diagnosis_and_a_diagnosis_is_not_denied(text, cause, expected):
    assert (narrative.load("phmrc").predict([text])["cause"][0] == cause) is expected


def test_a_negative_result_is_shown_whole():
    (found,) = explain_records(
        narrative.load(), as_records(["He was HIV negative and had a cough."])
    )
    assert {(word.word, word.role) for word in found.words} >= {("HIV negative", "negated")}
    assert "HIV" not in [word.word for word in found.words]
