"""The simple classifiers that scoring is timed beside, each run as a process of its own.

    python -m pipelines.benchmarks.peers FITTED ARCHIVE OUT

Each reads the archive and writes the three likeliest causes of every death, as `predict` does.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def embed(texts: Sequence[str]) -> np.ndarray:
    """As sentence-transformers does it: sorted batches of 32, 256 tokens, mean, unit length."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, network = AutoTokenizer.from_pretrained(MINILM), AutoModel.from_pretrained(MINILM)
    order = np.argsort([len(text) for text in texts])
    vectors = np.empty((len(texts), network.config.hidden_size), "float32")
    with torch.inference_mode():
        for rows in np.split(order, range(32, len(order), 32)):
            batch = [texts[row] for row in rows]
            tokens = tokenizer(
                batch, padding=True, truncation=True, max_length=256, return_tensors="pt"
            )
            sums = (network(**tokens).last_hidden_state * tokens.attention_mask[..., None]).sum(1)
            vectors[rows] = torch.nn.functional.normalize(sums).numpy()
    return vectors


def fit(peer: str, texts: Sequence[str], causes: Sequence[str], fitted: Path) -> None:
    """Save a peer, which is read back in the same run only."""
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2) if peer == "tfidf" else None
    features = words.fit_transform(texts) if words else embed(texts)
    joblib.dump((words, LogisticRegression(max_iter=200).fit(features, causes)), fitted)


def score(fitted: str, archive: str, out: str) -> None:
    words, head = joblib.load(fitted)
    table = pd.read_csv(archive, dtype=str, keep_default_na=False)
    texts = table["narrative"].tolist()
    chances = head.predict_proba(words.transform(texts) if words else embed(texts))
    result = table[["id"]]
    for rank, column in enumerate(np.argsort(-chances)[:, :3].T, 1):
        result[f"cause_{rank}"] = head.classes_[column]
        result[f"prob_{rank}"] = chances[np.arange(len(table)), column].round(4)
    result.to_csv(out, index=False)


if __name__ == "__main__":
    score(*sys.argv[1:])
