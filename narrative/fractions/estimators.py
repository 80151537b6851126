"""The named estimators. Each turns a population's evidence into a correction of its deaths.

Whatever the estimator, the fractions are the mean of the deaths' corrected probabilities. Below,
p are a death's probabilities, which hold under the training mix t.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from narrative.fractions.evidence import Evidence, effective_deaths
from narrative.fractions.prior_shift import fit_mix, mean_of, pull_toward, sampling_distance
from narrative.runtime.arrays import Floats, Ints, batches, normalise, softmax
from narrative.runtime.errors import InputError, suggestion

DEFAULT = "adaptive"
_PLAIN_EM_ROUNDS = 1000
_LEAST_PROBABILITY = 1e-7  # of any cause that is possible at all
_DEATHS_AT_ONCE = 8192


class Witnesses(NamedTuple):
    """The weights of two more opinions on each death, which a site's habits sway less."""

    discriminant: float
    cues: float


WITNESSES = Witnesses(discriminant=2.0, cues=10.0)
SITE_NOISE = 1.6  # a `distance`


@dataclass(frozen=True)
class Correction:
    """How each death's probabilities change in the light of its population."""

    ratios: Floats | float = 1.0  # multiplies the probability of each trained cause
    witnesses: Witnesses | None = None
    first_only: bool = False  # each death counts wholly for its first cause
    pull: float = 1.0  # how far the mix was held to the training mix: see `pull_toward`
    # The `distance` that the model's own error gives a mean of probabilities. None for an
    # estimator that makes no allowance for it, and then none for the mix of a group either.
    model_noise: float | None = None
    site_noise: float = (
        0.0  # more of it, for a group that is like a new site where the whole is not
    )

    def apply(self, evidence: Evidence) -> Floats:
        """Deaths by the sub-model's causes."""
        corrected = np.empty((len(evidence), len(evidence.submodel.causes)), dtype=np.float32)
        for rows in batches(np.arange(len(evidence)), _DEATHS_AT_ONCE):
            trained = _floored(self._reweighed(evidence, rows), evidence.probabilities[rows])
            mapped = evidence.on_own_causes(trained, rows)
            corrected[rows] = evidence.submodel.under("training", _floored(mapped, mapped))
        if self.first_only:
            return np.eye(corrected.shape[1], dtype=np.float32)[corrected.argmax(axis=1)]
        return corrected

    def freed(self, evidence: Evidence) -> "Correction":
        """The same, with the mix held by no more than half a death of each cause."""
        training_mix, read = evidence.training_mix, evidence.read
        deaths = effective_deaths(evidence.keys[read], evidence.weights[read])
        pull = min(self.pull, len(training_mix) / (len(training_mix) + 2 * deaths))
        mix = fit_mix(evidence.probabilities[read], evidence.weights[read], training_mix, pull)
        return replace(self, ratios=mix / training_mix, pull=pull)

    def trained_mix(self, evidence: Evidence) -> Floats:
        """The read deaths' fractions of the trained causes."""
        pieces = batches(np.flatnonzero(evidence.read), _DEATHS_AT_ONCE)
        totals = [evidence.weights[rows] @ self._reweighed(evidence, rows) for rows in pieces]
        return normalise(np.sum(totals, axis=0))

    def _reweighed(self, evidence: Evidence, rows: Ints) -> Floats:
        return normalise(_witnessed(evidence, self.witnesses, rows) * self.ratios)


class Estimator(ABC):
    summary: str  # for a report

    @abstractmethod
    def fit(self, evidence: Evidence) -> Correction:
        """At least one of the deaths was read. The others must not sway the correction."""


class Counting(Estimator):
    summary = "counting each death's first cause"

    def fit(self, evidence: Evidence) -> Correction:
        return Correction(first_only=True)


class Averaging(Estimator):
    summary = "averaging the deaths' probabilities"

    def fit(self, evidence: Evidence) -> Correction:
        return Correction()


class PriorShift(Estimator):
    """The most likely mix, if nothing but the mix has changed since training: see `fit_mix`."""

    summary = "expectation-maximisation for a new mix of causes"

    def fit(self, evidence: Evidence) -> Correction:
        training_mix, read = evidence.training_mix, evidence.read
        probabilities, weights = evidence.probabilities[read], evidence.weights[read]
        mix = fit_mix(probabilities, weights, training_mix, 0, _PLAIN_EM_ROUNDS)
        return Correction(np.maximum(mix, _LEAST_PROBABILITY) / training_mix, pull=0)


@dataclass(frozen=True)
class Adaptive(Estimator):
    """Corrects for a new mix only as far as the deaths show one beyond the model's own error.

    1. At a new site (see `drift.py`), p is multiplied by two more experts (Hinton, 2002):

           p ∝ p · exp(a · discriminant + b · cues)

    2. The mean of p is set against what noise alone would give, for K causes:

           noise = sampling + (K - 1) · stray / training deaths + site noise
           pull = min(1, noise / distance(mean p, t))³

    3. `fit_mix` finds the mix π with that pull toward t, and p becomes p · π / t, normalised.

    See `stray_of` for stray. Site noise counts only at a new site.
    The fractions benchmark chooses it, a and b.
    """

    witnesses: Witnesses = WITNESSES
    site_noise: float = SITE_NOISE
    summary = "the adaptive estimator"

    def fit(self, evidence: Evidence) -> Correction:
        training_mix, rows = evidence.training_mix, np.flatnonzero(evidence.read)
        witnesses, site_noise = None, self.site_noise
        model_noise = (len(training_mix) - 1) * evidence.stray / evidence.trained.counts.sum()
        if evidence.new_site:
            witnesses, model_noise, site_noise = self.witnesses, model_noise + site_noise, 0.0
        pieces = batches(rows, _DEATHS_AT_ONCE)
        probabilities = np.vstack([_witnessed(evidence, witnesses, piece) for piece in pieces])
        weights = evidence.weights[rows]
        deaths = effective_deaths(evidence.keys[rows], weights)
        noise = sampling_distance(probabilities, weights, training_mix, deaths) + model_noise
        pull = pull_toward(training_mix, mean_of(probabilities, weights), noise)
        mix = fit_mix(probabilities, weights, training_mix, pull)
        return Correction(
            mix / training_mix, witnesses, pull=pull, model_noise=model_noise, site_noise=site_noise
        )


ESTIMATORS: dict[str, Estimator] = {
    DEFAULT: Adaptive(),
    "counting": Counting(),
    "averaging": Averaging(),
    "em": PriorShift(),
}


def estimator_named(name: str) -> Estimator:
    if name.casefold() not in ESTIMATORS:
        raise InputError(f"'{name}' is not an estimator. {suggestion(name, ESTIMATORS)}")
    return ESTIMATORS[name.casefold()]


def _witnessed(evidence: Evidence, witnesses: Witnesses | None, rows: Ints) -> Floats:
    probabilities = evidence.probabilities[rows]
    if witnesses is None:
        return probabilities
    with np.errstate(divide="ignore"):  # a cause that is impossible stays so
        logs = np.log(probabilities)
    logs += witnesses.discriminant * evidence.discriminant[rows]
    logs += witnesses.cues * evidence.cues[rows].astype(np.float32)
    return softmax(logs)


def _floored(probabilities: Floats, before: Floats) -> Floats:
    """Keep every cause that was possible `before` clear of zero."""
    return normalise(np.where(before > 0, probabilities + _LEAST_PROBABILITY, 0))
