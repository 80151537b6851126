from dataclasses import replace

import numpy as np
import pytest

from narrative.ensemble.stack import apply_stack, fit_stack
from narrative.ensemble.training import fit_model
from narrative.learners.base import Task
from narrative.learners.cues import cue_table
from narrative.records.records import Records
from narrative.runtime.arrays import normalise, softmax
from narrative.runtime.errors import InputError
from tests.synthetic import TINY, make_deaths

NEW = make_deaths(60, seed=1)
CHEAP = TINY.changed(learners=["ngram", "linear"])


def test_the_stack_calibrates_and_ignores_noise():
    random = np.random.default_rng(0)
    truth = softmax(2 * random.normal(size=(4000, 5)))
    labels = (truth.cumsum(axis=1) < random.random((4000, 1))).sum(axis=1)
    votes = [normalise(truth**2 * [5, 1, 1, 1, 1]), softmax(random.normal(size=truth.shape))]
    combined = apply_stack(fit_stack(votes, labels, True), votes, True)
    assert np.abs(combined - truth).mean() < 0.015


@pytest.mark.parametrize("prior", ["training", "uniform"])
def test_a_man_cannot_die_of_a_maternal_cause(model, prior):
    pair = Records.of(2, narratives=["Bleeding after delivery"] * 2, sexes=["female", "male"])
    woman, man = model.predict(pair, prior, probabilities=True)["p_Maternal"]
    assert (woman > 0.5, man) == (True, 0)


def test_a_death_with_nothing_to_read_is_undetermined_with_the_reason(model):
    table = model.predict(["", "The family was taken to hospital.", "তার জ্বর ছিল", "cough"])
    assert table["status"].tolist() == [
        "no_information",
        "no_information",
        "unknown_words",
        "coded",
    ]
    assert table["cause"].tolist() == ["Undetermined"] * 3 + ["Pneumonia"]
    assert (table["note"] != "").tolist() == [True, True, True, False]
    assert set(table["cause_1"]) <= set(model.causes)


@pytest.mark.parametrize("cut", [Records.without_answers, Records.without_narratives])
def test_one_source_scores_as_a_model_trained_on_that_source_alone(model, deaths, cut):
    alone = fit_model(cut(deaths), "ensemble", TINY)
    assert len(alone.submodels["all"].learners) < len(model.submodels["all"].learners)
    assert model.predict_proba(cut(NEW)) == pytest.approx(alone.predict_proba(cut(NEW)), abs=1e-5)


def test_a_result_does_not_depend_on_other_rows(model):
    together = model.predict_proba(NEW)
    assert model.predict_proba(NEW.take([5])) == pytest.approx(together[[5]], abs=1e-6)


def test_priors(model, tmp_path):
    training = model.predict_proba(NEW)
    assert model.predict_proba(NEW, "uniform") == pytest.approx(
        normalise(training / model.submodels["all"].training_mix)
    )
    (file := tmp_path / "prior.csv").write_text(
        "Cause;Fraction\ndrowning;0\nMaternal;0,2\nPneumonia;0,2\nStroke;0,6\n"
    )
    expected = normalise(training / model.submodels["all"].training_mix * [0, 0.2, 0.2, 0.6])
    assert model.predict_proba(NEW, file) == pytest.approx(expected, abs=1e-9)
    for prior, message in [
        ({"Strok": 1}, "Did you mean 'Stroke'"),
        ({"Stroke": 1}, "lacks Drowning"),
        ("flat", "training, uniform or a file"),
    ]:
        with pytest.raises(InputError, match=message):
            model.predict(NEW, prior)


def test_modules_have_their_own_causes_and_deaths_go_by_module_then_age(deaths):
    child = np.isin(deaths.causes, ["Drowning", "Pneumonia"]) & (np.arange(len(deaths)) % 2 == 0)
    model = fit_model(
        replace(deaths, modules=np.where(child, "child", "adult").astype(object)), "ensemble", CHEAP
    )
    new = Records.of(
        4,
        narratives=["sudden paralysis"] * 4,
        modules=["child", "", "", ""],
        ages=[40, 3, 40, np.nan],
    )
    table = model.predict(new, probabilities=True)
    assert (table["p_Stroke"] > 0).tolist() == [False, False, True, True]
    assert table["cause_3"].tolist()[:2] == ["", ""]
    assert table["note"].tolist() == [
        "",
        "",
        "",
        "No module or age is given, so the adult causes were used.",
    ]


