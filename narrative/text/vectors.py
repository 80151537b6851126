"""Starting vectors for a vocabulary, and their export."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from narrative.runtime.arrays import Floats
from narrative.runtime.destinations import OutputFile
from narrative.runtime.errors import InputError
from narrative.text.encoder_settings import EncoderSettings
from narrative.text.sequences import Sequences
from narrative.text.settings import VectorSettings
from narrative.text.word2vec import read_vectors, write_vectors


def word_vectors(
    words: Sequence[str],
    tokens: Sequences,
    settings: VectorSettings,
    encoder: EncoderSettings,
    seed: int,
) -> Floats:
    """One vector for each word, from the source that the settings name.

    `encoder` is the pretrained model that the source "transformer" distils.
    """
    if settings.file:
        return standardise(_from_file(words, Path(settings.file), seed))
    if settings.source == "glove":
        from narrative.text.glove import fit_glove

        return standardise(fit_glove(tokens, len(words), settings, seed))
    if settings.source == "transformer":
        return standardise(_distil(words, encoder, settings.dimensions))
    return standardise(np.random.default_rng(seed).normal(size=(len(words), settings.dimensions)))


def _distil(words: Sequence[str], encoder: EncoderSettings, dimensions: int) -> Floats:
    """Each word's own embedding, cut to the principal components. Scoring needs no encoder."""
    from narrative.text.pretrained import pretrained
    from narrative.text.transformer import TextEncoder

    embedded = TextEncoder(pretrained(encoder), max_tokens=16).embed(words)
    left, sizes, _ = np.linalg.svd(embedded - embedded.mean(axis=0), full_matrices=False)
    return (left * sizes)[:, :dimensions]


def standardise(vectors: Floats) -> Floats:
    """Centre, and scale to a mean square of one. The padding vector is zero."""
    centred = vectors - vectors.mean(axis=0)
    centred[0] = 0
    return (centred / (centred.std() or 1)).astype(np.float32)


def _from_file(words: Sequence[str], path: Path, seed: int) -> Floats:
    keys = [_key(word) for word in words]
    try:
        known = read_vectors(path, keys)
    except (ValueError, OSError) as error:
        raise InputError(
            f"Cannot read word vectors from {path}: {error}. Set vectors.file to an uncompressed "
            "GloVe or word2vec text file, or to a word2vec .bin file."
        ) from error
    if not known:
        raise InputError(f"{path} has none of the narratives' words. Is it in another language?")
    found = np.array(list(known.values()))
    vectors = np.random.default_rng(seed).normal(size=(len(words), found.shape[1]))
    vectors *= found.std() / 4
    for row, key in enumerate(keys):
        if key in known:
            vectors[row] = known[key]
    return vectors


def _key(word: str) -> str:
    return word.replace(" ", "_")


def export_vectors(words: Sequence[str], vectors: Floats, path: Path) -> None:
    """Write the word2vec format, without the padding."""
    with OutputFile(path, "word vectors").draft() as draft:
        write_vectors(draft, [_key(word) for word in words[1:]], vectors[1:])
