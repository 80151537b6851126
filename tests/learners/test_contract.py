"""What every learner of the default ensemble must do."""

import numpy as np
import pytest

from narrative.model.loading import load
from narrative.runtime.arrays import softmax, within
from tests.synthetic import TINY, make_deaths

NEW = make_deaths(120, seed=1)


@pytest.fixture(scope="module")
def part(model):
    return model.submodels["all"]


@pytest.mark.parametrize("name", TINY.learners)
def test_learns_and_scores_each_death_alone(part, model_folder, name):
    inputs, learner = part.encode(NEW), part.learners[name]
    probabilities = learner.predict_proba(inputs)
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (np.array(part.causes)[probabilities.argmax(axis=1)] == NEW.causes).mean() > 0.7
    rows = np.array([7, 3])
    assert learner.predict_proba(inputs.take(rows)) == pytest.approx(probabilities[rows], abs=1e-5)
    assert learner.predict_proba(inputs.take(rows[:0])).shape == (0, 4)
    reloaded = load(model_folder).submodels["all"].learners[name]
    assert reloaded.predict_proba(inputs) == pytest.approx(probabilities, abs=1e-7)


@pytest.mark.parametrize("name", ["cnn", "lstm", "dense"])
def test_table_lookup_equals_the_trained_network(part, name):
    learner, deaths = part.learners[name], make_deaths(300, seed=2)
    deaths.narratives[:2] = "", "fever"
    inputs, weights = part.encode(deaths), within("0", learner.state)
    network = learner.build(*weights["embedding.weight"].shape).restored(weights, TINY)
    expected = softmax(network.logits(inputs.tokens, inputs.profile))
    assert learner.predict_proba(inputs) == pytest.approx(expected, abs=1e-5)


def test_stored_trees_equal_scikit_learn(part, deaths, monkeypatch):
    from sklearn.ensemble import ExtraTreesClassifier

    from narrative.learners.answers import answer_features
    from narrative.learners.trees import Trees

    forests, fit = [], ExtraTreesClassifier.fit
    monkeypatch.setattr(ExtraTreesClassifier, "fit", lambda *a: forests.append(a[0]) or fit(*a))
    trees, new = Trees(part.learners["trees"].task), part.encode(NEW)
    trees.fit(part.encode(deaths), np.unique(deaths.causes, return_inverse=True)[1], seed=0)
    expected = forests[0].predict_proba(answer_features(new, trees.state["stand_ins"]))
    assert trees.predict_proba(new) == pytest.approx(0.97 * expected + 0.03 / 4, abs=1e-6)


def test_ridge_equals_scikit_learn():
    from sklearn.linear_model import Ridge

    from narrative.learners.ridge import SHARPNESS, fit_ridge

    features = np.random.default_rng(0).normal(1, size=(60, 8)).astype(np.float32)
    labels = np.arange(60) % 3
    weights, bias = fit_ridge(features, labels, 3, penalty=2.0)
    expected = Ridge(2.0).fit(features, np.eye(3)[labels]).predict(features)
    assert (features @ weights + bias) / SHARPNESS == pytest.approx(expected, abs=5e-3)
