import numpy as np

from narrative.text.nearby import FEW_WORDS, READ, NearbyVectors

RANDOM = np.random.default_rng(0)
WORDS = {f"w{number}": RANDOM.normal(size=200) * RANDOM.lognormal() for number in range(40)}


def embed(texts):
    """Words of unequal pull, as in a real encoder."""
    sums = np.array([sum((WORDS[word] for word in text.split()), np.ones(200)) for text in texts])
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def shortenings(words):
    kept = np.random.default_rng(1).random((200, len(words))) < 0.7
    return ["", *(" ".join(np.array(words)[row]) for row in kept)]


def test_a_few_readings_give_the_other_vectors():
    read, texts = [], shortenings(list(WORDS))
    nearby = NearbyVectors(" ".join(WORDS), lambda given: read.extend(given) or embed(given))
    estimated, real = nearby(texts), embed(texts)
    assert sum(" " in text for text in read) == READ
    assert np.array_equal(estimated[0], real[0])
    assert np.var(estimated[1:] - real[1:], axis=0).sum() < 0.25 * np.var(real[1:], axis=0).sum()


def test_a_short_text_s_shortenings_are_all_read():
    words = list(WORDS)[:FEW_WORDS]
    texts = shortenings(words)
    assert np.array_equal(NearbyVectors(" ".join(words), embed)(texts), embed(texts))
