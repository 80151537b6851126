import numpy as np
from pytest import approx

from narrative.validation.results import Result, from_json, to_json
from narrative.validation.summary import describe, paired_differences, pool, summarise


def result(method, split, accuracy, module="adult", causes=("A", "B")):
    mix = np.full((len(accuracy), len(causes)), 1 / len(causes))
    values = {"csmf_accuracy": np.array(accuracy)}
    return Result(
        method, module, split, 9, list(causes), values, {"true": mix, "estimated": mix}, {}
    )


def test_the_interval_is_of_the_median_not_of_the_splits():
    found = describe(np.random.default_rng(0).normal(0.5, 0.1, (500, 1)))
    assert found["lower"] < found["median"] < found["upper"]
    assert found["upper"] - found["lower"] == approx(2 * 1.96 * 1.253 * 0.1 / 500**0.5, rel=0.35)


def test_many_draws_do_not_hide_the_spread_between_few_splits():
    found = describe(np.repeat([[0.1], [0.2], [0.3], [0.4], [0.5]], 100, axis=1))
    assert found["upper"] - found["lower"] >= 0.2
    assert np.isnan(describe(np.array([[0.3]]))["lower"])


def test_modules_add_a_level_and_missing_scores_are_null():
    adults = [result("m", "1", [0.2]), result("m", "2", [0.3]), result("m", "3", [0.7])]
    entry = summarise(adults)["m"]
    assert (entry["csmf_accuracy"], entry["csmf_accuracy_mean"]) == approx((0.3, 0.4))
    assert entry["accuracy"] is None
    both = summarise(from_json(to_json([*adults, result("m", "1", [0.9], "child")])))
    assert both["m"]["adult"] == entry
    assert both["m"]["child"]["csmf_accuracy"] == 0.9


def test_causes_are_aligned_across_splits():
    (pooled,) = pool([result("m", "1", [1], causes="CA"), result("m", "2", [1], causes="AB")])
    assert pooled.by_cause("true").tolist() == [[0.5, 0, 0.5], [0.5, 0.5, 0]]


def test_differences_are_paired_on_shared_splits():
    results = [
        result("a", "0", [0.0, 0.0]),
        result("a", "1", [0.2, 0.9]),
        result("b", "1", [0.1, 0.8]),
        result("a", "2", [0.5, 0.6]),
        result("b", "2", [0.4, 0.5]),
    ]
    (row,) = paired_differences(pool(results)).to_dict("records")
    assert (row["method"], row["other"], row["wins"]) == ("a", "b", 1)
    assert (row["lower"], row["median"], row["upper"]) == approx((0.1, 0.1, 0.1))
