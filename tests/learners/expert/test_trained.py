import numpy as np
import pytest

from narrative.features.inputs import Inputs
from narrative.learners.expert.trained import TrainedInSilicoVA, TrainedInterVA, learn_probbase
from narrative.runtime.errors import InputError
from tests.expert import task_of

LABELS = np.repeat([0, 1], 40)


def test_rates_skip_missing_answers_and_avoid_certainty():
    items = np.full((80, 3), np.nan, dtype=np.float32)
    items[:20, 0], items[40:, 0] = np.arange(20) < 6, 0
    items[40:, 1] = 1  # never observed in the first cause
    items[:3, 2] = 1  # over 95% missing
    state = learn_probbase(items, LABELS, 2, "empirical", 0)
    assert list(state["used"]) == [True, True, False]
    assert state["table"][1:3] == pytest.approx(np.array([[0.3, 0], [0.5, 1]]), abs=2e-6)
    assert np.all((state["table"][1:3] > 0) & (state["table"][1:3] < 1))
    assert learn_probbase(items, LABELS, 2, "fixed", 0)["table"][1].tolist() == [0.2, 0]


def test_quantile_bands_have_the_reference_sizes():
    random = np.random.default_rng(0)
    items = (random.random((80, 7350)) < random.random(7350)).astype(np.float32)
    state = learn_probbase(items, LABELS, 2, "quantile", 0)
    assert np.bincount(state["steps"][1:].ravel())[[0, 1, 13, 14]].tolist() == [92, 197, 1262, 2500]
    by_step = state["table"][1:].ravel()[state["steps"][1:].argsort(axis=None)]
    assert np.all(np.diff(by_step) >= 0)


def test_training_without_answers_is_refused():
    with pytest.raises(InputError, match="`join`"):
        learn_probbase(np.full((80, 3), np.nan), LABELS, 2, "empirical", 0)


@pytest.mark.parametrize("conversion", ["empirical", "fixed", "quantile"])
@pytest.mark.parametrize("method", [TrainedInterVA, TrainedInSilicoVA])
def test_learns_and_reloads(method, conversion):
    random = np.random.default_rng(0)
    rates, labels = random.beta(0.5, 1, (3, 40)), random.integers(3, size=500)
    items = (random.random((500, 40)) < rates[labels]).astype(np.float32)
    items[-1] = np.nan
    chosen = {"conversion": conversion}
    learner = method(task_of(4, interva=chosen, insilicova=chosen))
    learner.fit(Inputs.of_items(items[:400]), labels[:400], seed=0)
    test = Inputs.of_items(items[400:])
    scores = learner.score(test)
    assert np.mean(scores.probabilities.argmax(axis=1) == labels[400:]) > 0.85
    assert not scores.probabilities[:, 3].any()  # a cause without training deaths
    assert scores.statuses[-1] == "no_answers"
    estimate = learner.fractions(test, scores)
    assert estimate.fractions.sum() + estimate.undetermined == pytest.approx(1)
    reloaded = method(learner.task, learner.state)
    assert np.array_equal(reloaded.predict_proba(test), scores.probabilities)


def test_the_training_mix_can_be_the_prior():
    learner = TrainedInterVA(task_of(2, interva={"prior": "training"}))
    learner.fit(Inputs.of_items(np.ones((50, 1))), LABELS[:50], seed=0)
    assert learner.predict_proba(Inputs.of_items(np.zeros((1, 1))))[0] == pytest.approx([0.8, 0.2])
