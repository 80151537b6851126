import numpy as np
import pytest
from lime.lime_text import LimeTextExplainer

from narrative.explain import surrogate
from narrative.explain.surrogate import fit_surrogate
from narrative.runtime.arrays import softmax


class Plain(list):
    most, settled = None, 0.95

    def defined(self, variants):
        return np.ones_like(variants)


def fit(size, score, seed=0):
    return fit_surrogate(Plain(range(size)), score, [0, 1], np.random.default_rng(seed))


def linear(weights):
    def score(variants):
        first = 0.2 + variants @ weights
        return np.column_stack([first, 0.9 - first, np.full(len(first), 0.1)])

    return score


def curved(size):
    """A model with interactions, which the stand-in cannot copy."""
    random = np.random.default_rng(1)
    inner, outer = random.normal(size=(size, 12)), random.normal(size=(12, 4))
    inner *= 0.8 ** np.arange(size)[:, None]
    return lambda variants: softmax(np.tanh(variants @ inner / 2) @ outer)


@pytest.mark.parametrize("size", [1, 6, 30])
def test_a_linear_model_is_recovered(size):
    weights = np.linspace(0.03, -0.01, size)
    found = fit(size, linear(weights))
    assert found.weights == pytest.approx(weights, abs=0.002)
    assert found.contrasts == pytest.approx(2 * weights, abs=0.004)
    assert found.baseline == pytest.approx(0.2)
    assert found.r2 > 0.99
    assert found.exact == (size < 30)


def test_few_features_are_enumerated_whatever_the_seed():
    one, other = fit(5, curved(5), 1), fit(5, curved(5), 2)
    assert one.samples == 32
    assert np.array_equal(one.weights, other.weights)


def stock_weights(words, score, **options):
    def classify(texts):
        return score(np.array([[word in own for word in words] for own in map(str.split, texts)]))

    stock = LimeTextExplainer(random_state=0).explain_instance(
        " ".join(words), classify, labels=(0,), **options
    )
    return np.array([dict(stock.as_list(0)).get(word, 0) for word in words])


def test_the_weights_are_those_of_stock_lime():
    words, score = [f"w{number}" for number in range(20)], curved(20)
    expected = stock_weights(words, score, num_features=20, num_samples=10_000)
    found = fit(20, score)
    assert found.samples < 500
    assert np.abs(found.weights - expected).max() < 0.2 * np.abs(expected).max()


def test_the_leading_words_absorb_the_others_as_in_stock_lime(monkeypatch):
    monkeypatch.setattr(Plain, "most", 10)
    weights = np.r_[np.linspace(0.05, 0.02, 10), np.full(30, 0.004)]
    words, score = [f"w{number}" for number in range(40)], linear(weights)
    expected = stock_weights(words, score)
    shifts = fit(40, score).weights - weights
    stock_shift = np.mean(expected[:10] - weights[:10])
    assert stock_shift > 0.005
    assert shifts[:10].mean() == pytest.approx(stock_shift, abs=0.002)
    assert shifts[10:].mean() == pytest.approx(0, abs=0.001)


def test_the_stand_in_removes_noise(monkeypatch):
    def spread():
        return np.std([fit(20, curved(20), seed).weights for seed in range(8)], axis=0).mean()

    monkeypatch.setattr(surrogate, "ROUNDS", 1)
    quiet = spread()
    monkeypatch.setattr(surrogate._StandIn, "curvature", lambda *given: 0)
    assert quiet < 0.8 * spread()


def test_sampling_goes_on_only_while_the_leaders_are_in_doubt():
    clear = fit(20, linear(np.r_[0.2, 0.15, 0.1, 0.08, 0.06, np.zeros(15)]))
    tied = fit(20, linear(np.full(20, 0.01)))
    assert clear.stability == 1 > 0.9 > tied.stability
    assert tied.samples > 1.5 * clear.samples


def test_each_variant_is_scored_once_in_bounded_batches(monkeypatch):
    monkeypatch.setattr(surrogate, "BATCH", 16)
    batches = []

    def score(variants):
        batches.append(variants)
        return curved(9)(variants)

    found, scored = fit(9, score), np.vstack(batches)
    assert max(map(len, batches)) == 16
    assert len(np.unique(scored, axis=0)) == len(scored) == found.samples


def test_a_fit_that_no_line_can_give_is_reported_as_poor():
    def parity(variants):
        return np.eye(2)[variants.sum(axis=1) % 2]

    assert fit(7, parity).r2 < 0.5
