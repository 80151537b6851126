from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from narrative.features.inputs import Inputs, encode_profile
from narrative.learners.classic.ranks import rank, rank_table
from narrative.learners.settings import load_settings
from narrative.runtime.arrays import strings
from narrative.runtime.errors import InputError

PLAIN = {"zero_spread": "range", "significance": None, "top_items": None, "cutoffs": None}


@pytest.fixture(scope="module")
def reference(shared, fitted):
    """Fit on the R package's sample; give the learner, the test deaths and a reader of outputs."""

    def table(name, index=0):
        return pd.read_csv(shared / "reference/tariff" / f"{name}.csv", index_col=index)

    deaths = table("randomva3")
    answers = (deaths.drop(columns="cause") == "Y").to_numpy(np.float32)
    labels, causes = pd.factorize(deaths["cause"][200:])

    def run(**changes):
        learner = fitted("tariff", answers[200:], labels, list(causes), tariff=PLAIN | changes)
        return learner, Inputs.of_items(answers[:200]), table

    return run


@pytest.mark.parametrize(("pool", "name"), [(None, "plain_scores"), ("training", "plain_ranks")])
def test_equals_the_r_package(reference, pool, name):
    learner, inputs, table = reference(pool=pool)
    np.testing.assert_array_equal(learner.state["tariffs"], table("plain_tariff_matrix"))
    summed, expected = learner.summed_tariffs(inputs), table(name)
    found = rank(learner.state, summed) if pool else summed
    np.testing.assert_array_equal(found, expected.drop(columns="assigned"))
    scores = learner.score(inputs)
    assigned = np.array(learner.task.causes)[scores.probabilities.argmax(axis=1)]
    assert list(assigned) == list(expected["assigned"])
    np.testing.assert_allclose(learner.fractions(inputs, scores).fractions, table("csmf")[name])


def test_significance_is_as_close_to_the_r_package_as_its_two_seeds_are(reference):
    learner, _, table = reference(significance=0.95, interval="touches-zero")
    seeds = [table(f"default_seed{seed}_tariff_matrix").to_numpy() for seed in (1, 2)]
    between_seeds = (seeds[0] != seeds[1]).sum()
    assert max((learner.state["tariffs"] != seed).sum() for seed in seeds) < 1.6 * between_seeds


def test_ranks_in_the_r_packages_uniform_pool(reference):
    _, inputs, table = reference()
    pool = table("default_seed1_pool_scores", None).to_numpy()
    scores = inputs.items @ table("default_seed1_tariff_matrix").to_numpy().T
    found = rank(rank_table(pool, np.ones(len(pool))), scores)
    np.testing.assert_array_equal(found, table("default_seed1_ranks").drop(columns="assigned"))


def test_ranks_count_weights_and_half_of_ties():
    table = rank_table(np.array([[1.0], [3.0], [3.0]]), np.array([2, 0.5, 0.5]))
    assert list(rank(table, np.arange(5.0)[:, None]).ravel()) == [4, 3, 2, 1.5, 1]


@pytest.mark.parametrize(("interval", "rare"), [("excludes-zero", 0), ("touches-zero", 5)])
def test_an_item_seen_once_is_not_significant(fitted, interval, rare):
    labels = np.arange(120) % 6
    answers = np.column_stack([labels == 0, np.arange(120) == 0]) * 1.0
    learner = fitted("tariff", answers, labels, tariff={"interval": interval})
    assert list(learner.state["tariffs"][0]) == [100, rare]


