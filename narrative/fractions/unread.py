"""Deaths of which nothing was read take the causes of the read deaths of their age and sex."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from narrative.causes.cause import Cause
from narrative.fractions.evidence import Evidence
from narrative.fractions.prior_shift import mean_of
from narrative.runtime.arrays import Flags, Floats, Ints, normalise

_AGE_STARTS = [7 / 365.25, 28 / 365.25, 1, *range(5, 90, 5), np.inf]  # an unknown age sorts last
CELLS = 3 * (len(_AGE_STARTS) + 1)
BORROWED_DEATHS = 10  # a cell's mix is drawn to that of all cells, as if by this many deaths


def cells_of(evidence: Evidence) -> Ints:
    """A number for each death's sex and five-year age band."""
    sexes = np.select([evidence.male, evidence.female], [1, 2], 0)
    return 3 * np.searchsorted(_AGE_STARTS, evidence.ages, side="right") + sexes


def sums_by(groups: Ints, count: int, weights: Floats, values: Floats) -> Floats:
    """Groups by columns: the weighted sums of the rows of `values`."""
    places = groups, np.arange(len(groups))
    members = sparse.csr_array((weights.astype(values.dtype), places), (count, len(groups)))
    return (members @ values).astype(float)


def share_out(
    probabilities: Floats, causes: Sequence[Cause], evidence: Evidence, informed: Flags
) -> None:
    """Overwrite the probabilities of each death that is not `informed`.

    This is post-stratification, and is right if deaths go unread whatever their cause.
    """
    rows = np.flatnonzero(~informed)
    if not len(rows):
        return
    cells, weights = cells_of(evidence), np.where(informed, evidence.weights, 0)
    borrowed = BORROWED_DEATHS * mean_of(probabilities, weights)
    mixes = (sums_by(cells, CELLS, weights, probabilities) + borrowed).astype(np.float32)
    shares = mixes[cells[rows]]
    barred = _barred(causes, evidence, rows)
    nothing_left = np.where(barred, 0, shares).sum(axis=1) == 0
    barred[nothing_left] = False
    shares[barred] = 0
    probabilities[rows] = normalise(shares)


def _barred(causes: Sequence[Cause], evidence: Evidence, rows: Ints) -> Flags:
    """Deaths by causes: true where sex or age rules the cause out."""
    ages, sexes = evidence.ages[rows, None], np.array([cause.sex for cause in causes])
    youngest = np.array([cause.youngest for cause in causes], dtype=float)
    oldest = np.array([cause.oldest for cause in causes], dtype=float)
    wrong_sex = np.outer(evidence.male[rows], sexes == "female")
    wrong_sex |= np.outer(evidence.female[rows], sexes == "male")
    return wrong_sex | (ages < youngest) | (ages > oldest)
