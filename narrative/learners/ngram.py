"""A linear model on words, word pairs and the character n-grams of words."""

import numpy as np
import pandas as pd
from scipy import sparse

from narrative.features.inputs import PROFILE_SIZE, Inputs
from narrative.learners.answers import answer_features, cause_means, fit_stand_ins
from narrative.learners.base import Classifier, Task
from narrative.learners.cues import cue_features, cue_table
from narrative.learners.ridge import fit_ridge
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints, half_precision, softmax
from narrative.text.sequences import Bag, Sequences

PAIR_WEIGHT = 0.8
PROFILE_WEIGHT = 0.7
CUE_WEIGHT = 0.4
WRITTEN_WEIGHT = 3.0
CHARACTER_WEIGHT = 0.5
ANSWER_WEIGHT = 2.0
PENALTY = 6.0
FEW_WORDS = 200  # a smaller vocabulary may have no n-gram that two words share


def _pairs(tokens: Sequences, size: int) -> tuple[Ints, Ints]:
    """Each pair of neighbouring words as one number, and the narrative that it is in."""
    owners = tokens.owners
    same: Flags = owners[1:] == owners[:-1]
    return (tokens.ids[:-1] * size + tokens.ids[1:])[same], owners[1:][same]


def _terms_in(tokens: Sequences, size: int, pairs: Ints) -> Bag:
    """The words and the known pairs, which are numbered on from the `size` words."""
    keys, owners = _pairs(tokens, size)
    places = pd.Index(pairs).get_indexer(keys)
    known = np.flatnonzero(places >= 0)
    rows = np.concatenate([tokens.owners, owners[known]])
    return Bag.of(rows, np.concatenate([tokens.ids, size + places[known]]), len(tokens))


def _common_pairs(inputs: Inputs, size: int, least: int) -> Ints:
    """The pairs of at least `least` distinct narratives. A rarer one could be a person's name."""
    keys, owners = _pairs(inputs.tokens, size)
    wordings = np.array([" ".join(text.casefold().split()) for text in inputs.narratives], object)
    holders = np.unique(np.column_stack([keys, pd.factorize(wordings)[0][owners]]), axis=0)
    pairs, counts = np.unique(holders[:, 0], return_counts=True)
    return pairs[counts >= least]


def fit_terms(inputs: Inputs, task: Task) -> Arrays:
    """The pairs worth keeping, and the inverse document frequency of each word and pair."""
    tokens, size = inputs.tokens, len(task.words)
    pairs = _common_pairs(inputs, size, task.settings.text.min_narratives)
    holders = np.bincount(_terms_in(tokens, size, pairs).distinct.ids, minlength=size + len(pairs))
    rarity = 1 + np.log((1 + len(tokens)) / (1 + holders))
    rarity[size:] *= PAIR_WEIGHT
    return {"pairs": pairs, "rarity": rarity.astype(np.float32)}


def term_weights(tokens: Sequences, terms: Arrays) -> sparse.csr_array:
    """TF-IDF rows of unit length."""
    rarity, pairs = terms["rarity"], terms["pairs"]
    bag = _terms_in(tokens, len(rarity) - len(pairs), pairs)
    return bag.unit_rows((1 + np.log(bag.repeats)) * rarity[bag.distinct.ids], len(rarity))


class Ngram(Classifier):
    """Character n-grams are summed over a narrative's words, so after fitting their weights fold
    into the words' and cost nothing to score."""

    title = "Words and phrases"
    reads_text = True
    learns_from_corpus = True

    def _others(self, inputs: Inputs) -> Floats:
        """The features beside the text: the cues, then those that are not from the narrative."""
        men_by_age = inputs.profile[:, :1] * inputs.profile[:, 2:]
        cues = cue_features(inputs.tokens, self.state["cues"])
        return np.hstack([cues, inputs.profile, men_by_age])

    def _fit_others(self, inputs: Inputs, labels: Ints) -> Floats:
        """Fit what `_others` needs, and give the scale of each of its columns while fitting."""
        self.state["cues"] = cue_table(self.task)
        sizes = 2 * len(self.task.causes), PROFILE_SIZE, PROFILE_SIZE - 2
        return np.repeat([CUE_WEIGHT, PROFILE_WEIGHT, PROFILE_WEIGHT / 2], sizes).astype(np.float32)

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        words = self.task.words
        self.state = fit_terms(inputs, self.task)
        scales = self._fit_others(inputs, labels)
        terms, characters = term_weights(inputs.tokens, self.state), _character_grams(words)
        others, spelling = self._others(inputs) * scales, terms[:, : len(words)] @ characters
        # The model-written deaths' ages, sexes and mix of causes mean nothing. So they get columns
        # of their own for these, which scoring does not use.
        written = np.arange(len(inputs)) >= len(inputs) - self.task.written
        bias_and_profile = np.column_stack([np.full(len(inputs), WRITTEN_WEIGHT), inputs.profile])
        of_written = (written[:, None] * bias_and_profile).astype(np.float32)
        others[written, 2 * len(self.task.causes) :] = 0
        blocks = [terms, others, spelling, of_written]
        features = sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
        fitted, bias = fit_ridge(features, labels, len(self.task.causes), PENALTY)
        ends = np.cumsum([block.shape[1] for block in blocks[:-1]])
        by_term, by_other, by_character, _ = np.split(fitted, ends)
        by_term[: len(words)] += characters @ by_character
        self.state |= {
            "terms": half_precision(by_term),
            "others": by_other * scales[:, None],
            "bias": bias,
        }

    def predict_proba(self, inputs: Inputs) -> Floats:
        state = self.state
        scores = term_weights(inputs.tokens, state) @ state["terms"]
        return softmax(scores + self._others(inputs) @ state["others"] + state["bias"])


class JointNgram(Ngram):
    """The same, with the cues and the answers in the one linear model."""

    title = "Words and answers, added up"
    reads_answers = True
    learns_from_corpus = False

    def _others(self, inputs: Inputs) -> Floats:
        cues = cue_features(inputs.tokens, self.state["cues"])
        return np.hstack([cues, answer_features(inputs, self.state["stand_ins"])])

    def _fit_others(self, inputs: Inputs, labels: Ints) -> Floats:
        """An answer is scaled up, and so penalised less, where the causes differ in it."""
        self.state |= {"cues": cue_table(self.task), "stand_ins": fit_stand_ins(inputs)}
        answers, causes = answer_features(inputs, self.state["stand_ins"]), len(self.task.causes)
        between = cause_means(answers, labels, causes, pull=5).std(axis=0)
        scales = between / (answers.std(axis=0) + 0.05) ** 1.5
        scales *= ANSWER_WEIGHT / (np.sqrt((answers * scales).var(axis=0).sum()) or 1)
        return np.concatenate([np.ones(2 * causes), scales], dtype=np.float32)


def _character_grams(words: tuple[str, ...]) -> sparse.csr_array:
    """Words by their character n-grams, as TF-IDF."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    # A negated word is spelt backwards, so that it shares nothing with the plain word.
    spelt = [word[::-1] if " " in word else word for word in words]
    least = 2 if len(words) > FEW_WORDS else 1
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=least, dtype=np.float32)
    return CHARACTER_WEIGHT * sparse.csr_array(grams.fit_transform(spelt))
