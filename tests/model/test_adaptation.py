"""An adapted model keeps what the earlier one knew."""

from dataclasses import replace

import numpy as np
import pytest

from narrative import load
from narrative.causes.lists import cause_list
from narrative.causes.matching import describe_all
from narrative.ensemble.training import fit_model
from narrative.model.adaptation import adapted_causes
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
