"""The default model on the model-written cases of tests/data."""

import pandas as pd
import pytest

import narrative
from narrative.causes.lists import cause_list
from narrative.text.lexicon import Lexicon
from pipelines.benchmarks.answer_sets import export_of
from pipelines.benchmarks.written_cases import CASES, scored_answer_sets, scored_stories


@pytest.fixture(scope="module")
def who():
    return narrative.load()


@pytest.fixture
def form(shared):
    return shared / "reference/forms/who2022_v11.xlsx"


@pytest.mark.parametrize(
    ("name", "floor"),
    [("answer_sets.txt", 0.9), ("fresh_answer_sets.txt", 0.9), ("deciding_answers.txt", 1)],
)
def test_answers_get_their_cause(who, form, name, floor):
    cases = scored_answer_sets(who, CASES / name, form)
    assert cases["met"].mean() >= floor, cases["id"][~cases["met"]].tolist()


@pytest.mark.parametrize("name", ["stories.csv", "fresh_stories.csv"])
def test_stories_get_their_cause(who, name):
    cases = scored_stories(who, CASES / name)
    assert cases["met"].mean() >= 0.85, cases["id"][~cases["met"]].tolist()


@pytest.mark.parametrize(
    ("story", "code"),
    [
        ("He was killed by a landslide.", "VAs-12.10"),
        ("She died of heat stroke in the field.", "VAs-12.10"),
        ("Murió en un deslizamiento de tierra.", "VAs-12.10"),
        ("He was bitten by a mamba.", "VAs-12.06"),
        ("He was found with a noose around his neck.", "VAs-12.08"),
        ("She drank herbicide by mistake.", "VAs-12.07"),
        ("He was lynched.", "VAs-12.09"),
    ],
)
def test_a_word_that_training_lacked_still_gives_its_cause(who, story, code):
    assert who.predict([story])["who_code"].tolist() == [code]


@pytest.mark.parametrize(
    "funeral",
    [
        "The body was buried in the village.",
        "We washed the body and took it home.",
        "The body was taken to the mortuary and cremated by the river.",
    ],
)
def test_a_funeral_is_no_evidence(who, funeral):
    story = "He had a cough and was weak."
    table = who.predict([funeral, story, f"{story} {funeral}"])
    assert table["status"][0] == "no_information"
    assert table["prob_1"][1] == pytest.approx(table["prob_1"][2], abs=1e-5)


@pytest.mark.parametrize(
    ("story", "code"),
    [
        ("He felt pain like a dagger in his chest.", "VAs-04.01"),
        ("He had TB but his treatment was derailed.", "VAs-01.09"),
        ("Dr Lynch said it was pneumonia.", "VAs-01.02"),
        ("The river took his body.", "VAs-12.04"),
    ],
)
def test_those_glosses_leave_other_uses_of_their_words_alone(who, story, code):
    assert who.predict([story])["who_code"].tolist() == [code]


def test_the_included_model_has_todays_glossaries(who):
    assert who.vocabulary.normaliser.lexicon.glossaries == Lexicon.of("en").glossaries


def test_every_cause_has_a_set_of_answers():
    lines = (CASES / "answer_sets.txt").read_text("utf-8").splitlines()
    codes = {f"VAs-{line.split()[0]}" for line in lines if not line.startswith("#")}
    assert codes == {cause.who_code for cause in cause_list("who")}


def test_an_answer_that_the_form_would_skip_is_refused(form, tmp_path):
    (tmp_path / "sets.txt").write_text("09.04 lay m 30y 329_a", "utf-8")
    with pytest.raises(ValueError, match="Id10329_a"):
        export_of(tmp_path / "sets.txt", form)


def test_ordinary_deaths_are_not_told_what_is_ruled_out(who, form, tmp_path):
    lines = ["04.01 lay f 45y 123 174 175", "10.04 lay m 9d 147 287"]
    (tmp_path / "sets.txt").write_text("\n".join(lines), "utf-8")
    deaths = narrative.read(export_of(tmp_path / "sets.txt", form))
    for module in ("adult", "neonate"):
        submodel = who.submodels[module]
        inputs = submodel.encoder.encode(deaths.take(deaths.modules == module))
        assert len(inputs) == 1
        assert "ruled out" not in " ".join(submodel.breakdown(inputs).reasons.get(0, []))


def test_born_dead_is_a_stillbirth_and_twenty_days_old_is_not(who, shared):
    predicted = who.predict(narrative.read(shared / "data/files/who2022_stillbirth.csv"))
    assert predicted["who_code"].str.startswith("VAs-11").tolist() == [True, True, False]


def test_an_answer_that_training_never_saw_is_enough(who):
    girl = {"Id10019": "female", "age_group": "child", "isChild": "1", "ageInYears2": "6"}
    girl |= {"Id10013": "yes", "Id10476": ""}
    predicted = who.predict(pd.DataFrame([girl | {"Id10142": "yes"}, girl | {"Id10142": "dk"}]))
    assert predicted["cause"].tolist() == ["Sickle cell with crisis", "Undetermined"]
