"""Find the words in a run of non-blank characters, with their offsets."""

import unicodedata
from collections.abc import Iterator

import regex

STOP = "."  # stands for any punctuation that ends a clause

_PIECES = regex.compile(
    r"""
    _x[0-9a-f]{4}_                                           # a control character, as Excel writes it
    | \[(?:hospita|place|year|patient|doctor|date|person|phone|name)[\w+]{0,4}\]  # de-identification
    | </?(?:b|i|u|p|br|em|strong|div|span)/?>
    | (?<![\p{L}\p{N}])n/a(?!\p{L})
    | (?P<word>[\p{Han}\p{Hiragana}\p{Katakana}]
        | [[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}]]+ (?:['\u2019\u200c\u200d][\p{L}\p{M}]+)*)
    | (?P<stop>[.,;:!?()\u0964\u3002\uff0c])
    """,
    regex.VERBOSE | regex.IGNORECASE | regex.V1,
)


def pieces(chunk: str, clean: bool) -> Iterator[tuple[str, int, int]]:
    """Yield (word or STOP, start, end). Cleaning lowers case and drops all that is not a word."""
    if not clean:
        yield chunk, 0, len(chunk)
        return
    for match in _PIECES.finditer(chunk):
        if match["word"]:
            word = unicodedata.normalize("NFKC", match["word"]).lower().replace("\u2019", "'")
            yield word.removesuffix("'s"), *match.span()
        elif match["stop"]:
            yield STOP, *match.span()
