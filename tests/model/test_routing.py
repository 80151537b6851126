"""An infant of unknown age is shared between the newborn and the child sub-models."""

import numpy as np
import pytest

from narrative import load
from narrative.ensemble.training import fit_model
from narrative.explain.explainer import explain_records
from narrative.records.records import Records
from tests.synthetic import TINY

STORIES = {
    ("neonate", "Preterm Delivery"): "Born early and tiny, kept in the incubator.",
    ("neonate", "Birth asphyxia"): "Blue at birth after a long labour.",
    ("child", "Measles"): "Was crawling, then had a rash and red eyes.",
    ("child", "Diarrhea/Dysentery"): "After weaning came watery diarrhea.",
    ("adult", "Stroke"): "Paralysis of one side.",
    ("adult", "Drowning"): "Drowned in the river.",
}
INFANTS = Records.of(
    2, narratives=["Tiny, in the incubator.", "A rash and red eyes."], infants=[True, True]
)


@pytest.fixture(scope="module")
def model():
    modules, causes = np.array(list(STORIES) * 15).T
    narratives = [f"{story} {number}" for number, story in enumerate(list(STORIES.values()) * 15)]
    ages = [{"neonate": 0.01, "child": 0.6, "adult": 50}[module] for module in modules]
    deaths = Records.of(90, narratives=narratives, modules=modules, causes=causes, ages=ages)
    return fit_model(deaths, "ensemble", TINY.changed(learners=["ngram"]))


def test_the_narrative_decides_between_newborn_and_child(model, tmp_path):
    table = model.predict(INFANTS, probabilities=True)
    assert table["cause"].tolist() == ["Preterm Delivery", "Measles"]
    assert (table["prob_1"] > 0.7).all()
    assert (table[["p_Measles", "p_Preterm Delivery"]] > 0).all(axis=None)
    assert not table[["p_Stroke", "p_Drowning"]].any(axis=None)
    assert model.predict_proba(INFANTS).sum(axis=1) == pytest.approx(1)
    model.save(tmp_path / "model")
    assert load(tmp_path / "model").predict(INFANTS, probabilities=True).equals(table)


def test_the_explanation_is_of_the_predicted_cause(model):
    table, found = model.predict(INFANTS), list(explain_records(model, INFANTS))
    assert [death.module for death in found] == ["neonate", "child"]
    assert [death.top[0].probability for death in found] == table["prob_1"].tolist()
    assert found[1].words[0].word in {"rash", "red", "eyes"}
