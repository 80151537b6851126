import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from narrative.learners.expert.convergence import heidelberger_welch, rhat_and_ess


def test_heidelberger_welch_equals_coda(shared):
    folder = shared / "reference" / "insilicova"
    expected = pd.read_csv(folder / "heidel_output.csv")
    passed, widths = heidelberger_welch(pd.read_csv(folder / "heidel_input_draws.csv").to_numpy().T)
    assert list(passed) == list(expected["stest"] & expected["htest"] == 1)
    assert widths == pytest.approx(expected["halfwidth"].to_numpy(), rel=1e-6)


def test_heidelberger_welch_fails_a_drift_and_an_imprecise_mean():
    noise = np.random.default_rng(0).normal(size=1000)
    drift = np.minimum(np.arange(1000), 500) / 50
    passed, _ = heidelberger_welch(np.array([10 + noise, 10 + noise + drift, 0.1 + noise]))
    assert list(passed) == [True, False, False]


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9])
def test_effective_size_of_an_autoregression(correlation):
    noise = np.random.default_rng(0).normal(size=(4, 5000, 10))
    rhat, ess = rhat_and_ess(lfilter([1], [1, -correlation], noise, axis=1))
    assert ess.mean() == pytest.approx(20_000 * (1 - correlation) / (1 + correlation), rel=0.1)
    assert rhat.max() < 1.02


def test_rhat_sees_chains_apart_and_chains_adrift():
    draws = np.random.default_rng(0).normal(size=(4, 500, 2))
    draws[0, :, 0] += 1
    draws[:, :, 1] += np.linspace(0, 2, 500)
    rhat, ess = rhat_and_ess(draws)
    assert rhat.min() > 1.05
    assert ess.max() < 100
