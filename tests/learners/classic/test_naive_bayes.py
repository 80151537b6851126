import numpy as np
from sklearn.naive_bayes import BernoulliNB

from narrative.features.inputs import Inputs


def test_equals_scikit_learn(fitted, draw):
    inputs, labels = draw(100)
    ours = fitted("naive-bayes", inputs, labels, naive_bayes={"smoothing": 1})
    theirs = BernoulliNB(alpha=1).fit(inputs.items.astype(float), labels)
    np.testing.assert_allclose(ours.predict_proba(inputs), theirs.predict_proba(inputs.items))


def test_unsmoothed_rates_and_a_death_that_contradicts_every_cause(fitted):
    answers = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 0], [1, 0, 0], [0, 0, 0]], dtype=float)
    learner = fitted("naive-bayes", answers, [0, 0, 1, 1, 1], naive_bayes={"smoothing": 0})
    asked = Inputs.of_items(np.array([[1, 1, 0], [0, 1, 0], [1, 1, 1]]))
    both = np.array([2 / 5 * 1 / 2, 3 / 5 * 1 / 9]) / (1 / 5 + 1 / 15)
    np.testing.assert_allclose(learner.predict_proba(asked), [both, [0, 1], both], atol=1e-12)
