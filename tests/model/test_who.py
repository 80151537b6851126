import re

import numpy as np
import pytest

import narrative
from narrative.causes.lists import cause_list
from narrative.records.records import Records
from tests.learners.knowledge.presentations import presentations

INQUIRIES = [f"p_{cause.name}" for cause in cause_list("who") if cause.needs_evidence]


@pytest.fixture(scope="module")
def who():
    return narrative.load("who")


def told(narrative, sex, age):
    return Records.of(1, narratives=[narrative], sexes=[sex], ages=[age])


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
    table = who.predict(told("She had fever, fits and bleeding.", "female", 25), probabilities=True)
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
