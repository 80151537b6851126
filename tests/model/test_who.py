import re

import numpy as np
import pandas as pd
import pytest

import narrative
from narrative.causes.lists import cause_list
from narrative.explain.explainer import explain_records
from narrative.records.records import Records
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
