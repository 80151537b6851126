"""InSilicoVA's sampler: several chains side by side, run until they agree."""

import logging
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from narrative.learners.expert.checks import MISSING
from narrative.learners.expert.convergence import heidelberger_welch, rhat_and_ess
from narrative.learners.expert.levels import HIGHEST, LOWEST, Levels
from narrative.learners.expert.log_fractions import LogFractions
from narrative.learners.expert.settings import InSilicoVASettings
from narrative.runtime.arrays import Flags, Floats, Ints, normalise
from narrative.runtime.errors import InputError
from narrative.runtime.progress import progress

# New levels mean new likelihoods, so they move once in a round of sweeps. Usually they barely
# move at all. Chains that mix slowly are mostly waiting for the levels, so rounds then shorten.
_LONG_ROUND, _SHORT_ROUND, _SLOW_DRAWS = 20, 4, 1300
_WARM_UP_ROUND = 10
_KEPT_DRAWS = 500  # of each chain, at least; longer chains are thinned for the result
# Floors that keep single-precision products out of the slow denormal range.
_LEAST_LOG_LIKELIHOOD, _LEAST_FRACTION = -50, 1e-15

Diagnostics = dict[str, Any]  # figures for a reader, by their names in words


@dataclass(frozen=True)
class SamplerInput:
    """The deaths to sample. Every group has a death, and every death an allowed cause."""

    answers: Ints  # deaths by items: 1, 0 or MISSING
    allowed: Flags  # deaths by causes
    groups: Ints
    table: Floats  # items by causes
    steps: Ints | None  # each cell's grade; None keeps `table` fixed
    strength: float  # of the prior on the levels


@dataclass(frozen=True)
class Posterior:
    probabilities: Floats  # deaths by causes
    draws: Floats  # draws by groups by causes
    levels: Floats | None  # the mean of each grade's level
    diagnostics: Diagnostics