def test_top_items_keeps_the_largest_tariffs(fitted, draw):
    every = fitted("tariff", *draw(300), tariff=PLAIN).state["tariffs"]
    top = fitted("tariff", *draw(300), tariff=PLAIN | {"top_items": 4}).state["tariffs"]
    np.testing.assert_array_equal(top, every * (np.arange(24) // 4 == np.arange(5)[:, None]))


def with_profile(inputs, sex="", age=np.nan):
    size = len(inputs)
    return replace(inputs, profile=encode_profile(strings(size, sex), np.full(size, age)))


def undetermined_fractions(learner, sex=""):
    inputs = with_profile(Inputs.of_items(np.zeros((2, 24))), sex)
    scores = learner.score(inputs)
    assert list(scores.statuses) == ["below_cutoffs"] * 2
    assert "cut-offs" in scores.notes[0]
    return learner.fractions(inputs, scores)


def test_undetermined_deaths_stay_so_without_redistribution(fitted, draw):
    estimate = undetermined_fractions(fitted("tariff", *draw(300), tariff={"redistribute": False}))
    assert estimate.undetermined == 1


def test_learned_weights_favour_the_cause_that_is_often_undetermined(fitted, draw):
    inputs, labels = draw(500)
    inputs.items[np.flatnonzero(labels == 3)[::2]] = 0
    estimate = undetermined_fractions(fitted("tariff", inputs, labels))
    assert estimate.undetermined == 0
    assert estimate.fractions[3] > 0.4


def test_given_weights_and_sex_decide_the_redistribution(fitted, draw):
    causes = ["Maternal", "Stroke", "Falls", "Fires", "AIDS"]
    weights = {"weights": {"Maternal": 3, "Stroke": 1}}
    learner = fitted("tariff", *draw(300), causes, tariff=weights)
    assert list(undetermined_fractions(learner, "female").fractions) == [0.75, 0.25, 0, 0, 0]
    assert list(undetermined_fractions(learner, "male").fractions) == [0, 1, 0, 0, 0]
    only_women = fitted("tariff", *draw(300), causes, tariff={"weights": {"Maternal": 1}})
    assert undetermined_fractions(only_women, "male").undetermined == 1
    with pytest.raises(InputError, match="Did you mean 'Stroke'"):
        fitted("tariff", *draw(300), causes, tariff={"weights": {"Strok": 1}})


def test_men_get_no_maternal_cause(fitted, draw):
    inputs, labels = draw(300)
    learner = fitted("tariff", inputs, labels, ["Maternal", "A", "B", "C", "D"])
    assert (learner.predict_proba(with_profile(inputs, "female")).argmax(axis=1) == 0).any()
    men = learner.score(with_profile(inputs, "male"))
    assert (men.probabilities[men.statuses == "coded"].argmax(axis=1) != 0).all()


@pytest.mark.parametrize(("zero_spread", "tariff"), [(0.01, 100), ("range", 1)])
def test_an_item_that_one_cause_alone_has(fitted, zero_spread, tariff):
    labels = np.arange(60) % 6
    settings = PLAIN | {"zero_spread": zero_spread}
    learner = fitted("tariff", (labels == 0)[:, None] * 1.0, labels, tariff=settings)
    assert list(learner.state["tariffs"].ravel()) == [tariff, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("age", "module"),
    [
        (0, "neonate"),
        (0.02, "neonate"),
        (0.3, "child"),
        (7, "child"),
        (40, "adult"),
        (np.nan, "adult"),
    ],
)
def test_cutoffs_follow_the_ages(fitted, draw, age, module):
    inputs, labels = draw(100)
    inferred = fitted("tariff", with_profile(inputs, age=age), labels).state
    np.testing.assert_equal(
        inferred, fitted("tariff", inputs, labels, tariff={"cutoffs": module}).state
    )


@pytest.mark.parametrize("cutoff", [{"quantile": 0.5}, {"pool_share": 0.1}, {"score": 80}])
def test_each_cutoff_leaves_deaths_undetermined(fitted, draw, cutoff):
    inputs, labels = draw(300)

    def share(cutoffs):
        learner = fitted("tariff", inputs, labels, tariff={"cutoffs": cutoffs})
        return (learner.score(inputs).statuses != "coded").mean()

    loose = {"quantile": 1, "pool_share": 1, "score": -1000}
    assert share(loose) == 0
    assert share(loose | cutoff) > 0.3


def test_cutoffs_need_a_pool():
    with pytest.raises(InputError, match="Choose a pool"):
        load_settings({"classic": {"tariff": {"pool": None}}})
