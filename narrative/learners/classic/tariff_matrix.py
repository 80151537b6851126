"""Tariffs: how unusual each item is for each cause (James, Flaxman and Murray, 2011).

tariff = (the item's rate in the cause - its median over causes) / its interquartile range
"""

from math import ceil, floor

import numpy as np

from narrative.learners.classic.base import LabelledAnswers
from narrative.learners.classic.settings import TariffSettings
from narrative.runtime.arrays import Flags, Floats, Ints

_BOOTSTRAPS_AT_ONCE = 100


def tariff_matrix(
    training: LabelledAnswers, settings: TariffSettings, random: np.random.Generator
) -> Floats:
    """Causes by items, rounded to halves, with zero for the tariffs that are not kept."""
    tariffs = _raw_tariffs(training.rates, settings)
    if settings.significance:
        significant = _significant(training, settings.significance, settings, random)
        tariffs = np.where(significant, tariffs, 0)
    if settings.top_items:
        kept = np.zeros(tariffs.shape, dtype=bool)
        np.put_along_axis(kept, _strongest(tariffs, settings.top_items), True, axis=1)
        tariffs = np.where(kept, tariffs, 0)
    return _to_halves(tariffs)


def telling_items(training: LabelledAnswers, settings: TariffSettings, count: int) -> Ints:
    """For each cause, the items with the largest absolute tariffs."""
    return _strongest(_raw_tariffs(training.rates, settings), count)


def _raw_tariffs(rates: Floats, settings: TariffSettings) -> Floats:
    """Each rate less the median, over the interquartile range. Causes are the first axis."""
    least, lower, median, upper, most = _quantiles(rates, 0, [0, 0.25, 0.5, 0.75, 1])
    stand_in = most - least if settings.zero_spread == "range" else settings.zero_spread
    spread = np.where(upper > lower, upper - lower, stand_in)
    return (rates - median) / np.where(spread > 0, spread, 1)


def _strongest(tariffs: Floats, count: int) -> Ints:
    return np.argsort(-np.abs(tariffs), axis=1, kind="stable")[:, :count]


def _to_halves(tariffs: Floats) -> Floats:
    return np.round(tariffs * 2) / 2


def _quantiles(values: Floats, axis: int, shares: list[float]) -> list[Floats]:
    """Linear quantiles in R's arithmetic, whose last bit decides how a tariff rounds.

    One sort is also several times faster than the selection in `numpy.quantile`.
    """
    ordered = np.moveaxis(np.sort(values, axis=axis), axis, 0)
    quantiles = []
    for share in shares:
        place = share * (len(ordered) - 1)
        low, high, way = ordered[floor(place)], ordered[ceil(place)], place % 1
        quantiles.append(np.where(high > low, (1 - way) * low + way * high, low))
    return quantiles


def _significant(
    training: LabelledAnswers, level: float, settings: TariffSettings, random: np.random.Generator
) -> Flags:
    """Whether the bootstrap interval of each tariff lies on one side of zero."""
    size, bootstraps = len(training.labels), settings.bootstraps
    starts = training.sizes.cumsum()[:-1]
    answers = np.split(training.yes[np.concatenate(training.members)].astype(np.float32), starts)
    replicates = []
    for done in range(0, bootstraps, _BOOTSTRAPS_AT_ONCE):
        draws = random.integers(size, size=(min(_BOOTSTRAPS_AT_ONCE, bootstraps - done), size))
        copies = np.array([np.bincount(draw, minlength=size) for draw in draws], dtype=np.float32)
        rates = [
            _resampled_rates(*cause)
            for cause in zip(np.split(copies, starts, axis=1), answers, strict=True)
        ]
        replicates.append(_raw_tariffs(np.array(rates), settings))
    tail = (1 - level) / 2
    tariffs = np.concatenate(replicates, axis=1)
    if settings.interval == "touches-zero":
        lower, upper = _quantiles(_to_halves(tariffs), 1, [tail, 1 - tail])
        return lower * upper >= 0
    lower, upper = _quantiles(tariffs, 1, [tail, 1 - tail])
    return lower * upper > 0


def _resampled_rates(copies: Floats, answers: Floats) -> Floats:
    """One cause's rates in each replicate. A replicate that missed the cause keeps its deaths."""
    copies = np.where(copies.any(axis=1, keepdims=True), copies, 1)
    return copies @ answers / copies.sum(axis=1, keepdims=True)
