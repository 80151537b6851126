"""Impossible causes have no probability, whatever the learners make of a death."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from narrative.ensemble.training import fit_model
from narrative.explain.explainer import explain_records
from narrative.records.records import Records
from tests.synthetic import TINY, make_deaths

CHEAP = TINY.changed(learners=["ngram", "linear"])
BLEEDING = "Bleeding after delivery, long labour at home."
STILL = "The baby came out dead and never cried."


def with_findings(narratives, findings, **fields):
    answers = pd.DataFrame(findings, dtype=np.float32)
    return Records.of(len(narratives), narratives=narratives, answers=answers, **fields)


@pytest.fixture(scope="module")
def newborns():
    stories = {"Stillbirth": STILL, "Preterm Delivery": "Born early and tiny, in the incubator."}
    causes = list(stories) * 30
    narratives = [f"{stories[cause]} {number}" for number, cause in enumerate(causes)]
    # Here the answer says nothing of the cause, so only the rule can make it decide.
    deaths = with_findings(narratives, {"fever": [0, 0, 1, 1] * 15}, causes=causes)
    return fit_model(deaths, "ensemble", CHEAP)


def test_born_dead_is_a_stillbirth_and_born_alive_is_not(newborns):
    deaths = with_findings(["Born early and tiny.", STILL, STILL], {"born_dead": [1, 0, np.nan]})
    table = newborns.predict(deaths, probabilities=True)
    assert table["p_Stillbirth"].tolist()[:2] == [1, 0]
    assert table["cause"][2] == "Stillbirth"


def test_a_narrative_that_contradicts_the_deciding_answer_is_flagged(newborns):
    deaths = with_findings([STILL, STILL], {"born_dead": [0, 1], "fever": [0, 0]})
    conflict = "Conflict: the narrative suggests a stillbirth, but the answers say born alive."
    assert newborns.predict(deaths)["note"].tolist() == [conflict, ""]
    denied, agreed = explain_records(newborns, deaths)
    assert denied.reasons == ["Stillbirth is ruled out: the answers say born alive."]
    assert (denied.conflict, agreed.conflict) == (True, False)


def test_no_maternal_death_in_old_age_in_infancy_or_without_a_pregnancy(model):
    deaths = with_findings(
        [BLEEDING] * 5,
        {"pregnant_or_recently": [np.nan, 1, np.nan, np.nan, 0]},
        sexes=["female"] * 5,
        ages=[27, 27, 82, np.nan, 27],
        infants=[False, False, False, True, False],
    )
    maternal = model.predict(deaths, probabilities=True)["p_Maternal"]
    assert (maternal[:2] > 0.5).all()
    assert maternal[2:].tolist() == [0, 0, 0]


def test_a_cause_that_sets_off_an_inquiry_needs_evidence(model):
    narratives = ["She became weak.", "", "She was pregnant and became weak."]
    deaths = Records.of(3, narratives=narratives, sexes=["female"] * 3, ages=[25] * 3)
    maternal = model.predict(deaths, probabilities=True)["p_Maternal"]
    assert (maternal > 0).tolist() == [False, False, True]


def test_evidence_is_learned_where_no_cue_word_fits():
    deaths = make_deaths(200).without_answers()
    foreign = np.where(deaths.causes == "Maternal", "zorblat kwenti", deaths.narratives)
    foreign = np.array([f"{text} {number}" for number, text in enumerate(foreign)], dtype=object)
    model = fit_model(replace(deaths, narratives=foreign), "ensemble", CHEAP)
    assert model.predict(["zorblat"])["cause"][0] == "Maternal"


def test_a_death_without_consent_has_no_ranking(model):
    deaths = Records.of(2, narratives=["cough and fever"] * 2, statuses=["no_consent", ""])
    table = model.predict(deaths, probabilities=True)
    assert table["cause_1"].tolist() == ["", "Pneumonia"]
    assert table.filter(regex="^(p|prob)_").sum(axis=1)[0] == 0
    assert [len(death.top) > 0 for death in explain_records(model, deaths)] == [False, True]


def test_a_ruled_out_cause_is_named_only_if_the_narrative_points_to_it(newborns):
    deaths = with_findings(["", "Born early and tiny."], {"born_dead": [0, 0], "fever": [0, 0]})
    assert [found.reasons for found in explain_records(newborns, deaths)] == [[], []]


def test_labels_that_a_rule_bars_do_not_bias_the_other_deaths():
    # Among the live-born the two causes are equally common. Forty more asphyxias were "born dead".
    causes = ["Birth asphyxia", "Preterm Delivery"] * 40 + ["Stillbirth"] * 40
    causes += ["Birth asphyxia"] * 40
    findings = {"born_dead": [0] * 80 + [1] * 80, "fever": [0, 0, 1, 1] * 40}
    deaths = with_findings([""] * 160, findings, causes=causes)
    model = fit_model(deaths, "ensemble", TINY.changed(learners=["linear"]))
    alive = model.predict(deaths.take([0]), probabilities=True)
    assert alive["p_Birth asphyxia"][0] == pytest.approx(0.5, abs=0.07)
