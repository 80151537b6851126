"""What every method must do: give each death's scores, a population's fractions, or both."""

import numpy as np
import pytest

from narrative import load
from narrative.ensemble.training import fit_model
from narrative.learners.contracts import DeathScorer, FractionEstimator
from narrative.learners.registry import INHERITED, LEARNERS, learner_class
from narrative.runtime.arrays import softmax, within
from tests.synthetic import TINY, make_deaths

NEW = make_deaths(120, seed=1)
SMALL = TINY.changed(
    classic={
        "king_lu": {"subsets": 20, "subset_size": 6},
        "symptom_pattern": {"cluster_size": 4},
        "forest": {"trees": 20},
    }
)
# The transformer needs an encoder, and meets the same contract in test_transformer.py.
METHODS = [name for name in LEARNERS if name != "transformer"]
SCORERS = [name for name in METHODS if issubclass(learner_class(name), DeathScorer)]
ESTIMATORS = [name for name in METHODS if issubclass(learner_class(name), FractionEstimator)]


@pytest.fixture(scope="module")
def fitted(model, model_folder, deaths, tmp_path_factory):
    """A method's learner as trained and as reloaded, with the new deaths as it reads them."""
    models = dict.fromkeys(TINY.learners, (model, load(model_folder)))

    def learner(name):
        if name not in models:
            source = model if name == INHERITED else None
            trained = fit_model(deaths, name, SMALL, source=source)
            trained.save(folder := tmp_path_factory.mktemp(name) / "model")
            models[name] = trained, load(folder)
        submodel, reloaded = (version.submodels["all"] for version in models[name])
        inputs = submodel.encode(NEW)
        if name == INHERITED:
            inputs = submodel.with_inherited(inputs)
        return submodel.learners[name], reloaded.learners[name], inputs

    return learner


def test_every_method_meets_a_contract():
    assert {*SCORERS, *ESTIMATORS} == set(METHODS)
    assert "king-lu" not in SCORERS


def test_every_learner_has_a_title_of_its_own():
    assert len({learner_class(name).title for name in LEARNERS}) == len(LEARNERS)


@pytest.mark.parametrize("name", SCORERS)
def test_scores(fitted, name):
    learner, reloaded, inputs = fitted(name)
    probabilities = learner.score(inputs).probabilities
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (np.array(learner.task.causes)[probabilities.argmax(axis=1)] == NEW.causes).mean() > 0.7
    assert reloaded.score(inputs).probabilities == pytest.approx(probabilities, abs=1e-7)
    if not learner.on_population:
        rows = np.array([7, 3])
        alone = learner.predict_proba(inputs.take(rows))
        assert alone == pytest.approx(probabilities[rows], abs=1e-5)
        assert learner.predict_proba(inputs.take(rows[:0])).shape == (0, 4)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_fractions(fitted, name):
    learner, reloaded, inputs = fitted(name)
    estimate = learner.fractions(inputs)
    truth = [(NEW.causes == cause).mean() for cause in learner.task.causes]
    assert estimate.fractions.sum() + estimate.undetermined == pytest.approx(1)
    assert estimate.fractions == pytest.approx(truth, abs=0.12)
    assert reloaded.fractions(inputs).fractions == pytest.approx(estimate.fractions)


@pytest.mark.parametrize("name", ["cnn", "lstm", "dense"])
def test_the_numpy_twin_equals_the_trained_network(model, name):
    submodel, deaths = model.submodels["all"], make_deaths(300, seed=2)
    deaths.narratives[:2] = "", "fever"
    learner, inputs = submodel.learners[name], submodel.encode(deaths)
    weights = within("0", learner.state)
    network = learner.build(*weights["embedding.weight"].shape).restored(weights, TINY)
    expected = softmax(network.logits(inputs.tokens, inputs.profile))
    assert learner.predict_proba(inputs) == pytest.approx(expected, abs=1e-5)


def test_stored_trees_equal_scikit_learn(model, deaths, monkeypatch):
    from sklearn.ensemble import ExtraTreesClassifier

    from narrative.learners.answers import answer_features
    from narrative.learners.trees import Trees

    part = model.submodels["all"]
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
