from itertools import product

import numpy as np
import pytest

from narrative.features.inputs import Inputs
from narrative.learners.settings import load_settings
from narrative.runtime.errors import InputError

VARIANTS = [
    {"models": models, "top_items": top, "prior": prior, "cluster_size": size}
    for (models, top), prior, size in product(
        [("joint", None), ("per-cause", None), ("per-cause", 12)], ["king-lu", "uniform"], [10, 1]
    )
]


def test_the_twelve_variants_all_work_and_all_differ(fitted, draw):
    inputs, labels = draw(200, seed=1)
    results = set()
    for variant in VARIANTS:
        learner = fitted(
            "symptom-pattern", *draw(400), symptom_pattern=variant, king_lu={"subsets": 20}
        )
        probabilities = learner.predict_proba(inputs)
        assert (probabilities.argmax(axis=1) == labels).mean() > 0.85, variant
        assert learner.on_population == (variant["prior"] == "king-lu")
        results.add(probabilities.tobytes())
    assert len(results) == 12


def test_ssp_is_the_named_variant(fitted, draw):
    inputs, labels = draw(200)
    variant = {"models": "per-cause", "prior": "uniform", "cluster_size": 10}
    np.testing.assert_array_equal(
        fitted("ssp", inputs, labels).predict_proba(inputs),
        fitted("symptom-pattern", inputs, labels, symptom_pattern=variant).predict_proba(inputs),
    )


@pytest.mark.parametrize(("size", "right"), [(2, 1), (1, 0.5)])
def test_clusters_see_what_single_items_cannot(fitted, size, right):
    answers = np.tile([[0, 0], [1, 1], [0, 1], [1, 0]], (25, 1)).astype(float)
    labels = np.tile([0, 0, 1, 1], 25)
    variant = {"prior": "uniform", "cluster_size": size, "smoothing": 1e-9}
    learner = fitted("symptom-pattern", answers, labels, symptom_pattern=variant)
    found = learner.predict_proba(Inputs.of_items(answers))[np.arange(100), labels]
    np.testing.assert_allclose(found, right)


def test_joint_clusters_of_one_are_naive_bayes(fitted, draw):
    inputs, labels = draw(400)
    variant = {"prior": "uniform", "cluster_size": 1, "smoothing": 1e-9}
    np.testing.assert_allclose(
        fitted("symptom-pattern", inputs, labels, symptom_pattern=variant).predict_proba(inputs),
        fitted(
            "naive-bayes", inputs, labels, naive_bayes={"prior": "uniform", "smoothing": 0}
        ).predict_proba(inputs),
        atol=1e-6,
    )


def test_top_items_need_per_cause_models():
    with pytest.raises(InputError, match="per-cause"):
        load_settings({"classic": {"symptom_pattern": {"top_items": 40}}})
