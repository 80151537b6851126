import numpy as np
import pytest
from pytest import approx

from narrative.fractions.estimators import ESTIMATORS
from narrative.fractions.tally import Tally, interval
from tests.fractions.populations import (
    OTHER,
    blanked,
    covered,
    population,
    table,
    weak_model,
    widths,
)


def test_intervals_cover_the_truth_and_are_informative():
    random, hits, spans = np.random.default_rng(0), [], []
    for seed in range(10, 35):  # the model's own error counts too, so each has a new model
        deaths = population(800, random.dirichlet(np.ones(4)), seed)
        found = table(deaths, weak_model(100 + seed))
        hits += [*covered(found, deaths)]
        spans += [*widths(found)]
    assert np.mean(hits) >= 0.9
    assert np.mean(spans) < 0.7 / 2  # 0.7 is the width before any death is read


@pytest.mark.parametrize("habit", [0, 0.3])
def test_blanking_at_random_only_widens_intervals(habit):
    deaths = population(1000, OTHER, 1, habit)
    spans = [widths(table(blanked(deaths, slice(unread)))).mean() for unread in (0, 500, 900, 985)]
    assert spans == sorted(spans)


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize("size", [1, 16, 600])
@pytest.mark.parametrize("mix", [OTHER, [1, 0, 0, 0]])
def test_no_interval_ends_at_its_estimate(name, size, mix):
    found = table(population(size, mix, 2), estimator=name)
    assert ((found["lower"] < found["fraction"]) | (found["fraction"] == 0)).all()
    assert ((found["fraction"] < found["upper"]) | (found["fraction"] == 1)).all()


def test_a_cause_without_deaths_has_the_exact_binomial_interval():
    lower, upper = interval(np.array([0.0, 1.0]), np.tile([0.0, 1.0], (50, 1)), 16)
    assert (lower[0], upper[0]) == approx((0, 0.2059), abs=1e-4)


def test_causes_are_pooled_and_set_apart_draw_by_draw():
    draws = np.array([[[10, 30, 60], [30, 10, 60]] * 50], dtype=float)
    tally = Tally(
        ("a", "b", "c"), draws.mean(axis=1), draws, np.array([100]), np.ones((1, 3), bool)
    )
    pooled = tally.pooled({"a": "ab", "b": "ab"}).of_group().set_index("cause")
    assert list(pooled.loc["ab"]) == approx([0.4, 0.395, 0.405, 40])
    apart = tally.without(["c"]).of_group().set_index("cause")
    assert list(apart.loc["a"]) == approx([0.5, 0.25, 0.75, 20])
