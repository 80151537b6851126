"""A linear model on words, word pairs and the character n-grams of words."""

import numpy as np
from scipy import sparse

from narrative.learners.base import Learner
from narrative.learners.inputs import Inputs
from narrative.learners.ridge import fit_ridge, ridge_probabilities
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints
from narrative.text.sequences import Sequences

PAIR_NARRATIVES = 3
PAIR_WEIGHT = 0.8
PROFILE_WEIGHT = 0.7
CHARACTER_WEIGHT = 0.5
PENALTY = 6.0


def _pairs(tokens: Sequences, size: int) -> tuple[Ints, Ints]:
    """Each pair of neighbouring words as one number, and the narrative that it is in."""
    owners = tokens.owners
    same: Flags = owners[1:] == owners[:-1]
    return (tokens.ids[:-1] * size + tokens.ids[1:])[same], owners[1:][same]


def _counts(tokens: Sequences, size: int, pairs: Ints) -> sparse.csr_array:
    keys, owners = _pairs(tokens, size)
    places = np.searchsorted(pairs, keys)
    known = np.append(pairs, -1)[places] == keys
    rows = np.concatenate([tokens.owners, owners[known]])
    columns = np.concatenate([tokens.ids, size + places[known]])
    ones = np.ones(len(rows), dtype=np.float32)
    return sparse.csr_array((ones, (rows, columns)), shape=(len(tokens), size + len(pairs)))


def fit_terms(tokens: Sequences, size: int) -> Arrays:
    """The pairs worth keeping, and the inverse document frequency of each word and pair."""
    pairs, counts = np.unique(_pairs(tokens, size)[0], return_counts=True)
    pairs = pairs[counts >= PAIR_NARRATIVES]
    holders = np.bincount(_counts(tokens, size, pairs).indices, minlength=size + len(pairs))
    rarity = 1 + np.log((1 + len(tokens)) / (1 + holders))
    rarity[size:] *= PAIR_WEIGHT
    return {"pairs": pairs, "rarity": rarity.astype(np.float32)}


def term_weights(tokens: Sequences, terms: Arrays) -> sparse.csr_array:
    """TF-IDF rows of unit length."""
    matrix = _counts(tokens, len(terms["rarity"]) - len(terms["pairs"]), terms["pairs"])
    matrix.data = (1 + np.log(matrix.data)) * terms["rarity"][matrix.indices]
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
    return matrix


class Ngram(Learner):
    """Character n-grams are summed over a narrative's words, so after fitting their weights fold
    into the words' and cost nothing to score."""

    reads_text = True

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        words = self.task.words
        terms = fit_terms(inputs.tokens, len(words))
        weights = term_weights(inputs.tokens, terms)
        # A negated word is spelt backwards, so that it shares nothing with the plain word.
        spelt = [word[::-1] if " " in word else word for word in words]
        grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=2, dtype=np.float32)
        characters = CHARACTER_WEIGHT * sparse.csr_array(grams.fit_transform(spelt))
        blocks = [weights, PROFILE_WEIGHT * inputs.profile, weights[:, : len(words)] @ characters]
        features = sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
        fitted, bias = fit_ridge(features, labels, len(self.task.causes), PENALTY)
        ends = np.cumsum([block.shape[1] for block in blocks[:-1]])
        by_term, by_profile, by_character = np.split(fitted, ends)
        by_term[: len(words)] += characters @ by_character
        self.state = terms | {
            "terms": by_term,
            "profile": PROFILE_WEIGHT * by_profile,
            "bias": bias,
        }

    def predict_proba(self, inputs: Inputs) -> Floats:
        state = self.state
        scores = term_weights(inputs.tokens, state) @ state["terms"]
        return ridge_probabilities(scores + inputs.profile @ state["profile"] + state["bias"])
