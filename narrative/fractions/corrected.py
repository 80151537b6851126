"""The deaths of a sub-model that has no fractions of its own, corrected by an estimator."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from narrative.causes.cause import Cause
from narrative.fractions.calibration import calibrate
from narrative.fractions.estimators import Correction, Estimator
from narrative.fractions.evidence import Evidence
from narrative.fractions.groups import DeathsAlike, GroupMix, group_mixes, rake, reweighed
from narrative.fractions.parts import Counts, GroupCount, Part
from narrative.fractions.prior_shift import mean_of, mean_squares
from narrative.fractions.uncertainty import (
    DRAWS,
    ModelError,
    SiteError,
    draw_deaths,
    likelihood_error,
)
from narrative.fractions.unread import BORROWED_DEATHS, share_out
from narrative.runtime.arrays import Floats, Ints, Strings, group_rows, normalise

UNSEEN_CAUSE = 1e-4  # each death's starting probability of a cause that only the sample has
# Sharpened probabilities understate a group's luck. At least this share of a count is luck.
LEAST_LUCK = 0.5
UNSHARED_ERROR = 0.25  # a group's own part of the model's error, beside the variance that all share


class Labelled(NamedTuple):
    """A random sample of a part's population, with known causes."""

    causes: Strings
    weights: Floats  # below one where a death may belong to another sub-model
    twins: Ints  # its row in the part where the death is there too, else -1
    probabilities: Floats  # corrected, by the sub-model's causes; NaN where they cannot be had