class _Chains:
    """Deaths with equal answers share a pattern, whose likelihood is worked out once."""

    def __init__(self, problem: SamplerInput, settings: InSilicoVASettings, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.chains, self.causes = settings.chains, problem.allowed.shape[1]
        asked = (problem.answers != MISSING).any(axis=0)
        answers = problem.answers[:, asked]
        signs = np.hstack([answers == 1, answers == 0])
        first, self.pattern_of, repeats = _patterns(
            problem.groups, np.hstack([signs, problem.allowed])
        )
        self.signs = signs[first].astype(np.float32)
        self.allowed = np.ascontiguousarray(problem.allowed[first].T)
        edges = np.searchsorted(problem.groups[first], np.arange(problem.groups.max() + 2))
        self.spans = [slice(*ends) for ends in pairwise(edges)]
        self.possible = np.logical_or.reduceat(self.allowed, edges[:-1], axis=1).T

        # From here on deaths are in the order of their patterns, and so of their groups.
        self.patterns = np.repeat(np.arange(len(first)), repeats)
        self.groups = problem.groups[first][self.patterns]
        self.assigned = np.zeros((self.chains, len(self.patterns)), dtype=np.int32)
        self.below = np.tri(self.causes, dtype=np.float32)  # a product with it is a running sum

        self.logs = LogFractions(self.possible, self.chains, settings.max_spread, self.random)
        self.levels, self.midpoints = None, settings.midpoints
        table = problem.table[asked].T[None]
        if problem.steps is not None and asked.any():
            self.levels = Levels(problem.steps[asked], len(answers), problem.strength, self.chains)
            table = table.clip(LOWEST, HIGHEST)
        self._set_likelihoods(table)
        self.logs.restart_from(self._assign(self.logs.fractions()))

    def _set_likelihoods(self, tables: Floats) -> None:
        weights = np.concatenate([np.log(tables), np.log1p(-tables)], axis=-1).astype(np.float32)
        logs = np.where(self.allowed, weights @ self.signs.T, -np.inf)
        logs -= logs.max(axis=1, keepdims=True)
        self.likelihoods = np.where(self.allowed, np.exp(logs.clip(_LEAST_LOG_LIKELIHOOD)), 0)

    def _assign(self, fractions: Floats) -> Floats:
        """Draw a cause for every death in every chain, and count them by group."""
        weights = self.below * _single_precision(fractions)[:, :, None, :]
        running = np.empty((self.chains, self.causes, len(self.signs)), dtype=np.float32)
        for group, span in enumerate(self.spans):
            np.matmul(weights[:, group], self.likelihoods[..., span], out=running[..., span])
        if len(self.patterns) > len(self.signs):
            running = running.take(self.patterns, axis=2)
        chance = 1 - self.random.random(self.assigned.shape, dtype=np.float32)
        self.assigned = (running < (chance * running[:, -1])[:, None]).sum(axis=1, dtype=np.int16)
        cells = (np.arange(self.chains)[:, None] * len(self.spans) + self.groups) * self.causes
        counts = np.bincount((cells + self.assigned).ravel(), minlength=fractions.size)
        return counts.reshape(fractions.shape).astype(float)

    def run_round(self, sweeps: int) -> Floats:
        """The fractions of some sweeps, as chains by sweeps by groups by causes."""
        draws = [self.logs.fractions()]
        for _ in range(sweeps):
            self.logs.update(self._assign(draws[-1]))
            draws.append(self.logs.fractions())
        return np.stack(draws[1:], axis=1, dtype=np.float32)

    def move_levels(self, settle: bool = False) -> None:
        if self.levels is None:
            return
        size = len(self.signs)
        cells = (np.arange(self.chains)[:, None] * self.causes + self.assigned) * size
        members = np.bincount(
            (cells + self.patterns).ravel(), minlength=self.chains * self.causes * size
        )
        tallies = members.reshape(-1, size).astype(np.float32) @ self.signs
        tallies = np.stack(np.hsplit(tallies, 2))
        if settle:
            self.levels.settle(tallies, self.midpoints)
        else:
            self.levels.update(tallies, self.random)
        self._set_likelihoods(self.levels.tables())

    def probabilities(self, draws: Floats) -> Floats:
        """Each pattern's distribution over causes, summed over the draws of the latest round."""
        summed = []
        for group, span in enumerate(self.spans):
            fractions, likelihoods = (
                _single_precision(draws[:, :, group]),
                self.likelihoods[..., span],
            )
            shares = fractions.swapaxes(1, 2) @ (1 / (fractions @ likelihoods))
            summed.append((shares * likelihoods).sum(axis=0))
        return np.hstack(summed).T


def _single_precision(fractions: Floats) -> Floats:
    return np.maximum(fractions, _LEAST_FRACTION).astype(np.float32)


def _patterns(groups: Ints, flags: Flags) -> tuple[Ints, Ints, Ints]:
    """Distinct rows, sorted by group: a death for each, each death's row, and their counts."""
    prefix = groups.astype(">u4")[:, None].view(np.uint8)
    keys = np.ascontiguousarray(np.hstack([prefix, np.packbits(flags, axis=1)]))
    _, first, inverse, counts = np.unique(
        keys.view(f"V{keys.shape[1]}")[:, 0],
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    return first, inverse, counts


def sample(problem: SamplerInput, settings: InSilicoVASettings, seed: int) -> Posterior:
    """Sample until every fraction passes the R-hat and effective-size gates, or else refuse."""
    chains = _Chains(problem, settings, seed)
    for _ in range(settings.warm_up // _WARM_UP_ROUND):
        chains.run_round(_WARM_UP_ROUND)
        chains.move_levels(settle=True)
    for _ in range(2):
        chains.move_levels()
        chains.run_round(_WARM_UP_ROUND)

    free = chains.possible & (chains.possible.sum(axis=1, keepdims=True) > 1)
    rounds: list[Floats] = []
    levels, summed = [], np.zeros(chains.allowed.T.shape)
    wanted = settings.draws
    done, sweeps = 0, _LONG_ROUND
    while True:
        for _ in progress(range(done, wanted, sweeps), "InSilicoVA"):
            rounds.append(chains.run_round(sweeps))
            summed += chains.probabilities(rounds[-1])
            chains.move_levels()
            if chains.levels:
                levels.append(chains.levels.values)
        draws = np.concatenate(rounds, axis=1)
        rhat, ess = _worst_convergence(draws, free)
        if rhat <= settings.max_rhat and ess >= settings.min_ess:
            break
        if wanted >= settings.max_draws:
            raise InputError(
                f"InSilicoVA did not converge in {settings.chains} chains of {draws.shape[1]:,} "
                f"draws, so it gives no result: R-hat is {rhat:.3f} (at most {settings.max_rhat} "
                f"passes) and the effective sample size {ess:.0f} (at least {settings.min_ess}). "
                "The answers may not tell some causes apart. Use fewer, larger groups, raise the "
                "setting expert.insilicova.max_draws, or use InterVA."
            )
        done = draws.shape[1]
        sweeps = _SHORT_ROUND if chains.levels and done >= _SLOW_DRAWS else _LONG_ROUND
        wanted = min(int(wanted * 1.5), settings.max_draws)

    return Posterior(
        normalise(summed)[chains.pattern_of],
        draws[:, :: max(draws.shape[1] // _KEPT_DRAWS, 1)].reshape(-1, *free.shape),
        np.mean(levels, axis=(0, 1)) if levels else None,
        _diagnostics(draws, free, rhat, ess),
    )


def _worst_convergence(draws: Floats, free: Flags) -> tuple[float, float]:
    """The largest R-hat and the smallest effective sample size among the free fractions."""
    rhat, ess = 1.0, float(draws.shape[0] * draws.shape[1])
    for group in np.flatnonzero(free.any(axis=1)):
        rhats, sizes = rhat_and_ess(draws[:, :, group, free[group]])
        rhat, ess = float(rhats.max(initial=rhat)), float(sizes.min(initial=ess))
    return rhat, ess


def _diagnostics(draws: Floats, free: Flags, rhat: float, ess: float) -> Diagnostics:
    large = free & (draws.mean(axis=(0, 1)) > 0.02)
    series = draws[:, :, large].swapaxes(1, 2).reshape(-1, draws.shape[1]).astype(float)
    passed, _ = heidelberger_welch(series)
    diagnostics: Diagnostics = {
        "Chains": draws.shape[0],
        "Draws in each chain": draws.shape[1],
        "Largest R-hat": round(rhat, 4),
        "Smallest effective sample size": int(ess),
        "Heidelberger-Welch tests passed": f"{passed.sum()} of {len(passed)}",
    }
    summary = "; ".join(f"{name}: {value}" for name, value in diagnostics.items())
    logging.getLogger(__name__).info(
        "InSilicoVA converged. %s (these decide nothing; few pass in a small sample).", summary
    )
    return diagnostics
