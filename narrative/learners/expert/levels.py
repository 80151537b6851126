"""InSilicoVA's 15 ordered levels: the unknown probability that each grade stands for."""

import numpy as np
from scipy.special import betainc

from narrative.learners.expert.grades import GRADES, VALUES
from narrative.runtime.arrays import Flags, Floats, Ints

LOWEST, HIGHEST = 1e-4, 1 - 1e-4
_COUNT = len(GRADES)
_START = LOWEST + VALUES * (HIGHEST - LOWEST)
_NEGLIGIBLE_MASS = 1e-8


class Levels:
    """Each chain's levels, rising from N to I, under Beta priors centred on the grades' values.

    Tallies are the yeses and the noes of each chain, cause and item under the current causes.
    """

    def __init__(self, steps: Ints, deaths: int, strength: float, chains: int) -> None:
        self.steps, self.chains = steps, chains  # steps are items by causes
        cells = np.bincount(steps.ravel(), minlength=_COUNT)
        weight = max(int(int(1.5 * deaths) * np.median(cells[cells > 0]) * strength), 1)
        yes = 0.99 * weight * np.maximum(VALUES, 1e-6)
        self.prior = np.stack([yes, weight - yes])
        self.members = np.eye(_COUNT)[steps.T.ravel()]
        self._place(np.ones(_COUNT, dtype=bool), _START)

    def _place(self, free: Flags, centres: Floats) -> None:
        self.free, self.centres = free, centres
        self.drawn = np.tile(centres, (self.chains, 1))
        # A level that is not free lies midway between its neighbours.
        knots = np.flatnonzero(np.pad(free, 1, constant_values=True)) - 1
        self.blend = np.array(
            [np.interp(range(_COUNT), knots, unit) for unit in np.eye(len(knots))]
        )

    def _bounded(self) -> Floats:
        ends = np.ones((self.chains, 1))
        return np.hstack([LOWEST * ends, self.drawn, HIGHEST * ends])

    @property
    def values(self) -> Floats:
        return self._bounded() @ self.blend

    def tables(self) -> Floats:
        """P(item | cause), as chains by causes by items."""
        return self.values[:, self.steps.T]

    def _counts(self, tallies: Floats) -> Floats:
        return tallies.reshape(2, self.chains, -1) @ self.members + self.prior[:, None]

    def settle(self, tallies: Floats, midpoints: bool) -> None:
        """Jump to the levels' centre, which is many posterior widths from the grades' values."""
        yes, no = self._counts(tallies).mean(axis=1)
        free = ~_pushed_out(yes, no) if midpoints else np.ones(_COUNT, dtype=bool)
        self._place(free, _rising_rates(yes[free], (yes + no)[free]).clip(LOWEST, HIGHEST))

    def update(self, tallies: Floats, random: np.random.Generator) -> None:
        yes, no = self._counts(tallies)[..., self.free]
        for width in (1, random.integers(2, 5), 1):
            blocks = (np.arange(len(self.centres)) + random.integers(width)) // width
            for parity in (0, 1):
                self._shift(blocks, parity, yes, no, random)

    def _shift(
        self, blocks: Ints, parity: int, yes: Floats, no: Floats, random: np.random.Generator
    ) -> None:
        """A Metropolis step on the log odds of every second block of neighbouring levels.

        Where the data press two levels against each other, only a joint move gets them anywhere.
        """
        edges = np.flatnonzero(np.diff(blocks, prepend=-1, append=_COUNT + 1))
        starts, ends = edges[:-1], edges[1:]
        old, bounds = self.drawn, self._bounded()
        information = (yes + no) * self.centres * (1 - self.centres) + 1
        spread = np.add.reduceat(information, starts, axis=1) ** -0.5
        shifts = spread * random.normal(size=spread.shape) * random.uniform(0.05, 1.7) ** 2
        new = old / (old + (1 - old) * np.exp(shifts[:, blocks]))
        ordered = (new[:, starts] >= bounds[:, starts]) & (new[:, ends - 1] <= bounds[:, ends + 1])
        gains = yes * np.log(new / old) + no * np.log((1 - new) / (1 - old))
        gain = np.add.reduceat(gains, starts, axis=1)
        accepted = ordered & (gain > -random.exponential(size=gain.shape))
        self.drawn = np.where(accepted[:, blocks] & (blocks % 2 == parity), new, old)


def _pushed_out(yes: Floats, no: Floats) -> Flags:
    """The levels that the data put so far past a neighbour that the reference takes a midpoint.

    The reference decides this anew at each iteration, so its chains can stick in different
    states. Here it is decided once for all chains, giving each neighbour the three standard
    deviations that it would wander in a long run.
    """
    centres = yes / (yes + no)
    values = np.concatenate([[LOWEST], _START, [HIGHEST]])
    wander = np.pad(3 * np.sqrt(centres * (1 - centres) / (yes + no)), 1)
    out = np.zeros(_COUNT, dtype=bool)
    for level in [*reversed(range(_COUNT))] * 4:
        low, high = values[level], values[level + 2]
        reach = np.clip([low - wander[level], high + wander[level + 2]], LOWEST, HIGHEST)
        below, above = betainc(yes[level], no[level], reach)
        out[level] = above - below < _NEGLIGIBLE_MASS
        values[level + 1] = (low + high) / 2 if out[level] else min(max(centres[level], low), high)
    return out


def _rising_rates(yes: Floats, total: Floats) -> Floats:
    """Isotonic regression of the rates: the max-min over the rates of pooled runs."""
    runs = np.tri(len(yes), dtype=bool).T
    yes_in_run, total_in_run = np.where(runs, [[yes], [total]], 0).cumsum(axis=2)
    rates = yes_in_run / np.where(runs, total_in_run, 1)
    return np.minimum.accumulate(rates[:, ::-1], axis=1)[:, ::-1].max(axis=0, initial=0)
