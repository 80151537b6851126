"""What each cause's training deaths look like, with the effect of their sites taken out.

Cause fractions use it twice: to measure how far a population is from the training data, and as a
plain classifier that leans on nothing which differs between sites.
"""

import numpy as np

from narrative.features.inputs import PROFILE_SIZE, Inputs
from narrative.learners.answers import REGULARISATION, Regularisation, cause_means, discriminant
from narrative.learners.base import Task
from narrative.learners.cues import cue_features, cue_table
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints, Strings, batches, softmax

COMMON_WORDS = 200
SITE_DISTRUST = 4.0  # how many times over the variation between sites is added to the noise
LEAST_DEATHS = 3  # a rarer cause gets the overall mean, so that no death can be read from the model
_SITE_ROUNDS = 8
_DEATHS_AT_ONCE = 8192

PROFILE, ANSWERS, CUES, WORDS = range(4)  # the kinds of feature


def features(reference: Arrays, inputs: Inputs) -> Floats:
    blocks = [inputs.profile, np.nan_to_num(inputs.items), np.nan_to_num(inputs.quantities)]
    if "cues" in reference:
        cues = cue_features(inputs.tokens, reference["cues"])
        counts = inputs.tokens.counts(len(reference["cues"]))
        blocks += [cues, counts[:, reference["words"]].toarray() > 0]
    return np.hstack(blocks, dtype=np.float32)


def _present(kinds: Ints, told: Flags, answered: Flags) -> Flags:
    """Deaths by features: whether the death has the source that the feature comes from.

    Words count for every death, since blanks and filler are part of how a site tells its deaths.
    """
    every = np.ones_like(told)
    return np.column_stack([every, answered, told, every])[:, kinds]


def fit_reference(task: Task, inputs: Inputs, labels: Ints, sites: Strings) -> Arrays:
    causes, reference = len(task.causes), Arrays()
    sizes = [PROFILE_SIZE, inputs.items.shape[1] + inputs.quantities.shape[1], 0, 0]
    if task.words:
        uses = np.bincount(inputs.tokens.ids, minlength=len(task.words))
        reference = {
            "cues": cue_table(task),
            "words": np.argsort(-uses, kind="stable")[:COMMON_WORDS],
        }
        sizes[CUES:] = 2 * causes, len(reference["words"])
    kinds, values = np.repeat(np.arange(4), sizes), features(reference, inputs)
    present = _present(kinds, inputs.informative, inputs.answered)
    places = np.unique(sites, return_inverse=True)[1]
    pooled, spreads, means = np.zeros((3, causes, len(kinds)))
    effects = np.zeros((places.max() + 1, len(kinds)))
    counts = np.zeros((4, causes))
    for kind in np.unique(kinds):
        columns, rows = kinds == kind, present[:, np.argmax(kinds == kind)]
        if not rows.any():
            continue
        own, own_labels = values[rows][:, columns], labels[rows]
        counts[kind] = np.bincount(own_labels, minlength=causes)
        pull = np.where(counts[kind] < LEAST_DEATHS, 1e9, 1)[:, None]
        pooled[:, columns] = cause_means(own, own_labels, causes, pull / 2)
        squares = (own - pooled[:, columns][own_labels]) ** 2
        spreads[:, columns] = cause_means(squares, own_labels, causes, 3 * pull)
        means[:, columns], effects[:, columns] = _separate(
            own, own_labels, places[rows], pull, len(effects)
        )
    residuals = (values - means[labels] - effects[places]) * present
    residuals /= np.sqrt(present.sum(axis=0).clip(1))
    between = effects.T @ effects / max(len(effects) - 1, 1)
    arrays = {
        "counts": counts,
        "pooled": pooled,
        "spreads": spreads,
        "means": means,
        "covariance": residuals.T @ residuals
        + SITE_DISTRUST * (between + np.diag(np.diag(between))),
    }
    reference |= {"kinds": kinds, "regularisation": np.array(REGULARISATION)}
    return reference | {k: own.astype(np.float32) for k, own in arrays.items()}


def _separate(
    values: Floats, labels: Ints, places: Ints, pull: Floats, sites: int
) -> tuple[Floats, Floats]:
    """Fit each value as its cause's mean plus its site's effect, by turns."""
    effects: Floats
    effects, shares = (
        np.zeros((sites, values.shape[1])),
        np.bincount(places, None, sites) / len(places),
    )
    for _ in range(_SITE_ROUNDS):
        means = cause_means(values - effects[places], labels, len(pull), pull)
        effects = cause_means(values - means[labels], places, sites, 10)
        effects -= shares @ effects
    return means, effects


def portable_proba(reference: Arrays, inputs: Inputs, possible: Flags) -> Floats:
    """A linear discriminant on the sources that each death has."""
    kinds, result = reference["kinds"], np.empty(possible.shape)
    told, regularisation = inputs.informative, Regularisation(*reference["regularisation"].tolist())
    cases = told + 2 * inputs.answered
    for case in np.unique(cases):
        rows = np.flatnonzero(cases == case)
        used = _present(kinds, told[rows[:1]], inputs.answered[rows[:1]])[0] & (kinds != WORDS)
        covariance = reference["covariance"][np.ix_(used, used)]
        weights, bias = discriminant(
            reference["means"][:, used], covariance, reference["counts"][PROFILE], regularisation
        )
        for batch in batches(rows, _DEATHS_AT_ONCE):
            logits = features(reference, inputs.take(batch))[:, used] @ weights + bias
            result[batch] = softmax(np.where(possible[batch], logits, -np.inf))
    return result
