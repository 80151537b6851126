"""Worked examples. Ten deaths of three causes give this confusion matrix:

true 0:  3 1 1
true 1:  1 2 0
true 2:  1 0 1
"""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import linregress

from narrative.validation import metrics
from narrative.validation.measures import (
    RankedDeaths,
    Ranking,
    broad_groups,
    determined_fractions,
    rank_groups,
)

TRUTH = np.array([0, 0, 0, 0, 0, 1, 1, 1, 2, 2])
ASSIGNED = np.array([0, 0, 0, 1, 2, 0, 1, 1, 0, 2])
RIGHT = TRUTH == ASSIGNED


def test_rates_of_each_cause():
    counts = metrics.confusion(TRUTH, ASSIGNED, 3)
    assert counts.tolist() == [[3, 1, 1], [1, 2, 0], [1, 0, 1]]
    assert metrics.sensitivity(TRUTH, RIGHT, 3) == approx([3 / 5, 2 / 3, 1 / 2])
    assert metrics.specificity(counts) == approx([3 / 5, 6 / 7, 7 / 8])
    assert metrics.ccc(TRUTH, RIGHT, 3) == approx([0.4, 0.5, 0.25])
    assert metrics.mean_ccc(TRUTH, RIGHT, 3) == approx(1.15 / 3)
    assert metrics.ppv(np.array([[3, 1, 0], [2, 2, 0], [1, 0, 0]])) == approx(
        [1 / 2, 2 / 3, np.nan], nan_ok=True
    )


def test_an_absent_cause_has_no_ccc_but_still_sets_chance():
    assert metrics.ccc(TRUTH, RIGHT, 4) == approx([7 / 15, 5 / 9, 1 / 3, np.nan], nan_ok=True)
    assert metrics.mean_ccc(TRUTH, RIGHT, 4) == approx((7 / 15 + 5 / 9 + 1 / 3) / 3)


def test_top_k_and_partial_concordance():
    ranks = np.array([0, 0, 1, 2, 4])
    assert (metrics.top_k(ranks, 1), metrics.top_k(ranks, 3)) == (0.4, 0.8)
    assert metrics.pccc(ranks, 1, 5) == approx(0.25)
    assert metrics.pccc(ranks, 3, 5) == approx(0.5)
    assert np.isnan(metrics.pccc(ranks, 3, 3))


def test_a_tie_is_won_by_one_cause_only():
    assert metrics.true_ranks(np.arange(4), np.full((4, 4), 0.25)).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("estimated", "error", "accuracy"),
    [([0.5, 0.3, 0.2], 0, 1), ([0.4, 0.3, 0.3], 0.2, 0.875), ([0, 0, 1], 1.6, 0)],
)
def test_csmf_accuracy(estimated, error, accuracy):
    true, estimated = metrics.csmf(TRUTH, 3), np.array(estimated)
    assert metrics.csmf_error(true, estimated) == approx(error)
    assert metrics.csmf_accuracy(true, estimated) == approx(accuracy)
    assert metrics.cccsmf_accuracy(true, estimated) == approx(
        (accuracy - 0.6321) / 0.3679, abs=1e-3
    )


def test_an_even_guess_has_no_chance_corrected_accuracy():
    true = np.random.default_rng(0).dirichlet(np.ones(200), 500)
    assert metrics.cccsmf_accuracy(true, np.full(200, 1 / 200)).mean() == approx(0, abs=0.01)


def test_regression_of_fractions():
    true = np.array([[0.1, 0.1], [0.2, 0.1], [0.3, 0.1]])
    estimated = np.array([[0.2, 0.1], [0.2, 0.2], [0.5, 0.3]])
    found, line = (
        metrics.fraction_regression(true, estimated),
        linregress(true[:, 0], estimated[:, 0]),
    )
    assert (found["slope"][0], found["intercept"][0]) == approx((line.slope, line.intercept))
    assert found["rmse"][0] == approx(np.sqrt(0.05**2 + 0.1**2 + 0.05**2))
    assert np.isnan(found["slope"][1])


def test_calibration_pools_before_it_takes_gaps():
    over = metrics.calibration_bins(np.array([0.55, 0.55, 1.0]), np.array([False, False, True]))
    under = metrics.calibration_bins(np.array([0.55, 0.55]), np.array([True, True]))
    assert metrics.calibration_error(over) == approx(1.1 / 3)
    assert metrics.calibration_error(over + under) == approx(0.2 / 5)


def test_a_cause_that_the_model_lacks_is_a_miss_even_in_the_top_three():
    ranks = Ranking.of(np.array([1, 2]), np.array([[0.9, 0.1], [0.9, 0.1]])).ranks
    assert metrics.top_k(ranks, 3) == 0.5


def test_ccc_reads_the_uniform_ranking_and_undetermined_can_count_as_missed():
    perfect, rows = np.eye(3)[TRUTH], np.arange(10)
    ranked = RankedDeaths.of(TRUTH, 3, probabilities=np.eye(3)[ASSIGNED] + 0.1, uniform=perfect)
    assert ranked.headline(rows) == approx({"accuracy": 0.6, "top3": 1, "ccc": 1})
    strict = ranked.headline(rows, counted=TRUTH != 2)
    assert strict == approx({"accuracy": 0.5, "top3": 0.8, "ccc": 0.5})


def test_groups_add_probabilities_but_not_other_scores():
    groups = broad_groups(["Lung Cancer", "Drowning", "Breast Cancer", "Unheard of"])
    assert groups.tolist() == [0, 1, 0, 2]
    scores = np.array([[0.3, 0.4, 0.3, 0]])
    for calibrated, first in [(True, 0), (False, 1)]:
        assert rank_groups(np.array([0]), groups, scores, scores, calibrated).ranking.first == first
    assert broad_groups(["A", "B"]) is None


def test_the_undetermined_share_is_dropped():
    assert determined_fractions(np.array([0.3, 0.1]), 3) == approx([0.75, 0.25, 0])
    assert determined_fractions(np.zeros(2), 2) == approx([0.5, 0.5])
