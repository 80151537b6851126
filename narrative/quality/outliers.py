"""Which interviewers or areas stand out from the others.

A group is marked only if it passes two tests. Its interviews differ from all the others by more
than chance, so a small group is not marked for bad luck. And it lies beyond the usual spread
between groups, so a large group is not marked for a difference that does not matter.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

LEAST_INTERVIEWS = 5
CHANCE = 0.001
SPREADS = 3
SPREAD_FROM_GROUPS = 5  # fewer groups show no usual spread
_SD_PER_MAD = 1.4826  # of a normal distribution


class Margin(NamedTuple):
    """How far above the usual level a group must be."""

    least: float  # however alike the groups are
    most: float  # however much they differ


def stands_out(
    values: pd.Series, groups: pd.Series, levels: pd.Series, margin: Margin
) -> pd.Series:
    """Whether each group is unusually high.

    Args:
        values: Each interview's number, or its yes or no.
        groups: Each interview's group.
        levels: Each group's summary of its values, such as their mean.
        margin: The difference in level that matters.
    """
    high = values if values.dtype == bool else _top_quarter(values)
    counts = high.groupby(groups, observed=True).agg(["sum", "size"]).reindex(levels.index)
    counts = counts[counts["size"] >= LEAST_INTERVIEWS].astype(int)
    if counts.empty:
        return pd.Series(False, index=levels.index)
    unusual = _beyond_chance(counts, high) & _beyond_spread(levels[counts.index], margin)
    return unusual.reindex(levels.index, fill_value=False)


def _top_quarter(values: pd.Series) -> pd.Series:
    """The mean keeps a value that most interviews share from counting as high."""
    return (values >= values.quantile(0.75)) & (values > values.mean())


def _beyond_chance(counts: pd.DataFrame, high: pd.Series) -> pd.Series:
    """P(X ≥ the group's count) < CHANCE, for X binomial at the rate of all other interviews."""
    others = len(high) - counts["size"]
    rate = (high.sum() - counts["sum"] + 1) / (others + 2)  # Laplace's rule: never zero
    tails = bdtrc(counts["sum"] - 1, counts["size"], rate)
    return (tails < CHANCE) & (others >= LEAST_INTERVIEWS)


def _beyond_spread(levels: pd.Series, margin: Margin) -> pd.Series:
    """level > median + SPREADS · 1.4826 · MAD, which is Hampel's rule, held within the margin."""
    usual, spread = np.quantile(levels, 0.5, method="lower"), 0.0
    if len(levels) >= SPREAD_FROM_GROUPS:
        spread = _SD_PER_MAD * np.quantile(abs(levels - usual), 0.5, method="lower")
    return levels > usual + np.clip(SPREADS * spread, margin.least, margin.most)
