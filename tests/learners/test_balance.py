import numpy as np
import pytest
from imblearn.over_sampling import SMOTE

from narrative.learners.networks.balance import Balancer, synthesise


def test_the_pairs_reproduce_imbalanced_learns_own_samples():
    documents = np.random.default_rng(0).normal(size=(12, 4))
    first, second, weights = synthesise(documents, 30, seed=5)
    smote = SMOTE(sampling_strategy={1: 42}, random_state=5)
    expected = smote.fit_resample(np.vstack([documents, documents[:1]]), [1] * 12 + [0])[0][13:]
    mixed = documents[first] + weights[:, None] * (documents[second] - documents[first])
    assert mixed == pytest.approx(expected, abs=1e-5)


def test_an_epoch_is_balanced_and_no_larger_than_the_data():
    labels = np.repeat(np.arange(7), [1, 2, 3, 4, 5, 25, 100])
    random = np.random.default_rng(0)
    epoch = Balancer(random.normal(size=(140, 4)), labels, seed=0).epoch(random)
    assert np.bincount(labels[epoch.first]).tolist() == [20] * 7
    assert (labels[epoch.first] == labels[epoch.second]).all()
    assert set(labels[epoch.first[epoch.weights > 0]]) == {1, 2, 3, 4}
    assert set(range(15)) <= set(epoch.first[epoch.weights == 0])
