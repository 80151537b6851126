"""Scores are not comparable between causes, but their ranks in a pool of scored deaths are."""

import numpy as np

from narrative.runtime.arrays import Arrays, Floats


def rank_table(scores: Floats, weights: Floats) -> Arrays:
    """All that ranking needs of a pool, which is how often each cause had each score.

    The table's rows alternate between the gaps around the pool's scores and those scores.
    """
    levels = np.unique(scores)
    slots = 2 * np.searchsorted(levels, scores) + 1
    equal = np.column_stack(
        [np.bincount(of_cause, weights, 2 * len(levels) + 1) for of_cause in slots.T]
    )
    at_least = equal[::-1].cumsum(axis=0)[::-1]
    # Rounding lets equal ranks tie, whatever the order in which their weights were added.
    return {"levels": levels, "ranks": (1 + at_least - equal / 2).round(6)}


def rank(table: Arrays, scores: Floats) -> Floats:
    """One, plus the pool's deaths that score higher, plus half of those that score the same."""
    levels = table["levels"]
    slots = np.searchsorted(levels, scores) + np.searchsorted(levels, scores, side="right")
    return np.take_along_axis(table["ranks"], slots, axis=0)
