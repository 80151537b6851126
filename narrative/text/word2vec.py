"""Word vectors in the files of word2vec and GloVe, which gensim also reads and writes.

A word2vec file begins with the numbers of words and of dimensions; GloVe's has no such line. Then
each word is followed by a space and its numbers: as text, or in a `.bin` file as 32-bit floats.
"""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from narrative.runtime.arrays import Floats

_FLOAT = np.dtype("<f4")


def read_vectors(path: Path, wanted: Collection[str]) -> dict[str, Floats]:
    """The vectors of the wanted words. Raises ValueError for a file of another format."""
    spellings = {word.encode(): word for word in wanted}
    found: dict[str, Floats] = {}
    with path.open("rb") as file:
        first = file.readline(1_000_000).split()
        if len(first) == 2:
            count, dimensions = map(int, first)
        else:
            count, dimensions = 0, len(np.array(first[1:], _FLOAT))
            file.seek(0)
        if dimensions < 1:
            raise ValueError("it does not begin with a vector")
        binary = path.suffix == ".bin"
        entries = _binary_entries(file, count, dimensions) if binary else _text_entries(file)
        for spelling, numbers in entries:
            if spelling in spellings and spellings[spelling] not in found:
                if binary:
                    found[spellings[spelling]] = np.frombuffer(numbers, _FLOAT)
                elif len(numbers.split()) <= dimensions:  # more would be a phrase's further words
                    found[spellings[spelling]] = np.array(numbers.split(), _FLOAT)
    if any(len(vector) != dimensions for vector in found.values()):
        raise ValueError("its vectors differ in length")
    return found


def _text_entries(file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    for line in file:
        word, _, numbers = line.partition(b" ")
        yield word, numbers


def _binary_entries(file: BinaryIO, count: int, dimensions: int) -> Iterator[tuple[bytes, bytes]]:
    for _ in range(count):
        word = bytearray()
        while (letter := file.read(1)) != b" ":
            if not letter:
                raise ValueError("it ends early")
            word += letter
        yield bytes(word).lstrip(b"\n"), file.read(dimensions * _FLOAT.itemsize)


def write_vectors(path: Path, words: Sequence[str], vectors: Floats) -> None:
    with path.open("wb") as file:
        file.write(b"%d %d\n" % vectors.shape)
        for word, vector in zip(words, vectors.astype(_FLOAT), strict=True):
            if path.suffix == ".bin":
                numbers = vector.tobytes()
            else:
                numbers = " ".join(map(str, vector)).encode()
            file.write(word.encode() + b" " + numbers + b"\n")
