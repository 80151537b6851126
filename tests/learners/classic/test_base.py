"""What every classic method must do."""

import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load, save

from narrative.features.inputs import Inputs
from narrative.runtime.errors import InputError

ONE_BY_ONE = ["tariff", "ssp", "forest", "naive-bayes"]
INDIVIDUAL = [*ONE_BY_ONE, "symptom-pattern"]
METHODS = [*INDIVIDUAL, "king-lu"]


@pytest.mark.parametrize("method", INDIVIDUAL)
def test_finds_the_causes_of_new_deaths(method, fitted, draw):
    inputs, labels = draw(300, seed=1)
    probabilities = fitted(method, *draw(400)).predict_proba(inputs)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert (probabilities.argmax(axis=1) == labels).mean() > 0.88


@pytest.mark.parametrize("method", METHODS)
def test_stored_state_gives_the_same_results(method, fitted, draw):
    learner, (inputs, _) = fitted(method, *draw(200)), draw(100, seed=1)
    stored = save({name: np.ascontiguousarray(array) for name, array in learner.state.items()})
    loaded = type(learner)(learner.task, load(stored))
    if method in INDIVIDUAL:
        np.testing.assert_array_equal(loaded.predict_proba(inputs), learner.predict_proba(inputs))
    estimate = loaded.fractions(inputs)
    np.testing.assert_array_equal(estimate.fractions, learner.fractions(inputs).fractions)
    assert estimate.fractions.sum() + estimate.undetermined == pytest.approx(1)


@pytest.mark.parametrize("method", ONE_BY_ONE)
def test_a_death_does_not_depend_on_the_others(method, fitted, draw):
    learner, (inputs, _) = fitted(method, *draw(200)), draw(130, seed=1)
    assert not learner.on_population
    for rows in ([77], [129, 3, 64], []):
        alone = learner.predict_proba(inputs.take(np.array(rows, dtype=int)))
        np.testing.assert_allclose(alone, learner.predict_proba(inputs)[rows], rtol=1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_causes_with_no_death_or_one(method, fitted, draw):
    inputs, labels = draw(200)
    labels = labels + 1
    labels[0] = 6
    learner = fitted(method, inputs, labels)
    assert learner.fractions(inputs).fractions[0] == 0
    if method in INDIVIDUAL:
        probabilities = learner.predict_proba(inputs)
        assert not probabilities[:, 0].any()
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize("method", ONE_BY_ONE)
def test_missing_answers_count_as_no(method, fitted, draw):
    learner, (inputs, _) = fitted(method, *draw(200)), draw(20, seed=1)
    gaps = Inputs.of_items(np.where(inputs.items == 1, 1, np.nan))
    np.testing.assert_array_equal(learner.predict_proba(gaps), learner.predict_proba(inputs))


@pytest.mark.parametrize("method", ONE_BY_ONE)
def test_answers_that_never_vary_prefer_no_cause(method, fitted):
    answers = np.zeros((40, 3))
    probabilities = fitted(method, answers, np.arange(40) % 2).predict_proba(
        Inputs.of_items(answers)
    )
    np.testing.assert_allclose(probabilities, 0.5, atol=0.1)


def test_deaths_without_answers_teach_nothing(fitted, draw):
    inputs, labels = draw(100)
    padded = np.vstack([inputs.items, np.full((50, 24), np.nan)])
    with_blanks = fitted("naive-bayes", padded, [*labels, *[0] * 50])
    np.testing.assert_array_equal(
        with_blanks.predict_proba(inputs),
        fitted("naive-bayes", inputs, labels).predict_proba(inputs),
    )


def test_data_without_answers_is_refused(fitted):
    with pytest.raises(InputError, match="`join`"):
        fitted("tariff", np.zeros((4, 0)), [0, 1, 0, 1])


def test_stored_patterns_keep_nothing_of_the_order(fitted, draw):
    inputs, labels = draw(100)
    order = np.random.default_rng(0).permutation(100)
    shuffled = fitted("ssp", inputs.take(order), labels[order]).state
    np.testing.assert_equal(shuffled, fitted("ssp", inputs, labels).state)


@pytest.mark.slow
def test_no_method_imports_scikit_learn():
    code = (
        "import sys; from narrative.learners.registry import learner_class;"
        f"[learner_class(method) for method in {METHODS}];"
        "sys.exit(any(name in sys.modules for name in ('sklearn', 'scipy.stats', 'torch')))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
