"""Starting vectors for a vocabulary, and their exchange with gensim."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from narrative.runtime.arrays import Floats
from narrative.runtime.destinations import OutputFile
from narrative.runtime.errors import InputError
from narrative.text.sequences import Sequences
from narrative.text.settings import VectorSettings


def word_vectors(
    words: Sequence[str], tokens: Sequences, settings: VectorSettings, encoder: str, seed: int
) -> Floats:
    """One vector for each word, from the source that the settings name.

    `encoder` names the pretrained model that the source "transformer" distils.
    """
    if settings.file:
        return standardise(_from_file(words, Path(settings.file), seed))
    if settings.source == "glove":
        from narrative.text.glove import fit_glove

        return standardise(fit_glove(tokens, len(words), settings, seed))
    if settings.source == "transformer":
        return standardise(_distil(words, encoder, settings.dimensions))
    return standardise(np.random.default_rng(seed).normal(size=(len(words), settings.dimensions)))


def _distil(words: Sequence[str], encoder: str, dimensions: int) -> Floats:
    """Each word's own embedding, cut to the principal components. Scoring needs no encoder."""
    from narrative.text.transformer import TextEncoder, pretrained

    embedded = TextEncoder(pretrained(encoder), max_tokens=16).embed(words)
    left, sizes, _ = np.linalg.svd(embedded - embedded.mean(axis=0), full_matrices=False)
    return (left * sizes)[:, :dimensions]


def standardise(vectors: Floats) -> Floats:
    """Centre, and scale to a mean square of one. The padding vector is zero."""
    centred = vectors - vectors.mean(axis=0)
    centred[0] = 0
    return (centred / (centred.std() or 1)).astype(np.float32)


def _from_file(words: Sequence[str], path: Path, seed: int) -> Floats:
    from gensim.models import KeyedVectors

    try:
        with path.open("rb") as file:  # word2vec files start with two counts, GloVe's do not
            no_header = len(file.readline(10_000).split()) != 2
        known = KeyedVectors.load_word2vec_format(
            str(path.resolve()), binary=path.suffix == ".bin", no_header=no_header
        )
    except (ValueError, EOFError, OSError) as error:
        raise InputError(
            f"Cannot read word vectors from {path}: {error}. Set vectors.file to an uncompressed "
            "GloVe or word2vec text file, or to a word2vec .bin file."
        ) from error
    keys = [_key(word) for word in words]
    if not any(key in known for key in keys):
        raise InputError(f"{path} has none of the narratives' words. Is it in another language?")
    vectors = np.random.default_rng(seed).normal(size=(len(words), known.vector_size))
    vectors *= known.vectors.std() / 4
    for row, key in enumerate(keys):
        if key in known:
            vectors[row] = known[key]
    return vectors


def _key(word: str) -> str:
    return word.replace(" ", "_")


def export_vectors(words: Sequence[str], vectors: Floats, path: Path) -> None:
    """Write the word2vec format that `KeyedVectors.load_word2vec_format` reads."""
    from gensim.models import KeyedVectors

    keyed = KeyedVectors(vectors.shape[1])
    keyed.add_vectors([_key(word) for word in words[1:]], vectors[1:])
    with OutputFile(path, "word vectors").draft() as draft:
        keyed.save_word2vec_format(str(draft), binary=path.suffix == ".bin")