def test_causes_with_one_to_five_deaths_train(deaths):
    causes = deaths.causes.copy()
    causes[:15] = np.repeat(["One", "Two", "Three", "Four", "Five"], [1, 2, 3, 4, 5])
    model = fit_model(replace(deaths, causes=causes), "ensemble", TINY)
    probabilities = model.predict_proba(NEW)
    assert probabilities.shape == (60, 9)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert (probabilities.max(axis=0) > 0).all()


def test_a_published_method_can_join_the_ensemble(deaths):
    model = fit_model(deaths, "ensemble", TINY.changed(learners=["naive-bayes", "tariff", "ngram"]))
    assert (model.predict(NEW.without_narratives())["cause"] == NEW.causes).mean() > 0.7


@pytest.mark.parametrize(
    ("change", "method", "message"),
    [
        (lambda d: d.take(d.causes == "Stroke"), "ensemble", "one cause 'Stroke'.*Add deaths"),
        (lambda d: d.take(slice(6)), "ensemble", "Only 6 deaths"),
        (lambda d: replace(d, causes=d.notes), "ensemble", "`label` option"),
        (Records.without_answers, "tariff", "needs answers.*`join`"),
        (Records.without_narratives, "cnn", "needs narratives.*`text`"),
        (lambda d: d, "tarif", "Did you mean 'tariff'"),
    ],
)
def test_data_that_cannot_train_is_refused_with_the_remedy(deaths, change, method, message):
    with pytest.raises(InputError, match=message):
        fit_model(change(deaths), method, CHEAP)


def test_deaths_with_a_blank_module_train_with_their_own_age_group(deaths):
    modules = np.array(["child"] * 40 + [""] * 200, dtype=object)
    model = fit_model(replace(deaths, modules=modules), "ensemble", CHEAP)
    assert {name: part.counts.sum() for name, part in model.submodels.items()} == {
        "adult": 200,
        "child": 40,
    }


def test_a_dozen_one_word_narratives_train():
    deaths = Records.of(12, narratives=["tb", "hiv"] * 6, causes=["TB", "AIDS"] * 6)
    assert fit_model(deaths, "ensemble", TINY).predict(["tb"])["cause"][0] == "TB"


def test_rows_given_as_dictionaries_are_read_as_rows(model):
    rows = [{"narrative": "cough", "cause": "drowned in the river"}]
    assert model.predict(rows)["cause"][0] == "Pneumonia"


def test_a_published_method_follows_a_prior_only_if_it_can(deaths):
    bayes = fit_model(deaths, "naive-bayes", TINY)
    even = fit_model(
        deaths, "naive-bayes", TINY.changed(classic={"naive_bayes": {"prior": "uniform"}})
    )
    assert bayes.predict_proba(NEW, "uniform") == pytest.approx(even.predict_proba(NEW), abs=1e-6)
    with pytest.raises(InputError, match="its own prior"):
        fit_model(deaths, "tariff", TINY).predict(NEW, dict.fromkeys(bayes.causes, 1))


def test_cues_match_whole_cause_names():
    table = cue_table(Task(("Preterm Delivery", "Liver disease"), TINY, words=("", "cirrhosis")))
    assert table[1, 0].tolist() == [False, True]


def test_the_stack_tempers_confidence_that_grows_too_fast():
    random = np.random.default_rng(0)
    votes = [softmax(3 * random.normal(size=(20_000, 5)))]
    truth = 0.8 * votes[0] + 0.2 / 5  # a fifth of the labels are noise, which no one weight fits
    labels = (truth.cumsum(axis=1) < random.random((20_000, 1))).sum(axis=1)
    combined = apply_stack(fit_stack(votes, labels, True), votes, True)
    sure = votes[0].max(axis=1) > 0.99
    assert combined[sure].max(axis=1).mean() == pytest.approx(0.84, abs=0.02)


def test_the_undetermined_row_of_a_table_of_fractions_is_no_part_of_a_prior(model):
    even = dict.fromkeys(model.causes, 0.2)
    with_row = model.predict_proba(NEW, even | {"Undetermined": 0.2})
    assert with_row == pytest.approx(model.predict_proba(NEW, "uniform"))
