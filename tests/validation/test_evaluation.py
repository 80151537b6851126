from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from narrative import csmf
from narrative.ensemble.training import fit_model
from narrative.learners.classic.naive_bayes import NaiveBayes
from narrative.validation import metrics
from narrative.validation.evaluation import evaluate
from narrative.validation.summary import summarise
from tests.synthetic import TINY, make_deaths


@pytest.fixture(scope="module")
def unseen():
    """New deaths with a third of the labels wrong, so that no score is trivially perfect."""
    records = make_deaths(150, seed=1)
    return replace(records, causes=np.r_[records.causes[:50][::-1], records.causes[50:]])


@pytest.fixture(scope="module")
def bayes(deaths):
    return fit_model(deaths, "naive-bayes", TINY)


def test_holdout_scores_are_those_of_the_predictions(model, deaths, unseen):
    summary = summarise(evaluate(model, deaths, unseen, "holdout"))
    (part,) = model.submodels.values()
    assert len(summary) == 1 + len(part.learners)
    found, table = summary["ensemble"], model.predict(unseen)
    among = table[["cause_1", "cause_2", "cause_3"]].eq(unseen.causes, axis=0)
    assert found["accuracy"] == approx(among["cause_1"].mean())
    assert found["top3"] == approx(among.any(axis=1).mean())
    right = model.predict(unseen, "uniform")["cause_1"] == unseen.causes
    assert found["ccc"] == approx((right.groupby(unseen.causes).mean().mean() - 0.25) / 0.75)
    true = np.array([(unseen.causes == cause).mean() for cause in part.causes])
    fractions = csmf(model, unseen).set_index("cause")["fraction"][list(part.causes)].to_numpy()
    assert found["csmf_accuracy"] == approx(
        metrics.csmf_accuracy(true, fractions / fractions.sum())
    )


def test_dirichlet_ranks_under_the_uniform_prior(model, deaths, unseen):
    """A cause said to be very rare in training wins everywhere once its prior is made even."""
    (part,) = model.submodels.values()
    skewed = replace(part, counts=np.array([10**9, 10**9, 10**9, 1]))
    biased = replace(model, submodels=dict.fromkeys(model.submodels, skewed))

    def assigned(protocol):
        (result,) = evaluate(biased, deaths, unseen, protocol, draws=3, learners=False)
        return result.tallies["assigned"] / result.tallies["assigned"].sum()

    assert assigned("dirichlet")[3] > 0.9 > assigned("holdout")[3]


def test_all_methods_meet_the_same_populations(model, bayes, deaths, unseen):
    def mixes(fitted, draws, **choices):
        return evaluate(fitted, deaths, unseen, draws=draws, **choices)[0].by_cause["true"]

    assert (mixes(model, 4)[:2] == mixes(bayes, 2)).all()
    assert (mixes(bayes, 2, split="2") != mixes(bayes, 2)).any()


def test_a_population_method_scores_each_draw_anew(bayes, deaths, unseen, monkeypatch):
    (stored,) = evaluate(bayes, deaths, unseen, draws=3)
    calls, score = [], NaiveBayes.score
    monkeypatch.setattr(NaiveBayes, "on_population", True)
    monkeypatch.setattr(NaiveBayes, "score", lambda *given: calls.append(1) or score(*given))
    (rescored,) = evaluate(bayes, deaths, unseen, draws=3)
    assert len(calls) == 3
    for name, values in rescored.metrics.items():
        assert values == approx(stored.metrics[name])


def test_undetermined_deaths_are_ranked_but_missed_when_strict(model, deaths, unseen):
    silent = unseen.without_narratives().without_answers()
    found = summarise(evaluate(model, deaths, silent, "holdout"))["ensemble"]
    assert (found["undetermined"], found["accuracy_strict"]) == (1, 0)
    assert found["accuracy"] > 0
    assert found["never_predicted"] == list(model.causes)


def test_a_cause_unknown_to_the_model_costs_it(bayes, deaths, unseen):
    renamed = replace(unseen, causes=np.where(unseen.causes == "Stroke", "Rabies", unseen.causes))
    (result,) = evaluate(bayes, deaths, renamed, "holdout")
    assert result.causes[-1] == "Rabies"
    assert result.by_cause["sensitivity"][0, -1] == result.by_cause["estimated"][0, -1] == 0


def test_subset_scores_equal_those_of_the_subset_alone(bayes, deaths, unseen):
    quoting = np.arange(len(unseen)) < 50
    test = replace(unseen, narratives=np.where(quoting, "Death certificate", unseen.narratives))
    (whole,) = evaluate(bayes, deaths, test, "holdout")
    (rest,) = evaluate(bayes, deaths, test.take(~quoting), "holdout")
    assert whole.metrics["share_no_certificate"] == approx(2 / 3)
    for name in ("accuracy", "ccc", "csmf_accuracy"):
        assert whole.metrics[f"{name}_no_certificate"] == rest.metrics[name] != whole.metrics[name]
