"""A model that was trained on one form reads another, through findings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from narrative.ensemble.training import fit_model
from narrative.features.answers import AnswerEncoder
from narrative.features.encoder import Encoder
from narrative.features.hiding import with_findings_hidden
from narrative.learners.answers import answer_features, fit_stand_ins
from narrative.records.records import Records
from narrative.runtime.errors import InputError
from tests.synthetic import TINY

CAUSES = ["Pneumonia", "Diarrhea/Dysentery"] * 20
YES_NO = [1, 0] * 20


def adults(layout, **answers):
    table = pd.DataFrame(answers, dtype=np.float32)
    size = len(table)
    fields = {"ages": [40] * size, "causes": CAUSES[:size], "modules": ["adult"] * size}
    return Records.of(size, layout=layout, answers=table, **fields)


# Cough, diarrhoea and itching, which WHO never asks about.
PHMRC = adults("phmrc-release", a2_32=YES_NO, a2_47=YES_NO[::-1], a2_12=YES_NO)


@pytest.fixture(scope="module")
def model():
    return fit_model(PHMRC, "ensemble", TINY.changed(learners=["linear", "trees"]))


@pytest.mark.parametrize("layout", ["who2016-v151", "who2022"])
def test_a_model_trained_on_phmrc_scores_a_who_form(model, layout):
    export = adults(layout, Id10153=[1, 0], Id10181=[0, 1])
    assert model.predict(export)["cause"].tolist() == CAUSES[:2]


def test_answers_of_no_known_form_are_refused_by_a_model_that_needs_answers(model):
    with pytest.raises(InputError, match="no questionnaire that the model reads"):
        model.predict(adults("plain", q1=[1, 0]))


def test_training_hides_what_another_form_would_not_ask():
    answers = AnswerEncoder.fit(PHMRC, findings=True, other_columns=True)
    inputs = Encoder.of(None, answers).encode(PHMRC)
    hidden = np.isnan(with_findings_hidden(inputs, PHMRC, answers, 0.5, seed=0).items).mean(axis=0)
    assert hidden[answers.items.index("cough")] == 0
    assert 0.25 < hidden[answers.items.index("itching")] < 0.75


def test_an_unknown_answer_is_not_a_no():
    answers = AnswerEncoder.fit(PHMRC, findings=True, other_columns=False)
    encoder = Encoder.of(None, answers)
    deaths = adults("who2022", Id10153=[0, np.nan], Id10181=[1, 1])
    features = answer_features(encoder.encode(deaths), fit_stand_ins(encoder.encode(PHMRC)))
    assert features[:, answers.items.index("cough")].tolist() == [0, 0.5]


@pytest.mark.parametrize("method", ["naive-bayes", "tariff", "interva"])
def test_a_published_method_trained_on_one_who_form_scores_another(method):
    # In 2016 the baby's movements are a yes or no, and in 2022 a choice.
    old = adults("who2016-v151", Id10153=YES_NO, Id10181=YES_NO[::-1], Id10376=YES_NO)
    old = replace(old, sexes=np.array(["male", "male", "female", "female"] * 10, dtype=object))
    model = fit_model(old, method, TINY)
    new = adults("who2022", Id10153=[1, 0, np.nan], Id10181=[0, 1, np.nan])
    new = replace(new, choices=pd.DataFrame({"Id10376": ["before", "", ""]}), sexes=old.sexes[:3])
    table = model.predict(new)
    assert table["cause_1"].tolist()[:2] == CAUSES[:2]
    assert table["status"][2] == "no_information"
    encoder = model.submodels["adult"].encoder
    assert encoder.encode(new).items[0, encoder.items.index("sex=male")] == 1


def test_a_number_whose_unit_depends_on_the_version_is_no_item():
    days = np.arange(40, dtype=np.float32)
    numbers = pd.DataFrame({"Id10266": days / 30, "Id10266_days": days})
    deaths = replace(adults("who2016-v151", Id10153=YES_NO), quantities=numbers)
    answers = AnswerEncoder.fit(deaths, findings=True, other_columns=True)
    assert list(answers.rules.scales) == ["Id10266_days"]


def test_a_model_keeps_its_own_form_s_answers_beside_their_findings():
    # PHMRC's "self-inflicted" is a finding only beside violence, but a user's own may be sound.
    deaths = adults("phmrc-release", a2_32=YES_NO, a5_01_4=[1] * 40, a5_02=YES_NO[::-1])
    assert "a5_02" in AnswerEncoder.fit(deaths, findings=True, other_columns=True).items
