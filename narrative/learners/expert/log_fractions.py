"""InSilicoVA's cause fractions, given how many deaths each cause has.

The model is fractions = softmax(logs), with logs ~ Normal(centre, spread²) and flat priors on
the centre and the spread. Because the centre is free, the multinomial counts can be treated as
independent Poisson counts with means exp(logs). Each log then has a one-dimensional conditional
with a known mode, and is redrawn whole where the reference program takes a small random step.
"""

import numpy as np
from scipy.special import wrightomega

from narrative.runtime.arrays import Flags, Floats, softmax


class LogFractions:
    """The state of all chains, as chains by groups by causes."""

    def __init__(
        self, possible: Flags, chains: int, max_spread: float, random: np.random.Generator
    ) -> None:
        self.possible, self.max_spread, self.random = possible, max_spread, random
        self.causes = possible.sum(axis=-1, keepdims=True)
        # Chains start far apart, or R-hat could not tell that they have met.
        self.spread = random.uniform(0.1, 0.6, (chains, len(possible), 1)) * max_spread
        self.centre = np.zeros_like(self.spread)
        self.logs = self.spread * random.normal(size=(chains, *possible.shape))

    def fractions(self) -> Floats:
        return softmax(np.where(self.possible, self.logs, -np.inf))

    def restart_from(self, counts: Floats) -> None:
        """Put the logs on the scale of the counts, at the start of warm-up."""
        self.logs = np.log(self.random.gamma(counts + 0.5))
        self.centre = self._total(self.logs) / self.causes

    def update(self, counts: Floats) -> None:
        mode, width = _laplace(counts, self.centre, self.spread)
        density = _log_density(self.logs, counts, self.centre, self.spread)
        density = self._draw_logs(counts, mode, width, density)
        self._carry_along(counts, mode, width, density)
        self._draw_centre_and_spread()

    def _total(self, values: Floats | Flags) -> Floats:
        return np.where(self.possible, values, 0).sum(axis=-1, keepdims=True)

    def _accept(self, gain: Floats) -> Flags:
        """Metropolis's rule, for gains in log density."""
        return gain > -self.random.exponential(size=gain.shape)

    def _draw_logs(self, counts: Floats, mode: Floats, width: Floats, density: Floats) -> Floats:
        """An independence step for each log, from a Student t around its conditional mode."""
        fresh, old = self.random.standard_t(6, mode.shape), (self.logs - mode) / width
        logs = mode + width * fresh
        proposed = _log_density(logs, counts, self.centre, self.spread)
        accepted = self._accept(proposed - density + 3.5 * np.log((6 + fresh**2) / (6 + old**2)))
        self.logs = np.where(accepted, logs, self.logs)
        return np.where(accepted, proposed, density)

    def _carry_along(self, counts: Floats, mode: Floats, width: Floats, density: Floats) -> None:
        """Move the centre and spread, while each log keeps its place within its conditional.

        Causes without deaths only echo the prior, and would otherwise hold both in place.
        """
        noise = self.random.normal(size=(2, *self.spread.shape))
        seen = self._total(counts > 0)
        stretch = noise[0] * 1.3 / np.sqrt(seen + 1)
        spread = self.spread * np.exp(stretch)
        # With few causes seen, a wider spread must lower the centre to keep the same total.
        drift = (1 - seen / self.causes) * 1.3 * (np.hypot(spread, 2) - np.hypot(self.spread, 2))
        centre = self.centre - 1.6 * drift + noise[1] / np.sqrt(seen)
        new_mode, new_width = _laplace(counts, centre, spread)
        logs = new_mode + (self.logs - mode) * new_width / width
        gains = _log_density(logs, counts, centre, spread) - density + np.log(new_width / width)
        gain = self._total(gains) - (self.causes - 1) * stretch
        accepted = self._accept(gain) & (spread <= self.max_spread)
        self.logs = np.where(accepted, logs, self.logs)
        self.centre = np.where(accepted, centre, self.centre)
        self.spread = np.where(accepted, spread, self.spread)

    def _draw_centre_and_spread(self) -> None:
        noise = self.random.normal(size=self.centre.shape) * self.spread / np.sqrt(self.causes)
        self.centre = self._total(self.logs) / self.causes + noise
        squares = self._total((self.logs - self.centre) ** 2)
        spread = np.sqrt(squares / self.random.chisquare((self.causes - 1).clip(1), squares.shape))
        # A lone possible cause says nothing about the spread.
        self.spread = np.where((spread <= self.max_spread) & (self.causes > 1), spread, self.spread)


def _laplace(counts: Floats, centre: Floats, spread: Floats) -> tuple[Floats, Floats]:
    """The mode of each log's conditional, and its width there."""
    variance = spread**2
    peak = centre + counts * variance
    omega = wrightomega(peak + np.log(variance))
    return peak - omega, spread / np.sqrt(1 + omega)


def _log_density(logs: Floats, counts: Floats, centre: Floats, spread: Floats) -> Floats:
    return counts * logs - np.exp(np.minimum(logs, 100)) - ((logs - centre) / spread) ** 2 / 2
