"""A model that was trained on one form reads another, through findings."""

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
