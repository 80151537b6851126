import numpy as np
import pytest

from narrative.runtime.errors import InputError
from narrative.text.glove import cooccurrences
from narrative.text.sequences import Sequences
from narrative.text.settings import VectorSettings
from narrative.text.vectors import word_vectors
from narrative.text.word2vec import read_vectors

WORDS = ("<padding>", "fever", "cough", "no fever", "rare")
NO_TOKENS = Sequences.of([])


def gensim_vectors():
    return pytest.importorskip("gensim.models", reason="gensim needs Python < 3.14").KeyedVectors


def test_cooccurrence_falls_with_distance_and_stays_within_a_narrative():
    counts = cooccurrences(Sequences.of([[1, 2, 3], [4, 1]]), 5, window=2).toarray()
    assert (counts[1, 2], counts[3, 1], counts[1, 4], counts[3, 4]) == (1, 0.5, 1, 0)


def test_glove_puts_words_of_one_topic_together():
    random = np.random.default_rng(0)
    tokens = Sequences.of([1 + 6 * (n % 3) + random.integers(6, size=8) for n in range(300)])
    vectors = word_vectors(range(19), tokens, VectorSettings(), "", 0)[1:]
    assert vectors.shape == (18, 128)
    distances = np.linalg.norm(vectors[:, None] - vectors, axis=2) + np.diag([np.inf] * 18)
    assert (distances.argmin(axis=1) // 6 == np.arange(18) // 6).all()


@pytest.mark.parametrize("header", ["", "3 3\n"])
def test_pretrained_vectors_load_with_or_without_a_header(tmp_path, header):
    file = tmp_path / "vectors.txt"
    file.write_text(f"{header}cough 0 2 0\nfever 1 0 0\nother 0 0 1\n")
    vectors = word_vectors(WORDS, NO_TOKENS, VectorSettings(file=str(file)), "", 0)
    gap = vectors[1] - vectors[2]
    assert gap / gap[0] == pytest.approx([1, -2, 0], abs=1e-5)


def test_a_file_that_is_no_vectors_is_refused(tmp_path):
    (file := tmp_path / "notes.txt").write_text("these are not numbers\n")
    with pytest.raises(InputError, match="Cannot read word vectors"):
        word_vectors(WORDS, NO_TOKENS, VectorSettings(file=str(file)), "", 0)


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin"])
def test_gensim_reads_the_export(cli, model, model_folder, tmp_path, name):
    assert cli("vectors", "--model", model_folder, "--out", tmp_path / name)[0] == 0
    keyed = gensim_vectors().load_word2vec_format(tmp_path / name, binary=name.endswith(".bin"))
    assert keyed["fever"] == pytest.approx(model.vectors[model.vocabulary.words.index("fever")])


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin"])
def test_what_gensim_writes_is_read(tmp_path, name):
    keyed, file = gensim_vectors()(4), tmp_path / name
    keyed.add_vectors(["toux", "fièvre", "other"], np.random.default_rng(0).normal(size=(3, 4)))
    keyed.save_word2vec_format(str(file), binary=name.endswith(".bin"))
    found = read_vectors(file, ["fièvre", "other", "absent"])
    assert {word: list(vector) for word, vector in found.items()} == {
        word: list(keyed[word]) for word in ("fièvre", "other")
    }
    file.write_bytes(file.read_bytes()[:-15])
    with pytest.raises(ValueError, match=r"differ in length|multiple of"):
        read_vectors(file, ["other"])
