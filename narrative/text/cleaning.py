"""Find the words in a run of non-blank characters, with their offsets."""

import unicodedata
from collections.abc import Iterator

import regex

STOP = "."  # stands for any punctuation that ends a clause
COMMA = ","

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"  # each of these characters counts as a word
_LETTERS = rf"[[\p{{L}}\p{{M}}]--{_UNSPACED}]+"
_NOISE = (
    r"_x[0-9a-f]{4}_",  # a control character, as Excel writes it
    r"\[(?:hospita|place|year|patient|doctor|date|person|phone|name)[\w+]{0,4}\]",  # a placeholder
    r"</?(?:b|i|u|p|br|em|strong|div|span)/?>",
    r"\bn/a\b",
)
_WORD = rf"(?P<word>{_UNSPACED}|{_LETTERS}(?:['\u2019\u200c\u200d]{_LETTERS})*)"
_PIECES = regex.compile(
    "|".join([*_NOISE, _WORD, r"(?P<stop>[.,;:!?()\u0964\u3002\uff0c])"]),
    regex.IGNORECASE | regex.V1,
)


def pieces(chunk: str, clean: bool) -> Iterator[tuple[str, int, int]]:
    """Yield (word, STOP or COMMA, start, end). Cleaning lowers case and drops all else."""
    if not clean:
        yield chunk, 0, len(chunk)
        return
    for match in _PIECES.finditer(chunk):
        if match["word"]:
            word = unicodedata.normalize("NFKC", match["word"]).lower().replace("\u2019", "'")
            yield word.removesuffix("'s"), match.start(), match.end()
        elif match["stop"]:
            yield COMMA if match["stop"] == COMMA else STOP, match.start(), match.end()
