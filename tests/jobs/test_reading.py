import logging

import numpy as np
import pandas as pd
import pytest

import narrative
from narrative.ensemble.training import fit_model
from narrative.jobs.predict import predict
from narrative.jobs.reading import mention_unused_answers, options_for
from narrative.runtime.errors import InputError
from tests.synthetic import TINY

SIZE = 60
TABLE = pd.DataFrame(
    {
        "id": range(SIZE),
        "narrative": "he was ill and died at home",
        "cause": ["Stroke", "TB"] * (SIZE // 2),
        "q_days": [2, 90, 3, 60] * (SIZE // 4),
        "q_onset": ["sudden", "slow"] * (SIZE // 2),
    }
)


@pytest.fixture(scope="module")
def measured():
    return fit_model(narrative.read(TABLE, symptoms="q_*"), "naive-bayes", TINY)


def test_a_model_supplies_its_numbers_and_categories(measured, tmp_path):
    TABLE.to_csv(data := tmp_path / "deaths.csv", index=False)
    predict(measured, data, out := tmp_path / "causes.csv")
    assert list(pd.read_csv(out)["cause"]) == list(TABLE["cause"])
    assert narrative.csmf(measured, data)["fraction"].to_numpy() == pytest.approx(0.5, abs=0.02)


def test_a_column_keeps_its_kind_when_it_looks_like_another(measured):
    records = narrative.read(TABLE[:1].assign(q_days=1, q_onset=2), **options_for(measured, {}))
    assert np.array_equal(records.quantities["q_days"], [1])
    assert list(records.choices["q_onset"]) == ["2"]


def test_records_read_without_them_are_refused(measured):
    with pytest.raises(InputError, match=r"q_days, q_onset.*`symptoms`"):
        measured.predict(narrative.read(TABLE))


def test_a_model_of_narratives_says_that_it_leaves_the_answers(model, deaths, caplog):
    caplog.set_level(logging.INFO)
    mention_unused_answers(model, deaths)
    assert "not the answers" not in caplog.text
    mention_unused_answers(fit_model(deaths.without_answers(), "ngram", TINY), deaths)
    assert "not the answers" in caplog.text
