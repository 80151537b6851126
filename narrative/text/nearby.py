"""An encoder's vectors for hundreds of shortenings of one text, from reading a few of them.

Taking a word out moves a text's vector mostly along that word's own vector. So for a text with
word shares z, we suppose

    vector(z) = mean + sum over words w of (z[w] - mean z[w]) * pull[w] * alone[w] + rest(z)

`alone[w]` is the vector of the word by itself. Each text that is really read gives one equation for
each of the encoder's dimensions, so a few texts settle every word's `pull`. What that leaves of
their vectors, `rest`, is carried to the others by kernel ridge regression.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from narrative.runtime.arrays import Floats

READ = 16  # shortenings that the encoder reads
FEW_WORDS = 12  # in a text of no more different words, it reads them all
_PULL_PENALTY = 0.02  # draws each pull towards their common value
_REST_PENALTY = 0.2  # as a share of the kernel's mean diagonal
_LEAST_SHARE = 0.2  # of the rest, for a word without pull; the mean word has one more

Embed = Callable[[Sequence[str]], Floats]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


class NearbyVectors:
    """Call it with shortenings of `text`. The first large batch chooses those that are read."""

    def __init__(self, text: str, embed: Embed) -> None:
        self._text, self._embed = text, embed
        self._words = list(dict.fromkeys(_words(text)))
        self._estimate: Callable[[Floats], Floats] | None = None

    def __call__(self, texts: Sequence[str]) -> Floats:
        if self._estimate is None:
            if len(self._words) <= FEW_WORDS or len(texts) <= 2 * READ:
                return self._embed(texts)
            self._estimate = self._fit(texts)
        vectors = self._estimate(self._shares(texts))
        # With everything taken out, a text is too far from the others to estimate.
        shortest = min(range(len(texts)), key=lambda row: len(texts[row]))
        vectors[shortest] = self._embed([texts[shortest]])[0]
        return vectors

    def _shares(self, texts: Sequence[str]) -> Floats:
        """Root counts, scaled to one length, as a word counts for more among few."""
        counted = [Counter(_words(text)) for text in texts]
        roots = np.sqrt([[counts[word] for word in self._words] for counts in counted])
        lengths = np.linalg.norm(roots, axis=1, keepdims=True).clip(1)
        return roots / lengths * np.sqrt(len(_words(self._text)))

    def _fit(self, texts: Sequence[str]) -> Callable[[Floats], Floats]:
        by_length = sorted(texts, key=len)[1:]
        steps = (np.arange(READ - 1) + 0.5) / (READ - 1)
        read = [self._text, *(by_length[int(step * len(by_length))] for step in steps)]
        vectors, alone, shares = self._embed(read), self._embed(self._words), self._shares(read)
        alone = alone - alone.mean(axis=0)
        mean_vector, mean_shares = vectors.mean(axis=0), shares.mean(axis=0)
        moves, changes = vectors - mean_vector, shares - mean_shares

        gram = (changes.T @ changes) * (alone @ alone.T)
        agreement = ((changes.T @ moves) * alone).sum(axis=1)
        common = agreement.sum() / (gram.sum() + _PULL_PENALTY)
        penalised = gram + _PULL_PENALTY * np.eye(len(gram))
        pulls = common + np.linalg.solve(penalised, agreement - common * gram.sum(axis=1))
        slopes = pulls[:, None] * alone

        weighted = changes * (np.abs(pulls) / max(np.abs(pulls).mean(), 1e-9) + _LEAST_SHARE)
        kernel = changes @ weighted.T
        ridge = max(_REST_PENALTY * kernel.diagonal().mean(), 1e-9) * np.eye(len(kernel))
        slopes += weighted.T @ np.linalg.solve(kernel + ridge, moves - changes @ slopes)
        return lambda given: mean_vector + (given - mean_shares) @ slopes
