"""The mix of each group of a population, borrowing strength from the whole.

A group is expected to have the whole's causes at each age and sex. Its deaths are corrected for a
mix of their own only as far as they depart from that by more than noise, by the same equations as
the whole's deaths were for the training mix. The groups' read deaths still add up to the whole's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from narrative.fractions.evidence import Evidence, effective_deaths
from narrative.fractions.prior_shift import fit_mix, mean_of, pull_toward, sampling_distance
from narrative.fractions.unread import CELLS, cells_of, sums_by
from narrative.runtime.arrays import Flags, Floats, Ints, normalise

# Among many groups some are far off by chance, so a group must pass twice the usual distance.
CHANCE_MARGIN = 2.0
RAKING_ROUNDS = 100
_TRACE = 1e-9


@dataclass(frozen=True)
class GroupMix:
    """What multiplies the probabilities of one group's deaths."""

    of_read: Floats
    of_unread: Floats
    pull: float  # one where the group is taken to be like the whole


def group_mixes(
    probabilities: Floats,
    evidence: Evidence,
    members: Sequence[Ints],
    informed: Flags,
    model_noise: float | None,
) -> list[GroupMix]:
    """`members` are each group's rows. See `Correction` for `model_noise`."""
    cells, weights = cells_of(evidence), np.where(informed, evidence.weights, 0)
    cell_mixes = normalise(sums_by(cells, CELLS, weights, probabilities))
    ones = np.ones(probabilities.shape[1])
    members = [rows[informed[rows]] for rows in members]
    mixes = []
    for rows in members:
        if len(rows) in (0, informed.sum()):
            mixes.append(GroupMix(ones, ones, 1.0))
            continue
        group, group_weights = probabilities[rows], weights[rows]
        expected = normalise(np.bincount(cells[rows], group_weights, CELLS) @ cell_mixes + _TRACE)
        observed = mean_of(group, group_weights)
        deaths = effective_deaths(evidence.keys[rows], group_weights)
        chance = CHANCE_MARGIN * sampling_distance(group, group_weights, expected, deaths)
        chance = max(chance, CHANCE_MARGIN / deaths)
        pull, ratios = 1.0, ones
        if model_noise is not None:
            pull = pull_toward(expected, observed, chance + model_noise)
            ratios = fit_mix(group, group_weights, expected, pull) / expected
        # The unread deaths share the read ones' error, so only chance holds them back.
        held = pull_toward(expected, observed, chance)
        corrected = mean_of(reweighed(group, ratios), group_weights)
        mixes.append(GroupMix(ratios, held + (1 - held) * corrected / expected, pull))
    if all(mix.pull == 1 for mix in mixes):
        return mixes
    blocks = [
        (probabilities[rows], weights[rows], mix.of_read)
        for rows, mix in zip(members, mixes, strict=True)
    ]
    common = rake(blocks, mean_of(probabilities, weights))
    return [GroupMix(mix.of_read * common, mix.of_unread, mix.pull) for mix in mixes]


def reweighed(probabilities: Floats, ratios: Floats) -> Floats:
    return normalise(probabilities * ratios.astype(probabilities.dtype))


def rake(blocks: Sequence[tuple[Floats, Floats, Floats]], target: Floats) -> Floats:
    """The further ratios that give the deaths this mean (Deming and Stephan, 1940).

    Each block holds some deaths' probabilities, their weights, and the ratios that they have.
    """
    common = np.ones(len(target))
    for _ in range(RAKING_ROUNDS):
        totals = np.zeros(len(target))
        for probabilities, weights, ratios in blocks:
            current = (ratios * common).astype(probabilities.dtype)
            shares = (weights / (probabilities @ current)).astype(probabilities.dtype)
            totals += current * (shares @ probabilities)
        reached = normalise(totals)
        if np.abs(reached - target).max() < 1e-6:
            break
        common = (common * (target + _TRACE) / (reached + _TRACE)).clip(_TRACE, 1 / _TRACE)
    return common