class CorrectedPart(Part):
    def __init__(
        self,
        rows: Ints,
        evidence: Evidence,
        estimator: Estimator,
        site_error: SiteError | None = None,
    ) -> None:
        self.rows, self.weights, self.evidence = rows, evidence.weights, evidence
        self.cause_facts = evidence.submodel.cause_facts
        self.causes = evidence.submodel.causes
        self.known = np.zeros(len(rows), dtype=bool)  # the deaths whose cause is given
        self.labelled = 0.0  # the size of the sample that calibrated it
        self.correction = estimator.fit(evidence) if evidence.read.any() else Correction()
        self._site_error = site_error or SiteError()
        self._probabilities = self.correction.apply(evidence)
        if evidence.read.any():
            share_out(self._probabilities, self.cause_facts, evidence, evidence.read)
        else:
            self._probabilities[:] = 0

    def probabilities(self) -> Floats:
        return self._probabilities

    @cached_property
    def fractions(self) -> Floats:
        """All zero if nothing was read."""
        return mean_of(self._probabilities, self.weights)

    @cached_property
    def error(self) -> ModelError:
        rows = np.flatnonzero(self.evidence.read)
        error = self._error_among(self._probabilities[rows], rows)
        if not self._by_likelihood:
            return error
        # The pull toward the training mix is a bias, as large as what it held back.
        free = self.correction.freed(self.evidence).apply(self.evidence)
        weights = np.where(self.evidence.read, self.weights, 0)
        held_back = mean_of(free, weights) - mean_of(self._probabilities, weights)
        return replace(error, variances=error.variances + held_back**2)

    @cached_property
    def _error_quantiles(self) -> Floats:
        return self.error.quantiles(self.fractions)

    @cached_property
    def _trained_mix(self) -> Floats:
        return self.correction.trained_mix(self.evidence)

    def _error_among(self, probabilities: Floats, rows: Ints) -> ModelError:
        """The error of the mean of these probabilities, which are those of `rows`."""
        error = likelihood_error(probabilities, self.evidence, rows)
        if self._by_likelihood:
            return error
        fractions = mean_of(probabilities, self.weights[rows])
        return self._site_error.of(fractions, self.evidence, self._trained_mix).at_least(error)

    @property
    def _by_likelihood(self) -> bool:
        """Only the adaptive estimator at a known site errs as little as the likelihood says."""
        return self.correction.model_noise is not None and not self.evidence.new_site

    def calibrate_on(self, sample: Labelled) -> None:
        """Move the fractions toward the sample's, and give its deaths here their known causes."""
        unseen = sorted(set(sample.causes).difference(self.causes))
        self.causes += tuple(unseen)
        self.cause_facts += tuple(Cause(name) for name in unseen)
        labels = np.array([self.causes.index(cause) for cause in sample.causes])
        if self.evidence.read.any():
            probabilities = _padded(self._probabilities, len(unseen))
            variances = np.pad(self.error.variances, (0, len(unseen)), constant_values=UNSEEN_CAUSE)
            error = replace(self.error, variances=variances)
        else:  # the model has no opinion, so every mix is as likely as any other
            even = np.full(len(self.causes), 1 / len(self.causes), dtype=np.float32)
            probabilities, error = np.tile(even, (len(self.rows), 1)), ModelError(even, 0.0)

        fractions, here = mean_of(probabilities, self.weights), sample.twins >= 0
        predicted = _padded(sample.probabilities, len(unseen))
        predicted[here] = probabilities[sample.twins[here]]
        predicted[np.isnan(predicted).any(axis=1)] = fractions  # such a death tells only its cause
        target, self.error = calibrate(fractions, error, predicted, labels, sample.weights)
        if self.correction.first_only:  # or no death could be moved to another cause
            probabilities += UNSEEN_CAUSE
        ratios = rake([DeathsAlike(probabilities, self.weights, np.ones(len(target)))], target)
        self._probabilities = reweighed(probabilities, ratios)
        self._probabilities[sample.twins[here]] = np.eye(len(target))[labels[here]]
        self.known[sample.twins[here]] = True
        self.labelled = float(sample.weights.sum())
        self.fractions = mean_of(self._probabilities, self.weights)

    def count(self, groups: Ints, random: np.random.Generator) -> Counts:
        members = group_rows(groups)
        if not self.evidence.read.any() and not self.labelled:
            return Counts([self._undetermined(rows) for rows in members])
        return Counts(self._counted(members, random))

    def _undetermined(self, rows: Ints) -> GroupCount:
        none, size = np.zeros(len(self.causes)), float(self.weights[rows].sum())
        return GroupCount(none, np.tile(none, (DRAWS, 1)), none > 0, 0, size, size)

    def _counted(self, members: list[Ints], random: np.random.Generator) -> Iterator[GroupCount]:
        factors = random.permuted(self._error_quantiles, axis=0)
        uncertain = [rows[~self.known[rows]] for rows in members]
        mixes = group_mixes(self._probabilities, self.evidence, uncertain, self.correction)
        for rows, mix in zip(members, mixes, strict=True):
            yield self._count_group(rows, mix, factors, random)

    def _count_group(
        self, rows: Ints, mix: GroupMix, factors: Floats, random: np.random.Generator
    ) -> GroupCount:
        known, is_read = self.known[rows], self.evidence.read[rows]
        read, unread = rows[~known & is_read], rows[~known & ~is_read]
        certain = self.weights[rows[known]] @ self._probabilities[rows[known]]
        informed = self.weights[read].sum() + certain.sum()
        if not self.evidence.read.any():  # the labelled deaths are then all that is known
            informed = max(informed, self.labelled)
        of_read, luck_of_read = self._read_deaths(read, mix)
        of_unread, luck_of_unread = self._unread_deaths(unread, mix, informed)
        expected = of_read + of_unread

        error, others = self.error, 1 - self.weights[rows].sum() / self.weights.sum()
        relative = error.variances / (self.fractions + error.overlooked + 1e-12) ** 2
        luck = luck_of_read + luck_of_unread + UNSHARED_ERROR * others * relative * expected**2
        draws = certain + draw_deaths(expected, luck, error.overlooked, factors, random)
        # Counting can miss a possible cause, where an average of probabilities cannot.
        possible = (certain + expected > 0) | self.correction.first_only
        return GroupCount(certain + expected, draws, possible, informed)

    def _read_deaths(self, rows: Ints, mix: GroupMix) -> tuple[Floats, Floats]:
        """The expected deaths of each cause among these, and their variances."""
        probabilities, weights = (
            reweighed(self._probabilities[rows], mix.of_read),
            self.weights[rows],
        )
        shares = mean_of(probabilities, weights)
        expected = weights.sum() * shares
        variances = (expected - weights.sum() * mean_squares(probabilities, weights)).clip(0)
        if not self._by_likelihood:
            variances = np.maximum(variances, LEAST_LUCK * expected * (1 - shares))
        if mix.new_site:
            error = self._site_error.of(shares, self.evidence, self._trained_mix)
            variances += UNSHARED_ERROR * error.variances * weights.sum() ** 2
        if mix.pull < 1:  # a mix of the group's own has an error of its own
            error = self._error_among(probabilities, rows)
            variances += (1 - mix.pull) * error.variances * weights.sum() ** 2
        return expected, variances

    def _unread_deaths(self, rows: Ints, mix: GroupMix, informed: float) -> tuple[Floats, Floats]:
        """The same for unread deaths: beta-binomial, around a mix that `informed` deaths show."""
        shares = mean_of(reweighed(self._probabilities[rows], mix.of_unread), self.weights[rows])
        size = self.weights[rows].sum()
        dispersion = 1 + size / (informed + BORROWED_DEATHS)
        return size * shares, size * shares * (1 - shares) * dispersion


def _padded(probabilities: Floats, causes: int) -> Floats:
    return normalise(np.pad(probabilities, ((0, 0), (0, causes)), constant_values=UNSEEN_CAUSE))
