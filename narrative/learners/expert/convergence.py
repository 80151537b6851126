"""Whether Markov chains have converged. Draws are chains by iterations by quantities.

R-hat and the effective sample size are those of Vehtari and others (2021):

    R-hat = sqrt(variance of all draws / variance within half-chains)
    effective size = draws / (1 + 2 Σ autocorrelations)

The test of stationarity is that of Heidelberger and Welch (1983).
"""

from math import ceil

import numpy as np
from scipy.special import ndtri

from narrative.runtime.arrays import Flags, Floats

_CRAMER_VON_MISES_95 = 0.46136


def rhat_and_ess(draws: Floats) -> tuple[Floats, Floats]:
    """Rank-normalised split R-hat and bulk effective sample size of each quantity."""
    chains, length = 2 * len(draws), draws.shape[1] // 2
    size = chains * length
    pooled = draws[:, : 2 * length].reshape(size, -1).T
    normal = np.empty(pooled.shape)
    quantiles = ndtri((np.arange(size) + 5 / 8) / (size + 1 / 4))
    np.put_along_axis(normal, pooled.argsort(axis=1), quantiles, axis=1)
    halves = normal.reshape(-1, chains, length)

    means = halves.mean(axis=2)
    covariances = _autocovariances(halves).mean(axis=1)
    within = covariances[:, :1] * length / (length - 1)
    total = covariances[:, :1] + means.var(axis=1, ddof=1, keepdims=True)
    correlations = 1 - (within - covariances) / total
    # Geyer's estimate: sum neighbouring pairs for as long as they are positive and falling.
    pairs = correlations[:, : length - 1 : 2] + correlations[:, 1::2]
    time = 2 * np.minimum.accumulate(pairs, axis=1).clip(0).sum(axis=1) - 1
    return np.sqrt(total / within)[:, 0], size / np.maximum(time, 1 / np.log10(size))


def _autocovariances(series: Floats) -> Floats:
    length = series.shape[-1]
    spectrum = np.fft.rfft(series - series.mean(axis=-1, keepdims=True), 2 * length)
    return np.fft.irfft(spectrum.real**2 + spectrum.imag**2)[..., :length] / length


def _density_at_zero(series: Floats) -> Floats:
    """Each row's spectral density at zero, from the Yule-Walker autoregression with least AIC."""
    count, length = series.shape
    covariances = _autocovariances(series)
    coefficients, variance = np.zeros((count, 0)), covariances[:, 0]
    criteria, densities = [], []
    for order in range(min(length - 2, int(10 * np.log10(length))) + 1):
        criteria.append(length * np.log(variance) + 2 * order)
        innovation = variance * length / (length - order - 1)
        densities.append(innovation / (1 - coefficients.sum(axis=1)) ** 2)
        expected = (coefficients * covariances[:, order:0:-1]).sum(axis=1)
        last = (covariances[:, order + 1] - expected) / variance
        earlier = coefficients - last[:, None] * coefficients[:, ::-1]
        coefficients, variance = np.column_stack([earlier, last]), variance * (1 - last**2)
    return np.array(densities)[np.argmin(criteria, axis=0), np.arange(count)]


def heidelberger_welch(series: Floats) -> tuple[Flags, Floats]:
    """Test each row. Gives whether it passes, and the half-width of its mean's 95% interval.

    A row passes if it is stationary after dropping at most 40% of its start, and the half-width
    is within a tenth of the mean. The half-width is NaN for a row that is not stationary.
    """
    length = series.shape[1]
    density = _density_at_zero(series[:, (length - 1) // 2 :])
    half_widths, means = np.full((2, len(series)), np.nan)
    for tenths in range(5):
        kept = series[:, ceil(length * tenths / 10) :]
        size, mean = kept.shape[1], kept.mean(axis=1)
        bridge = np.cumsum(kept - mean[:, None], axis=1)
        stationary = (bridge**2).sum(axis=1) / (size**2 * density) < _CRAMER_VON_MISES_95
        new = stationary & np.isnan(means)
        half_widths[new] = 1.96 * np.sqrt(_density_at_zero(kept[new]) / size)
        means[new] = mean[new]
    return half_widths <= 0.1 * np.abs(means), half_widths
