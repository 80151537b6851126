import numpy as np
import pytest
from scipy.optimize import minimize

from narrative.learners.classic.king_lu import best_mix
from narrative.learners.contracts import DeathScorer
from narrative.runtime.errors import InputError


def estimate(learner, inputs):
    return learner.fractions(inputs).fractions


def test_recovers_a_mix_unlike_the_training_one(fitted, draw):
    mix = [0.5, 0.3, 0.15, 0.05, 0]
    learner = fitted("king-lu", *draw(3000), king_lu={"subset_size": 8, "subsets": 50})
    assert not isinstance(learner, DeathScorer)
    np.testing.assert_allclose(estimate(learner, draw(2000, 1, mix)[0]), mix, atol=0.03)


def test_best_mix_solves_the_constrained_problem():
    random = np.random.default_rng(0)
    by_cause, observed = random.random((12, 6)), random.random(12)
    expected = minimize(
        lambda mix: ((by_cause @ mix - observed) ** 2).sum(),
        np.full(6, 1 / 6),
        bounds=[(0, 1)] * 6,
        constraints={"type": "eq", "fun": lambda mix: mix.sum() - 1},
        tol=1e-14,
    )
    np.testing.assert_allclose(best_mix(by_cause, observed), expected.x, atol=1e-6)


def test_a_small_population_gets_smaller_subsets(fitted, draw):
    learner = fitted("king-lu", *draw(100), king_lu={"subset_size": 20})
    assert estimate(learner, draw(20, 1, [0.8, 0.2, 0, 0, 0])[0]).argmax() == 0


@pytest.mark.parametrize("rows", [[0, 1, 2], [0] * 50])
def test_too_few_patterns_are_refused(fitted, draw, rows):
    inputs, labels = draw(100)
    with pytest.raises(InputError, match="larger population"):
        estimate(fitted("king-lu", inputs, labels), inputs.take(np.array(rows)))
