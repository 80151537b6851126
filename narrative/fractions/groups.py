"""The mix of each group of a population, borrowing strength from the whole.

A group is expected to have the whole's causes at each age and sex. Its deaths are corrected for a
mix of their own only as far as they depart from that by more than noise, by the same equations as
the whole's deaths were for the training mix. The groups still add up to the whole.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from narrative.fractions.estimators import Correction
from narrative.fractions.evidence import Evidence, effective_deaths
from narrative.fractions.prior_shift import (
    distance,
    fit_mix,
    mean_of,
    pull_toward,
    sampling_distance,
)
from narrative.fractions.unread import CELLS, cells_of, sums_by
from narrative.runtime.arrays import Floats, Ints, normalise

# Among many groups some are far off by chance, so a group must pass twice the usual distance.
CHANCE_MARGIN = 2.0
# Where groups of unusual causes hold most of the unread deaths, the groups know better than the
# whole. If that moves a cause by more than this share of all deaths, only the read deaths add up.
MOST_RAKED = 0.05
RAKING_ROUNDS = 100
_TRACE = 1e-9


@dataclass(frozen=True)
class GroupMix:
    """What multiplies the probabilities of one group's deaths."""

    of_read: Floats
    of_unread: Floats
    pull: float  # one where the group is taken to be like the whole
    new_site: bool = False  # its deaths are reported in a way of their own, and the whole's are not


class DeathsAlike(NamedTuple):
    """Some deaths whose probabilities are multiplied by the same ratios."""

    probabilities: Floats
    weights: Floats
    ratios: Floats

    def deaths(self, ratios: Floats | None = None) -> Floats:
        """The expected deaths of each cause: as they are, or re-weighed by these ratios."""
        if ratios is None:
            ratios = np.ones(self.probabilities.shape[1])
        ratios = ratios.astype(self.probabilities.dtype)
        shares = (self.weights / (self.probabilities @ ratios)).astype(ratios.dtype)
        return (ratios * (shares @ self.probabilities)).astype(float)


def group_mixes(
    probabilities: Floats, evidence: Evidence, members: Sequence[Ints], correction: Correction
) -> list[GroupMix]:
    """`members` are each group's rows."""
    ones = np.ones(probabilities.shape[1])
    alike = GroupMix(ones, ones, pull=1.0)
    if len(members) == 1:
        return [alike]
    read = [rows[evidence.read[rows]] for rows in members]
    cells, every = cells_of(evidence), np.concatenate(read)
    weights = np.zeros(len(evidence))
    weights[every] = evidence.weights[every]
    cell_mixes = normalise(sums_by(cells, CELLS, weights, probabilities))
    mixes = []
    for rows in read:
        if not len(rows):
            mixes.append(alike)
            continue
        expected = normalise(np.bincount(cells[rows], weights[rows], CELLS) @ cell_mixes + _TRACE)
        mixes.append(_own_mix(probabilities[rows], evidence, rows, expected, correction))
    return _adding_up(mixes, probabilities, evidence, members)


def _own_mix(
    group: Floats, evidence: Evidence, rows: Ints, expected: Floats, correction: Correction
) -> GroupMix:
    """`group` has the probabilities of `rows`."""
    weights = evidence.weights[rows]
    observed, deaths = mean_of(group, weights), effective_deaths(evidence.keys[rows], weights)
    chance = CHANCE_MARGIN * max(sampling_distance(group, weights, expected, deaths), 1 / deaths)
    pull, ratios, apart = 1.0, np.ones(len(expected)), False
    if correction.model_noise is not None:
        noise = chance + correction.model_noise
        # Sites that were pooled in training still differ from one another in how they report.
        if correction.site_noise and distance(observed, expected) > noise:
            apart = evidence.is_new_site(evidence.sample_of(rows))
        pull = pull_toward(expected, observed, noise + correction.site_noise if apart else noise)
        ratios = fit_mix(group, weights, expected, pull) / expected
    # The unread deaths share the read ones' error, so only chance holds them back.
    held = pull_toward(expected, observed, chance)
    corrected = mean_of(reweighed(group, ratios), weights)
    return GroupMix(ratios, held + (1 - held) * corrected / expected, pull, apart)


def _adding_up(
    mixes: list[GroupMix], probabilities: Floats, evidence: Evidence, members: Sequence[Ints]
) -> list[GroupMix]:
    """The mixes, with further ratios in common that make the groups add up to the whole."""
    read, unread = [], []
    for rows, mix in zip(members, mixes, strict=True):
        of_read, of_unread = rows[evidence.read[rows]], rows[~evidence.read[rows]]
        read.append(DeathsAlike(probabilities[of_read], evidence.weights[of_read], mix.of_read))
        unread.append(
            DeathsAlike(probabilities[of_unread], evidence.weights[of_unread], mix.of_unread)
        )
    moved = sum(block.deaths(block.ratios) - block.deaths() for block in unread)
    with_unread = np.abs(moved).max() <= MOST_RAKED * evidence.weights.sum()
    blocks = read + unread if with_unread else read
    common = rake(blocks, normalise(np.sum([block.deaths() for block in blocks], axis=0)))
    of_all = common if with_unread else 1
    return [
        replace(mix, of_read=mix.of_read * common, of_unread=mix.of_unread * of_all)
        for mix in mixes
    ]


def reweighed(probabilities: Floats, ratios: Floats) -> Floats:
    """The probabilities times the ratios, normalised, with no more than one new array."""
    ratios = ratios.astype(probabilities.dtype)
    result = probabilities * ratios
    result /= (probabilities @ ratios)[:, None]
    return result


def rake(blocks: Sequence[DeathsAlike], target: Floats) -> Floats:
    """The further ratios that give the blocks' deaths this mix (Deming and Stephan, 1940)."""
    common = np.ones(len(target))
    for _ in range(RAKING_ROUNDS):
        totals = [block.deaths(block.ratios * common) for block in blocks]
        reached = normalise(np.sum(totals, axis=0))
        if np.abs(reached - target).max() < 1e-6:
            break
        common = (common * (target + _TRACE) / (reached + _TRACE)).clip(_TRACE, 1 / _TRACE)
    return common
