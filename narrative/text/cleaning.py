"""Find the words and numbers in a run of non-blank characters, with their offsets."""

import unicodedata
from collections.abc import Iterator

import regex

STOP = "."  # stands for any punctuation that ends a sentence
PAUSE = ":"  # and this for a colon or a bracket
COMMA = ","
MARKS = (STOP, PAUSE, COMMA)

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"  # each of these characters counts as a word
_LETTERS = rf"[[\p{{L}}\p{{M}}]--{_UNSPACED}]+"
_NOISE = (
    r"_x[0-9a-f]{4}_",  # a control character, as Excel writes it
    r"\[(?:hospita|place|year|patient|doctor|date|person|phone|name)[\w+]{0,4}\]",  # a placeholder
    r"</?(?:b|i|u|p|br|em|strong|div|span)/?>",
    r"\bn/a\b",
)
_WORD = rf"(?P<word>{_UNSPACED}|{_LETTERS}(?:['\u2019\u200c\u200d]{_LETTERS})*)"
_MARKS = (r"(?P<stop>[.;!?\u0964\u3002\uff0c])", r"(?P<pause>[:()])", r"(?P<comma>,)")
# One number may be a decimal, a date, a time of day or a blood pressure, and may be an ordinal.
_NUMBER = (
    r"(?P<number>cd-?4(?!\d)|spo2|\d+(?:[.,:/]\d+)*)"
    r"(?:(?:st|nd|rd|th|[eè]me|er|e|[º°ª]|वें|वे)(?![\p{L}\p{M}]))?"
)
_INITIALS = r"(?P<initials>(?<!\p{L})(?:(?:[a-z]\.)+[a-z]|c/s)(?!\p{L})|(?<!\p{L})(?:dr|mr|mrs)\.)"
_LONGEST_TITLE = len("mrs")  # whose full stop ends no sentence
_FLAGS = regex.IGNORECASE | regex.V1
_PIECES = regex.compile("|".join([*_NOISE, _WORD, *_MARKS]), _FLAGS)
_PIECES_WITH_NUMBERS = regex.compile(
    "|".join([*_NOISE, _NUMBER, _INITIALS, _WORD, *_MARKS]), _FLAGS
)
_PUNCTUATION = {"stop": STOP, "pause": PAUSE, "comma": COMMA}


def pieces(chunk: str, clean: bool, numbers: bool = False) -> Iterator[tuple[str, int, int]]:
    """Yield (word, number or punctuation, start, end). Cleaning lowers case and drops all else."""
    if not clean:
        yield chunk, 0, len(chunk)
        return
    # Most chunks are a plain word, perhaps with one mark after it, and need no search.
    if chunk.isascii() and chunk.isalpha():
        yield chunk.lower(), 0, len(chunk)
        return
    end = len(chunk) - 1
    if end > _LONGEST_TITLE and chunk[end] in ".," and chunk.isascii() and chunk[:end].isalpha():
        yield chunk[:end].lower(), 0, end
        yield chunk[end], end, end + 1
        return
    for match in (_PIECES_WITH_NUMBERS if numbers else _PIECES).finditer(chunk):
        if match.lastgroup == "word":
            word = unicodedata.normalize("NFKC", match["word"]).lower().replace("\u2019", "'")
            yield word.removesuffix("'s"), match.start(), match.end()
        elif match.lastgroup == "number":
            yield match["number"].lower().replace("-", ""), match.start(), match.end()
        elif match.lastgroup == "initials":  # T.B.
            yield "".join(filter(str.isalpha, match[0].lower())), match.start(), match.end()
        elif match.lastgroup:
            yield _PUNCTUATION[match.lastgroup], match.start(), match.end()
