"""Find the words and numbers in a run of non-blank characters, with their offsets."""

import unicodedata
from collections.abc import Iterator
from functools import cache

import regex

STOP = "."  # stands for any punctuation that ends a sentence
PAUSE = ":"  # and this for a colon or a bracket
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
_MARKS = (r"(?P<stop>[.;!?\u0964\u3002\uff0c])", r"(?P<pause>[:()])", r"(?P<comma>,)")
# One number may be a decimal, a date, a time of day or a blood pressure, and may be an ordinal.
_NUMBER = (
    r"(?P<number>cd-?4(?!\d)|spo2|\d+(?:[.,:/]\d+)*)"
    r"(?:(?:st|nd|rd|th|[eè]me|er|e|[º°ª]|वें|वे)(?![\p{L}\p{M}]))?"
)
_TITLES = ("dr", "mr", "mrs")  # their full stops end no sentence
_ABBREVIATION = r"(?:(?:[a-z]\.)+[a-z]|c/s)(?!\p{L})"
_INITIALS = rf"(?P<initials>(?<!\p{{L}})(?:{_ABBREVIATION}|(?:{'|'.join(_TITLES)})\.))"
_PUNCTUATION = {"stop": STOP, "pause": PAUSE, "comma": COMMA}
PUNCTUATION_WORDS = tuple(_PUNCTUATION.values())


@cache
def _pattern(numbers: bool) -> regex.Pattern[str]:
    choices = [*_NOISE, *([_NUMBER, _INITIALS] if numbers else []), _WORD, *_MARKS]
    # (?-f) leaves out full case folding, as of ß to ss, which is slow and which nothing here needs.
    return regex.compile("(?-f)" + "|".join(choices), regex.IGNORECASE | regex.V1)


def pieces(chunk: str, clean: bool, numbers: bool = False) -> Iterator[tuple[str, int, int]]:
    """Yield (word, number or punctuation, start, end). Cleaning lowers case and drops all else."""
    if not clean:
        yield chunk, 0, len(chunk)
        return
    # Most chunks are a plain word, perhaps with one mark after it, and need no search.
    if chunk.isascii() and chunk.isalpha():
        yield chunk.lower(), 0, len(chunk)
        return
    word, mark = chunk[:-1].lower(), chunk[-1:]
    if mark in (STOP, COMMA) and chunk.isascii() and word.isalpha() and word not in _TITLES:
        yield word, 0, len(word)
        yield mark, len(word), len(chunk)
        return
    for match in _pattern(numbers).finditer(chunk):
        if match.lastgroup == "word":
            word = unicodedata.normalize("NFKC", match["word"]).lower().replace("\u2019", "'")
            yield word.removesuffix("'s"), match.start(), match.end()
        elif match.lastgroup == "number":
            yield match["number"].lower().replace("-", ""), match.start(), match.end()
        elif match.lastgroup == "initials":  # T.B.
            yield "".join(filter(str.isalpha, match[0].lower())), match.start(), match.end()
        elif match.lastgroup:
            yield _PUNCTUATION[match.lastgroup], match.start(), match.end()
