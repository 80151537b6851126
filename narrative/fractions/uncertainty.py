"""The error of a model's fractions, and draws of the true deaths that it leaves likely.

A group's deaths of cause c are drawn as  expected · G_c · L_c,  and then scaled to the group's
size. G and L are gamma variables with a mean of one. G is the model's error, and is the same in
every group. L is the luck of the group's own deaths.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from narrative.fractions.evidence import Evidence, effective_deaths
from narrative.fractions.prior_shift import distance, mean_of
from narrative.runtime.arrays import Floats, Ints, batches, normalise

DRAWS = 1000
_PRIOR_DEATHS = 1.0  # the weak prior's weight, for each trained cause
_MISCALIBRATION = (
    1.4  # probabilities are not quite true ones, so deaths tell less than they seem to
)
_PRIOR_FLOOR = 0.3  # of an even share, added to its centre so that an absent cause can still vary
_OVERLOOKED = 0.035  # as in `SiteError`, where only the mix has changed
_DEATHS_AT_ONCE = 8192


@dataclass(frozen=True)
class ModelError:
    """Of the fractions f, the truth has the mean f + overlooked and these variances."""

    variances: Floats
    overlooked: float  # the share that each cause may have without the model seeing any of it

    def at_least(self, other: "ModelError") -> "ModelError":
        variances = np.maximum(self.variances, other.variances)
        return ModelError(variances, max(self.overlooked, other.overlooked))

    def quantiles(self, fractions: Floats) -> Floats:
        """Draws by causes: evenly spaced quantiles of G. Shuffle each column to draw it."""
        shapes = (fractions + self.overlooked) ** 2 / np.maximum(self.variances, 1e-12)
        shapes = np.maximum(shapes, 1e-6)
        levels = (np.arange(DRAWS)[:, None] + 0.5) / DRAWS
        return gammaincinv(shapes, levels) / shapes


@dataclass(frozen=True)
class SiteError:
    """The error seen at sites that were left out of training, as that of a Dirichlet variable.

        variance of f_c = (f_c + overlooked) / K · (base + shift · D + scarcity · mean(1 / n_c))

    K is the number of trained causes, n their training deaths, and D the fractions' `distance`
    from the training mix, with what chance could hide of it. The fractions benchmark chooses the
    scale.
    """

    scale: float = 0.8
    base: float = 0.1
    shift: float = 1.1
    scarcity: float = 15.0
    most_distance: float = 1.5  # few left-out populations lay further off
    most_scarce: float = 0.1  # an adapted model knows more than its own few deaths show
    overlooked: float = 0.17  # in all, where the deaths are spread over many causes

    def of(self, fractions: Floats, evidence: Evidence, observed: Floats) -> ModelError:
        """`observed` is the estimated mix of the trained causes."""
        trained = evidence.trained
        deaths = effective_deaths(evidence.keys[evidence.read], evidence.weights[evidence.read])
        apart = distance(observed, evidence.training_mix) + (len(observed) - 1) / deaths
        apart = min(apart, self.most_distance)
        scarce = min(float(np.mean(1 / np.maximum(trained.counts, 1))), self.most_scarce)
        spread = self.scale * (self.base + self.shift * apart + self.scarcity * scarce)
        overlooked = _overlooked(self.overlooked, fractions)
        return ModelError((fractions + overlooked) * spread / len(trained.causes), overlooked)


def likelihood_error(probabilities: Floats, evidence: Evidence, rows: Ints) -> ModelError:
    """The error where only the mix has changed, from the curvature of its likelihood (Laplace).

        precision = deaths · mean(p pᵀ) / (f fᵀ) + that of a weak Dirichlet prior

    `probabilities` are those of `rows`. The deaths count for less as they are copies, and as their
    causes had few training deaths.
    """
    trained, weights = evidence.trained, evidence.weights[rows]
    fractions = mean_of(probabilities, weights) + 1e-9
    products = np.zeros((len(fractions), len(fractions)))
    for piece in batches(np.arange(len(rows)), _DEATHS_AT_ONCE):
        products += (probabilities[piece].T * weights[piece]) @ probabilities[piece]
    information = products / weights.sum() / np.outer(fractions, fractions)

    observed = mean_of(evidence.probabilities[rows], weights)
    of_training = (observed**2 / np.maximum(trained.counts, 1)).sum()
    of_training *= 1 + evidence.stray
    deaths = 1 / (1 / effective_deaths(evidence.keys[rows], weights) + of_training)
    deaths /= _MISCALIBRATION
    prior = _PRIOR_DEATHS * len(trained.causes) / (fractions + _PRIOR_FLOOR / len(fractions))
    covariance = np.linalg.inv(deaths * information + np.diag(prior))
    sums = covariance.sum(axis=1)  # the fractions are bound to sum to one
    variances = np.diag(covariance) - sums**2 / sums.sum()
    return ModelError(variances.clip(0), _overlooked(_OVERLOOKED, fractions))


def _overlooked(total: float, fractions: Floats) -> float:
    """Each cause's part. It shrinks where one cause has nearly all deaths, as little is unclear."""
    return total * float(1 - fractions @ fractions) / len(fractions)


def draw_deaths(
    expected: Floats,
    luck: Floats,
    overlooked: float,
    factors: Floats,
    random: np.random.Generator,
) -> Floats:
    """Draws by causes of one group's deaths. `luck` is the variance of each cause's own count."""
    size = expected.sum()
    means = np.where(expected > 0, expected + overlooked * size, 0)
    shapes = np.maximum(means, 1e-9) ** 2 / np.maximum(luck, 1e-9 * (means + 1e-9))
    lucky = random.gamma(shapes, 1 / shapes, factors.shape)
    # The trace keeps a draw whole where a few deaths' factors all come out as zero.
    return size * normalise(means * (factors * lucky + 1e-12))
