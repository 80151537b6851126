import re

import numpy as np
import pandas as pd
import pytest

import narrative
from narrative.causes.lists import cause_list
from narrative.explain.explainer import explain_records
from narrative.records.records import Records
from tests.exports import export_of
from tests.learners.knowledge.presentations import presentations

INQUIRIES = [f"p_{cause.name}" for cause in cause_list("who") if cause.needs_evidence]


@pytest.fixture(scope="module")
def who():
    return narrative.load("who")


def test_every_who_cause_is_reached_from_answers(who):
    deaths = presentations()
    probabilities = who.predict_proba(deaths)
    assert np.allclose(probabilities.sum(axis=1), 1)
    codes = np.array([cause.who_code for cause in who.cause_facts.values()])
    first = codes[probabilities.argmax(axis=1)]
    right = first == deaths.causes
    assert set(first[right]) == {cause.who_code for cause in cause_list("who")}
    assert right.mean() > 0.95


def test_no_inquiry_comes_without_evidence(who):
    text = "She had fever, fits and bleeding."
    death = Records.of(1, narratives=[text], sexes=["female"], ages=[25])
    table = who.predict(death, probabilities=True)
    assert table.loc[0, INQUIRIES].sum() == 0


def test_it_is_saved_whole(who, tmp_path, monkeypatch):
    deaths = presentations()
    who.save(tmp_path / "who")
    monkeypatch.setattr("narrative.model.who.builtin_knowledge", None)
    assert np.array_equal(
        narrative.load(tmp_path / "who").predict_proba(deaths), who.predict_proba(deaths)
    )
    card = (tmp_path / "who/README.md").read_text("utf-8")
    assert "| Tetanus | none: knowledge alone |" in card
    assert re.search(r"\| Stroke \| \d{3} \|", card)


def test_which_causes_real_deaths_checked(who):
    adult, child = (who.submodels[module].knowledge_only for module in ("adult", "child"))
    assert {"Obstetric haemorrhage", "Measles", "Sickle cell with crisis"} <= adult
    assert "Pulmonary tuberculosis" in child - adult
    assert "Measles" not in child
    assert "Neonatal pneumonia" not in who.submodels["neonate"].knowledge_only


def test_the_page_says_what_decided_and_what_was_checked(who, cli, tmp_path):
    (tmp_path / "death.csv").write_text(
        "id,sex,age,narrative\n"
        "a,female,27,She delivered at home. The placenta was retained and she bled heavily.\n"
    )
    [found] = explain_records(who, narrative.read(tmp_path / "death.csv"))
    assert (found.cause, found.top[0].knowledge_only) == ("Obstetric haemorrhage", True)
    assert "to Maternal. Within that, clinical knowledge chose Obstetric" in found.reasons[0]
    assert "“placenta”" in found.reasons[0]
    cli("explain", tmp_path / "death.csv", "--model", "who", "--out", tmp_path / "out")
    pages = "".join(page.read_text("utf-8") for page in (tmp_path / "out").rglob("*.html"))
    assert "(knowledge alone)" in pages
    assert "clinical knowledge chose" in pages


@pytest.mark.parametrize("export", ["who2016_v151_aggregate.csv", "who2022_central_bare_names.csv"])
def test_commands_use_it_on_both_forms_with_no_options(cli, shared, tmp_path, export):
    data, names = shared / "data/exports" / export, {*cause_list("who").names, "Undetermined"}
    assert cli("predict", data, "--out", tmp_path / "causes.csv")[0] == 0
    table = pd.read_csv(tmp_path / "causes.csv")
    assert set(table["cause"]) <= names
    assert table.query("status == 'coded'")["who_code"].str.startswith("VAs-").all()
    assert cli("csmf", data, "--out", tmp_path / "fractions")[0] == 0
    fractions = pd.read_csv(tmp_path / "fractions/csmf.csv")
    assert set(fractions["cause"]) <= names


NOT_PREGNANT = {"Id10019": "female", "ageInDays": "9000", "Id10310": "yes"} | dict.fromkeys(
    ("Id10305", "Id10306", "Id10308", "Id10312"), "no"
)
BORN_DEAD = {"ageInDays": "0", "Id10114": "yes"}
BORN_ALIVE = {"ageInDays": "0", "Id10104": "yes"}


def test_an_interview_with_no_answer_is_not_coded_from_its_age_and_sex(who):
    people = [
        {"Id10019": sex, "ageInDays": days, "Id10147": "dk"}
        for sex in ("male", "female")
        for days in ("0", "3", "400", "3000", "9000", "30000")
    ]
    for layout in ("who2016-v151", "who2022"):
        assert set(who.predict(export_of(layout, *people))["status"]) == {"no_information"}


@pytest.mark.parametrize(
    ("answers", "story", "suggested"),
    [
        (NOT_PREGNANT, "She died in childbirth with heavy bleeding.", "a maternal death"),
        (NOT_PREGNANT, "She had a cough for months. Her sister was pregnant.", None),
        (BORN_DEAD, "The baby cried, breastfed and lived for two days.", "a live birth"),
        (BORN_DEAD, "The baby was very small and came early, at seven months.", None),
        (BORN_DEAD, "The baby was born dead and never cried.", None),
        (BORN_ALIVE, "The baby was stillborn.", "a stillbirth"),
    ],
)
def test_only_a_plain_contradiction_is_a_conflict(who, answers, story, suggested):
    (note,) = who.predict(export_of("who2022", answers | {"Id10476": story}))["note"]
    expected = f"Conflict: the narrative suggests {suggested}" if suggested else ""
    assert note.partition(",")[0] == expected


def test_a_baby_born_dead_is_a_stillbirth_even_without_an_age(who):
    table = who.predict(export_of("who2022", {"Id10114": "yes"}, {"Id10147": "yes"}))
    assert table["who_code"].str.startswith("VAs-11").tolist() == [True, False]
