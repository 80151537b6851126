"""Give each sub-model its share of a random sample of deaths whose causes are known."""

from collections.abc import Mapping

import numpy as np
from pandas.util import hash_array

from narrative.causes.matching import cause_holding
from narrative.fractions.corrected import CorrectedPart, Labelled
from narrative.fractions.evidence import Evidence
from narrative.fractions.prior_shift import fit_mix
from narrative.model.model import Model
from narrative.model.routing import ALL
from narrative.records.records import Records
from narrative.runtime.arrays import Flags, Floats, Ints, Strings, normalise

# Where this many more of the population's deaths have a source than of the sample's, the sample's
# probabilities come from what is in effect another model, and say nothing of this one's bias.
SOURCE_GAP = 0.25


def calibrate_parts(
    model: Model, parts: Mapping[str, CorrectedPart], sample: Records, ids: Strings, stories: Ints
) -> None:
    """`ids` and `stories`, the narratives' hashes, are those of the population's deaths."""
    evidence, twins = {}, {}
    for module, part in parts.items():
        submodel = part.evidence.submodel
        inputs = submodel.encode(submodel.adapt(sample))
        evidence[module], _ = Evidence.gather(submodel, inputs, sample.ids, np.ones(len(sample)))
        twins[module] = _twins(part, ids[part.rows], stories[part.rows], sample, evidence[module])
    weights = _weights(model, parts, sample, twins)
    for module, part in parts.items():
        rows = np.flatnonzero(weights[module] > 0.001)
        if weights[module].sum() < 0.5:
            continue
        here = evidence[module].take(rows)
        probabilities = part.correction.apply(here)
        probabilities[~_comparable(here, part.evidence)] = np.nan
        causes = _named_as_in(part, sample.causes[rows])
        part.calibrate_on(
            Labelled(causes, weights[module][rows], twins[module][rows], probabilities)
        )


def _named_as_in(part: CorrectedPart, causes: Strings) -> Strings:
    """A cause from a finer list becomes the part's cause that holds it."""
    names = {name: cause_holding(name, part.cause_facts) or name for name in set(causes)}
    return np.array([names[name] for name in causes], dtype=object)


def _twins(
    part: CorrectedPart, ids: Strings, stories: Ints, sample: Records, evidence: Evidence
) -> Ints:
    """Each labelled death's row in the part, or -1. IDs can recur, so content must agree too."""
    wanted = set(sample.ids)
    rows = [row for row, name in enumerate(ids) if name in wanted]
    by_key = {(ids[row], part.evidence.keys[row]): row for row in rows}
    by_story = {(ids[row], stories[row]): row for row in rows}
    twins = np.full(len(sample), -1)
    for place, story in enumerate(hash_array(sample.narratives)):
        name = sample.ids[place]
        if (name, evidence.keys[place]) in by_key:
            twins[place] = by_key[name, evidence.keys[place]]
        elif sample.narratives[place]:
            twins[place] = by_story.get((name, story), -1)
    return twins


def _weights(
    model: Model, parts: Mapping[str, CorrectedPart], sample: Records, twins: Mapping[str, Ints]
) -> dict[str, Floats]:
    """The share of each labelled death that falls to each part.

    A death that is in the population goes where it went there, and any other by its age. Without
    an age it goes by its cause.
    """
    weights: dict[str, Floats] = {module: np.zeros(len(sample)) for module in parts}
    for routed in model.by_submodel(sample):
        if routed.module in parts:
            weights[routed.module][routed.rows] = routed.shares
    has_twin = np.any([rows >= 0 for rows in twins.values()], axis=0)
    ageless = ~has_twin & ~sample.infants & (sample.known_modules() == "")
    if ageless.any() and ALL not in parts:
        by_cause = _shares_by_cause(parts, sample.causes[ageless])
        for module, shares in zip(parts, by_cause.T, strict=True):
            weights[module][ageless] = shares
    for module, part in parts.items():
        rows = twins[module][has_twin]
        weights[module][has_twin] = np.where(rows >= 0, part.weights[rows], 0)
    return weights


def _shares_by_cause(parts: Mapping[str, CorrectedPart], causes: Strings) -> Floats:
    """Deaths by parts: the chance of each part, given the death's cause.

    The sample may come from some age groups only, so its own mix of parts is estimated first.
    """
    sizes = normalise(np.array([part.weights.sum() for part in parts.values()]))
    chances: Floats = np.zeros((len(causes), len(parts)))
    for column, part in enumerate(parts.values()):
        fractions = dict(zip(part.causes, part.fractions + 1e-3, strict=True))
        chances[:, column] = [sizes[column] * fractions.get(cause, 0) for cause in causes]
    unlisted = ~chances.any(axis=1)
    chances[unlisted] = sizes
    chances = normalise(chances)
    return normalise(chances * fit_mix(chances, np.ones(len(causes)), sizes, pull=0) / sizes)


def _comparable(sample: Evidence, population: Evidence) -> Flags:
    """Which labelled deaths were read from the same sources as the population's."""
    ours, theirs = (
        np.column_stack([evidence.has_source, ~np.isnan(evidence.ages)])
        for evidence in (sample, population)
    )
    lacking = theirs.mean(axis=0) - ours.mean(axis=0) > SOURCE_GAP
    return sample.read & ours[:, lacking].all(axis=1) & population.read.any()
