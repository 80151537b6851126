"""What a narrative says for each WHO cause, learnt from the model-written corpus.

The reader is a multinomial logistic regression on a narrative's distinct words, weighted by inverse
document frequency and scaled to unit length. Its arrays are `rarity` (by word), `weights` (words by
causes) and `bias` (by cause).
"""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from narrative.causes.cause import Cause
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints, softmax
from narrative.text.sequences import Sequences

INVERSE_PENALTY = 30.0
_SURE = math.log(999_999)  # as log odds: no probability comes within a millionth of 0 or 1


def log_odds_gain(reader: Arrays, tokens: Sequences, possible: Flags) -> Floats:
    """Deaths by causes: how far the narrative raises each cause's log odds above an even chance."""
    if not len(tokens.ids):
        return np.zeros(possible.shape)
    features = _features(tokens, reader["rarity"])
    logits = features @ reader["weights"] + reader["bias"]
    found = softmax(np.where(possible, logits, -np.inf))
    even = 1 / possible.sum(axis=1, keepdims=True)
    has_words = tokens.count(reader["rarity"][tokens.ids] != 0) > 0
    return np.maximum(_log_odds(found) - _log_odds(even), 0) * has_words[:, None]


def telling_words(reader: Arrays, ids: Ints, column: int, most: int = 4) -> Ints:
    """The IDs among one narrative's that speak most for a cause."""
    ids = np.unique(ids)
    pull = reader["weights"][ids, column] * reader["rarity"][ids]
    strongest = np.argsort(-pull, kind="stable")[:most]
    return ids[strongest[pull[strongest] > pull.max(initial=0) / 4]]


@np.errstate(divide="ignore")
def _log_odds(probabilities: Floats) -> Floats:
    return np.log(probabilities / (1 - probabilities), dtype=np.float32).clip(-_SURE, _SURE)


def _features(tokens: Sequences, rarity: Floats) -> Any:
    return tokens.bag.unit_rows(rarity[tokens.bag.distinct.ids], len(rarity))


def fit_reader(
    tokens: Sequences, labels: Ints, causes: Sequence[Cause], words: Sequence[str]
) -> Arrays:
    """Fit on narratives whose `labels` are places in `causes`, and on the causes' cue words."""
    from sklearn.linear_model import LogisticRegression

    id_of = {word: number for number, word in enumerate(words)}
    texts, all_labels = np.split(tokens.ids, tokens.starts[1:-1]), list(labels)
    for label, cause in enumerate(causes):
        for cues in [*([cue] for cue in cause.strong_cues), cause.weak_cues]:
            if ids := [id_of[cue] for cue in cues if cue in id_of]:
                texts.append(np.array(ids))
                all_labels.append(label)
    examples = Sequences.of([ids.tolist() for ids in texts])
    holders = examples.counts(len(words)).sign().sum(axis=0)
    rarity = np.where(holders > 0, np.log(len(examples) / (1 + holders)), 0).astype(np.float32)
    regression = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced", max_iter=300)
    regression.fit(_features(examples, rarity), all_labels)
    return {
        "rarity": rarity,
        "weights": np.ascontiguousarray(regression.coef_.T, dtype=np.float16),
        "bias": regression.intercept_.astype(np.float32),
    }


def write_reader(path: Path, reader: Arrays, codes: Sequence[str], words: Sequence[str]) -> None:
    """Keep the words that it learnt, by name, so that it suits any model's vocabulary."""
    learnt = np.flatnonzero(reader["rarity"])
    names = json.dumps(
        {"codes": list(codes), "words": [words[number] for number in learnt.tolist()]}
    )
    arrays = reader | {name: reader[name][learnt] for name in ("rarity", "weights")}
    save_file(arrays | {"names": np.frombuffer(names.encode(), dtype=np.uint8)}, path)


def read_reader(path: Path, codes: Sequence[str], words: Sequence[str]) -> Arrays:
    """The stored reader, for these WHO causes and this vocabulary."""
    stored = load_file(path)
    names = json.loads(stored["names"].tobytes())
    row_of = {word: row for row, word in enumerate(names["words"])}
    rows = np.array([row_of.get(word, -1) for word in words], dtype=np.int64)
    columns = [names["codes"].index(code) for code in codes]
    learnt, weights = rows >= 0, stored["weights"][:, columns].astype(np.float32)
    return {
        "rarity": stored["rarity"][rows] * learnt,
        "weights": np.ascontiguousarray(weights[rows] * learnt[:, None]),
        "bias": stored["bias"][columns],
    }
