"""An adapted model keeps what the earlier one knew."""

from dataclasses import replace

import numpy as np
import pytest

from narrative import load
from narrative.causes.lists import cause_list
from narrative.causes.matching import describe_all
from narrative.ensemble.anchored import fit_anchored
from narrative.ensemble.training import fit_model
from narrative.model.adaptation import adapted_causes
from narrative.records.records import Records
from tests.synthetic import TINY, make_deaths

CHEAP = TINY.changed(learners=["ngram", "linear"])
NEW = make_deaths(150, seed=2)


@pytest.fixture(scope="module")
def adapted(model):
    """On narratives alone, of two of the four causes."""
    local = make_deaths(80, seed=1).without_answers()
    local = local.take(np.isin(local.causes, ["Pneumonia", "Stroke"]))
    return fit_model(local, "ensemble", CHEAP, source=model)


def test_causes_that_the_sample_lacks_are_still_found(adapted):
    table = adapted.predict(NEW.without_answers())
    for cause in ("Drowning", "Maternal"):
        assert (table["cause"][NEW.causes == cause] == cause).mean() > 0.9


def test_the_earlier_model_s_answers_are_still_read(adapted):
    assert (adapted.predict(NEW.without_narratives())["cause"] == NEW.causes).mean() > 0.75


def test_it_is_stored_whole_and_can_be_adapted_again(adapted, tmp_path):
    adapted.save(tmp_path / "adapted")
    loaded = load(tmp_path / "adapted")
    assert loaded.predict_proba(NEW) == pytest.approx(adapted.predict_proba(NEW), abs=1e-6)
    again = fit_model(make_deaths(40, seed=3), "ensemble", CHEAP, source=loaded)
    assert (again.predict(NEW)["cause"] == NEW.causes).mean() > 0.9


def test_a_local_name_that_nothing_matches_is_learned(model):
    local = make_deaths(80, seed=1)
    renamed = np.where(local.causes == "Pneumonia", "Chest trouble", local.causes).astype(object)
    adapted = fit_model(replace(local, causes=renamed), "ensemble", CHEAP, source=model)
    assert set(adapted.predict(NEW.take(NEW.causes == "Pneumonia"))["cause"]) == {"Chest trouble"}


def test_an_earlier_cause_gives_way_only_to_a_local_one_that_stands_for_it():
    earlier = cause_list("phmrc").of_module("adult").causes
    local = describe_all(["Stomach Cancer", "Pulmonary tuberculosis"])
    names = {cause.name for cause in adapted_causes(earlier, local, "adult")[0]}
    assert names ^ {cause.name for cause in earlier} == {"TB", "Pulmonary tuberculosis"}


@pytest.mark.parametrize(
    ("known", "local", "broader"),
    [
        ("phmrc", "Obstetric haemorrhage", "Maternal"),
        ("phmrc", "Tetanus", "Other Infectious Diseases"),
        ("who", "Cholera", "Diarrheal diseases"),
        ("who", "Stomach Cancer", "Digestive neoplasms"),
        ("who", "Other Infectious Diseases", "Pulmonary tuberculosis"),
    ],
)
def test_a_local_cause_does_not_swallow_deaths_that_it_does_not_cover(known, local, broader):
    earlier = cause_list(known).of_module("adult").causes
    causes, table = adapted_causes(earlier, describe_all([local, "Stroke"]), "adult")
    row = [cause.name for cause in earlier].index(broader)
    assert causes[table[row].argmax()].name == broader


def test_a_replaced_cause_goes_mainly_to_the_local_one_that_it_mainly_is():
    earlier = cause_list("phmrc").of_module("neonate").causes
    causes, table = adapted_causes(earlier, describe_all(["Tetanus", "Neonatal sepsis"]), "neonate")
    row = table[[cause.name for cause in earlier].index("Meningitis/Sepsis")]
    assert "Meningitis/Sepsis" not in [cause.name for cause in causes]
    assert row[1] > 0.9 * row.sum()


def test_one_finer_label_takes_only_its_own_deaths(model):
    local = make_deaths(80, seed=1)
    maternal = np.flatnonzero(local.causes == "Maternal")
    local.causes[maternal[0]] = "Ectopic pregnancy"
    local = local.take(local.causes != "Maternal")
    adapted = fit_model(local, "ensemble", CHEAP, source=model)
    assert set(adapted.predict(NEW.take(NEW.causes == "Maternal"))["cause"]) == {"Maternal"}


@pytest.fixture(scope="module")
def adults_from_who():
    return fit_model(make_deaths(40, seed=1), "ensemble", CHEAP, source=load("who"))


def test_a_cause_has_its_local_name_in_every_module(adults_from_who, tmp_path):
    adults_from_who.save(tmp_path / "adapted")
    deaths = Records.of(2, narratives=["He drowned in the river."] * 2, ages=[30, 4])
    assert load(tmp_path / "adapted").predict(deaths)["cause"].tolist() == ["Drowning"] * 2
    assert "Accidental drowning and submersion" not in adults_from_who.causes


def test_a_uniform_prior_does_not_blow_up_causes_that_the_sample_lacks(adults_from_who):
    mix = adults_from_who.submodels["adult"].training_mix
    assert mix.min() > 0.2 / len(mix)


def test_labels_that_a_rule_bars_do_not_lower_the_trust_in_the_earlier_model():
    labels = np.arange(40) % 2
    earlier = np.eye(2)[labels] * 0.9 + 0.05
    earlier[:5] = np.eye(2)[1 - labels[:5]]
    stack = fit_anchored([earlier], labels, np.ones((40, 2), dtype=bool), anchor=0)
    assert stack["weights"][0] >= 1
