"""Bytes to text, for delimited files and JSON Lines."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from narrative.records import limits
from narrative.records.files import File
from narrative.runtime.errors import InputError, option

_SAMPLE_BYTES = 4_000_000


def detect_encoding(file: File) -> str:
    from charset_normalizer import from_bytes

    with file.open() as stream:
        sample = stream.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES and (end := sample.rfind(b"\n")) > 0:
        sample = sample[: end + end % 2]  # an even cut at a line end splits no character
    # The first encoding that decodes is wanted. Left to judge how natural the text looks, the
    # library takes tables of codes for noise, and then garbles valid UTF-8.
    match = from_bytes(
        sample,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=10,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(
            f"{file.name} is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding with "
            f"{option('encoding')}. If it is not a text table, give it its right suffix (.xlsx, "
            ".parquet, .dta, .zip)."
        )
    return match.encoding


class Text:
    """An open text file, read by whole lines. Their ends are kept as written."""

    def __init__(self, stream: IO[str], name: str) -> None:
        self._stream, self._name = stream, name
        self._at_start = True

    def __iter__(self) -> Iterator[str]:
        while line := self._stream.readline(limits.ROW_CHARACTERS):
            yield self._checked(line, len(line))

    def read(self, characters: int = 0) -> str:
        """That many characters, and on to the end of the line."""
        start = self._stream.read(min(characters, limits.ROW_CHARACTERS))
        rest = self._stream.readline(limits.ROW_CHARACTERS)
        begun = len(start) - 1 - max(start.rfind("\n"), start.rfind("\r"))
        return self._checked(start + rest, begun + len(rest))

    def _checked(self, text: str, last_line_length: int) -> str:
        if last_line_length >= limits.ROW_CHARACTERS:
            raise InputError(
                f"{self._name} has a line of {limits.ROW_CHARACTERS:,} characters or more, which "
                "is the limit. Check that the file is a table with one death on each row."
            )
        if self._at_start:
            self._at_start = False
            return text.removeprefix("\ufeff")
        return text


@contextmanager
def open_text(file: File, encoding: str) -> Iterator[Text]:
    with file.open() as stream:
        try:
            decoded = io.TextIOWrapper(stream, encoding, newline="")
        except LookupError:
            raise InputError(
                f"'{encoding}' is not an encoding. Give {option('encoding')} one such as cp1252."
            ) from None
        try:
            with decoded:
                yield Text(decoded, file.name)
        except UnicodeError:
            raise InputError(
                f"{file.name} is not {encoding} text throughout. Name its encoding, such as "
                f"cp1252, with {option('encoding')}, or save it again as UTF-8."
            ) from None


def estimate_lines(file: File, encoding: str) -> int:
    """From the file's first megabyte or so, for showing progress."""
    with open_text(file, encoding) as text:
        sample = text.read(1_000_000)
        lines = sum(bool(line.strip()) for line in sample.splitlines())
        if not text.read():
            return lines
    return round(lines * file.size / len(sample.encode(encoding)))
