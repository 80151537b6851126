import numpy as np
import pytest

from narrative.features.inputs import Inputs
from narrative.learners.expert.builtin import expert_learner
from narrative.learners.expert.checks import as_codes, check_answers
from narrative.learners.expert.interva import posterior
from narrative.learners.expert.ties import extended_sum
from narrative.learners.expert.trained import TrainedInterVA
from narrative.learners.settings import load_settings
from tests.expert import indicator_inputs, reference_folder, task_of, text_table  # noqa: F401

RUNS = [
    ("interva5", "randomva5", "", "h", "h"),
    ("interva5", "randomva5", "", "l", "v"),
    ("interva5", "randomva5", "", "v", "l"),
    ("interva5", "allages", "allages_", "l", "h"),
    ("interva4", "randomva1", "first300_", "h", "h"),
    ("interva4", "randomva1", "first300_", "l", "v"),
]


@pytest.mark.parametrize(("model", "data", "prefix", "hiv", "malaria"), RUNS)
def test_agrees_with_the_reference_program(reference, model, data, prefix, hiv, malaria):
    stem = f"{reference}/{model}/{prefix}hiv_{hiv}_malaria_{malaria}"
    expected, top, csmf = (text_table(f"{stem}_{kind}.csv") for kind in ("prob", "top", "csmf"))
    inputs = indicator_inputs(reference / model / f"{data}.csv").take(np.arange(len(top)))
    learner = expert_learner(model, hiv, malaria)
    causes, scores = list(learner.task.causes), learner.score(inputs)

    assert np.abs(scores.probabilities - expected[causes].to_numpy(float)).max() < 1e-11
    first = np.array(causes)[scores.probabilities.argmax(axis=1)]
    assert list(np.where(scores.statuses == "coded", first, "")) == list(top["CAUSE1"].str.strip())

    # The reference drops some of the second causes that tie at half the first; these keep all.
    estimate, rule = learner.fractions(inputs, scores), csmf["interva_rule"].to_numpy(float)
    assert np.all(estimate.fractions >= rule[:-1] - 1e-9)
    assert estimate.undetermined == pytest.approx(rule[-1], abs=0.006)
    whole = load_settings({"expert": {"interva": {"fractions": "probabilities"}}})
    estimate = expert_learner(model, hiv, malaria, settings=whole).fractions(inputs, scores)
    assert estimate.fractions == pytest.approx(csmf["all_probabilities"][:-1].to_numpy(float))


@pytest.mark.parametrize("data", ["randomva5", "allages"])
def test_data_checks_equal_the_reference(reference, data):
    given, expected = (
        indicator_inputs(reference / "interva5" / f"{data}{end}.csv") for end in ("", "_checked")
    )
    checked = check_answers(given.items, expert_learner("interva5").probbase.rules)
    assert np.array_equal(checked, as_codes(expected.items))


@pytest.mark.parametrize("model", ["interva5", "insilicova"])
def test_unusable_deaths_keep_their_row_and_stay_out_of_the_fractions(reference, model):
    learner = expert_learner(model)
    inputs = indicator_inputs(reference / "interva5" / "randomva5.csv").take(np.arange(43))
    inputs.items[0, 4:11] = inputs.items[1, 2:4] = inputs.items[2, 19:] = 0
    scores = learner.score(inputs)
    assert list(scores.statuses[:3]) == ["no_age", "no_sex", "no_symptoms"]
    assert all(scores.notes[:3])
    assert scores.probabilities.sum(axis=1) == pytest.approx(1)
    with_them, rest = learner.fractions(inputs, scores), inputs.take(np.arange(3, 43))
    without = learner.fractions(rest, learner.score(rest))
    assert with_them.fractions == pytest.approx(without.fractions)


def test_a_death_does_not_depend_on_the_others(reference):
    learner = expert_learner("interva5")
    inputs = indicator_inputs(reference / "interva5" / "randomva5.csv")
    together = learner.predict_proba(inputs)
    for row in (0, 73, 127):
        assert np.array_equal(learner.predict_proba(inputs.take(np.array([row])))[0], together[row])


def with_table(table):
    table = np.array(table, dtype=float)
    learner = TrainedInterVA(
        task_of(table.shape[1]), {"table": table, "used": np.ones(len(table) - 1, dtype=bool)}
    )
    inputs = Inputs.of_items(np.ones((1, len(table) - 1), dtype=np.float32))
    scores = learner.score(inputs)
    return scores, learner.fractions(inputs, scores)


@pytest.mark.parametrize("error", [-1e-13, 0, 1e-13])
def test_a_tie_at_half_the_first_probability_reaches_it(error):
    _, estimate = with_table([[1, 1, 1], [0.6, 0.3 + error, 0.1]])
    assert estimate.fractions == pytest.approx([0.6, 0.3, 0])
    assert estimate.undetermined == pytest.approx(0.1)


def test_equal_products_tie_exactly():
    table = np.array([[0.1, 0.05, 0.001], [0.1, 0.2, 0.5], [0.8, 0.8, 0.5]])
    first, second, _ = posterior(table, np.ones((1, 2), dtype=bool))[0]
    assert first == second


@pytest.mark.parametrize(
    ("row", "status"), [([0.35, 0.33, 0.32], "indeterminate"), ([0, 0, 0], "no_possible_cause")]
)
def test_a_death_without_a_likely_cause_is_wholly_undetermined(row, status):
    scores, estimate = with_table([[1, 1, 1], row])
    assert (scores.statuses[0], estimate.undetermined) == (status, 1)
    assert scores.probabilities.sum() == pytest.approx(1)


def test_extended_sum_rounds_twice():
    # The small term is lost at 64 bits, which leaves a tie that rounds down to the even side.
    assert extended_sum([1.0, 2.0**-53, 2.0**-70]) == 1.0
    assert extended_sum([1.0, 2.0**-53, 2.0**-60]) == 1.0 + 2.0**-52


@pytest.mark.skipif(np.finfo(np.longdouble).nmant != 63, reason="no 80-bit floats here")
def test_extended_sum_equals_the_hardware():
    rows = np.random.default_rng(0).random((5000, 61)) ** 4
    expected = np.cumsum(rows.astype(np.longdouble), axis=1)[:, -1].astype(float)
    assert [extended_sum(row) for row in rows.tolist()] == expected.tolist()
