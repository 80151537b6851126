"""GloVe (Pennington, Socher and Manning 2014), fitted on the training narratives."""

import warnings

import numpy as np
import torch
from scipy import sparse

from narrative.runtime.arrays import Floats
from narrative.runtime.progress import progress
from narrative.text.sequences import Sequences
from narrative.text.settings import VectorSettings

FULL_WEIGHT_COUNT = 10  # the authors' value for a small corpus
WEIGHT_POWER = 0.75


def cooccurrences(tokens: Sequences, size: int, window: int) -> sparse.csr_array:
    """Symmetric counts within each narrative, where a pair d words apart counts 1/d."""
    owners, counts = tokens.owners, sparse.csr_array((size, size), dtype=np.float32)
    for distance in range(1, window + 1):
        same = owners[distance:] == owners[:-distance]
        pairs = tokens.ids[:-distance][same], tokens.ids[distance:][same]
        weights = np.full(same.sum(), 1 / distance, dtype=np.float32)
        counts += sparse.csr_array((weights, pairs), shape=(size, size))
    return counts + counts.T


def fit_glove(tokens: Sequences, size: int, settings: VectorSettings, seed: int) -> Floats:
    """Minimise the weighted error of w_i . c_j + b_i + b_j against log counts, by full batches."""
    counts = cooccurrences(tokens, size, settings.window)
    counts.sort_indices()
    values = torch.from_numpy(counts.data)
    weights, targets = (values / FULL_WEIGHT_COUNT).clamp(max=1) ** WEIGHT_POWER, values.log()
    generator = torch.Generator().manual_seed(seed)
    # Two more columns carry the biases: each side has its own bias, and a one for the other's.
    words, contexts = 0.05 * torch.randn(2, size, settings.dimensions + 2, generator=generator)
    optimiser = torch.optim.Adam([words, contexts], lr=0.05)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # sparse is "in beta"
        indices = torch.from_numpy(counts.indptr), torch.from_numpy(counts.indices)
        pattern = torch.sparse_csr_tensor(*indices, values, size=(size, size))
    for _ in progress(range(settings.epochs), "GloVe"):
        words[:, -1] = contexts[:, -2] = 1
        fitted = torch.sparse.sampled_addmm(pattern, words, contexts.T, beta=0).values()
        counts.data = (weights * (fitted - targets)).numpy()
        words.grad = torch.from_numpy(counts @ contexts.numpy()) + settings.shrinkage * words
        contexts.grad = torch.from_numpy(counts.T @ words.numpy()) + settings.shrinkage * contexts
        optimiser.step()
    return (words + contexts)[:, :-2].numpy()
