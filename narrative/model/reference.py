"""What each cause's training deaths look like, with the effect of their sites taken out.

Cause fractions use it twice: to tell whether a population's deaths are reported like the training
deaths, and as a plain classifier that leans on nothing which differs between sites.

Its arrays are:

    kinds           the kind of each feature
    counts          kinds by causes: the training deaths that had that kind's source
    pooled, spreads causes by features: the mean and the variance over those deaths
    means           the same means without the sites' effects
    covariance      of the features within a cause, with the variation between sites added
    regularisation  the discriminant's constants
    cues, words     with narratives: the table of cue words, and the commonest words' IDs
"""

import numpy as np

from narrative.features.inputs import PROFILE_SIZE, Inputs
from narrative.learners.answers import REGULARISATION, Regularisation, cause_means, discriminant
from narrative.learners.base import Task
from narrative.learners.cues import cue_features, cue_table
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints, Strings

COMMON_WORDS = 200
SITE_DISTRUST = 4.0  # how many times over the variation between sites is added to the noise
LEAST_DEATHS = 3  # a rarer cause gets the overall mean, so that no death can be read from the model
_SITE_ROUNDS = 8
_SITE_PULL = 10  # a site's effect is measured as if it had this many more deaths that show none

KINDS = PROFILE, ANSWERS, CUES, WORDS = range(4)


def features(reference: Arrays, inputs: Inputs) -> Floats:
    """Deaths by features, in the order of `KINDS`."""
    blocks = [inputs.profile, np.nan_to_num(inputs.items), np.nan_to_num(inputs.quantities)]
    if "cues" in reference:
        cues = cue_features(inputs.tokens, reference["cues"])
        counts = inputs.tokens.counts(len(reference["cues"]))
        blocks += [cues, counts[:, reference["words"]].toarray() > 0]
    return np.hstack(blocks, dtype=np.float32)


def sources(inputs: Inputs) -> Flags:
    """Deaths by `KINDS`: whether the death has the source that such features come from."""
    always = np.ones(len(inputs), dtype=bool)
    return np.column_stack([always, inputs.answered, inputs.informative, inputs.informative])


def fit_reference(task: Task, inputs: Inputs, labels: Ints, sites: Strings) -> Arrays:
    causes, reference = len(task.causes), Arrays()
    sizes = [PROFILE_SIZE, inputs.items.shape[1] + inputs.quantities.shape[1], 0, 0]
    if task.words:
        uses = np.bincount(inputs.tokens.ids, minlength=len(task.words))
        commonest = np.argsort(-uses, kind="stable")[:COMMON_WORDS]
        reference = {"cues": cue_table(task), "words": commonest}
        sizes[CUES:] = 2 * causes, len(commonest)
    kinds, values = np.repeat(KINDS, sizes), features(reference, inputs)
    has_source = sources(inputs)
    site_names, places = np.unique(sites, return_inverse=True)

    pooled, spreads, means = np.zeros((3, causes, len(kinds)))
    effects, counts = np.zeros((len(site_names), len(kinds))), np.zeros((len(KINDS), causes))
    for kind in np.unique(kinds):
        columns, rows = kinds == kind, has_source[:, kind]
        if not rows.any():
            continue
        block, block_labels = values[rows][:, columns], labels[rows]
        counts[kind] = np.bincount(block_labels, minlength=causes)
        pull = np.where(counts[kind] < LEAST_DEATHS, 1e9, 1)[:, None]
        pooled[:, columns] = cause_means(block, block_labels, causes, pull / 2)
        squares = (block - pooled[:, columns][block_labels]) ** 2
        spreads[:, columns] = cause_means(squares, block_labels, causes, 3 * pull)
        means[:, columns], effects[:, columns] = _separate(
            block, block_labels, places[rows], pull, len(site_names)
        )

    present = has_source[:, kinds]
    residuals = np.where(present, values - means[labels] - effects[places], 0)
    residuals /= np.sqrt(present.sum(axis=0).clip(1))
    between_sites = effects.T @ effects / max(len(effects) - 1, 1)
    distrust = SITE_DISTRUST * (between_sites + np.diag(np.diag(between_sites)))
    fitted = {
        "counts": counts,
        "pooled": pooled,
        "spreads": spreads,
        "means": means,
        "covariance": residuals.T @ residuals + distrust,
    }
    reference |= {"kinds": kinds, "regularisation": np.array(REGULARISATION)}
    return reference | {name: array.astype(np.float32) for name, array in fitted.items()}


def _separate(
    values: Floats, labels: Ints, places: Ints, pull: Floats, sites: int
) -> tuple[Floats, Floats]:
    """Fit each value as its cause's mean plus its site's effect, by turns."""
    effects: Floats = np.zeros((sites, values.shape[1]))
    shares = np.bincount(places, minlength=sites) / len(places)
    for _ in range(_SITE_ROUNDS):
        means = cause_means(values - effects[places], labels, len(pull), pull)
        effects = cause_means(values - means[labels], places, sites, _SITE_PULL)
        effects -= shares @ effects
    return means, effects


def discriminant_scores(reference: Arrays, values: Floats, has_source: Flags) -> Floats:
    """Deaths by causes: a linear discriminant's log-likelihoods, from the sources that each has."""
    kinds, counts = reference["kinds"], reference["counts"][PROFILE]
    regularisation = Regularisation(*reference["regularisation"].tolist())
    scores = np.zeros((len(values), len(counts)), dtype=np.float32)
    patterns = has_source @ 2 ** np.arange(len(KINDS))
    for pattern in np.unique(patterns):
        rows = np.flatnonzero(patterns == pattern)
        used = has_source[rows[0], kinds] & (kinds != WORDS)
        covariance = reference["covariance"][np.ix_(used, used)]
        weights, bias = discriminant(
            reference["means"][:, used], covariance, counts, regularisation
        )
        scores[rows] = values[np.ix_(rows, used)] @ weights + bias - np.log1p(counts)
    return scores


def cue_scores(reference: Arrays, values: Floats) -> Floats:
    """Deaths by causes: how much each narrative names or suggests each cause."""
    cues = values[:, reference["kinds"] == CUES]
    if not cues.shape[1]:
        return np.zeros((len(values), len(reference["means"])), dtype=np.float32)
    strong, weak = np.hsplit(cues, 2)
    return strong + weak
