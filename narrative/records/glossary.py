"""A site's glossary: local terms, or another language's, each with its English."""

import csv
from pathlib import Path

from narrative.records.files import files_of
from narrative.records.names import key
from narrative.records.text_files import detect_encoding, open_text
from narrative.runtime.errors import InputError

MOST_BYTES = 5_000_000
MOST_WORDS = 8  # in a term, and in its English
_SEPARATORS = "=\t;,"
_HEADINGS = {"english", "meaning", "translation", "gloss", "en"}
_LAYOUT = "Give each line a term and its English, as in 'homa,fever' or 'homa = fever'."

Terms = tuple[tuple[str, str], ...]


def read_glossary(path: str | Path) -> Terms:
    """Two columns of CSV, with or without a header, or lines of `term = English`."""
    file, *others = files_of(Path(path), [])
    if others or file.suffix in (".xlsx", ".xls", ".ods"):
        raise InputError(f"The glossary must be one text file. Save {Path(path).name} as CSV.")
    if file.size > MOST_BYTES:
        raise InputError(f"{file.name} is over {MOST_BYTES // 10**6} MB, the limit for a glossary.")
    with open_text(file, detect_encoding(file)) as text:
        lines = [(number, line.strip("\r\n ")) for number, line in enumerate(text, 1)]
    lines = [(number, line) for number, line in lines if line.strip(_SEPARATORS) and line[0] != "#"]
    terms = [term for number, line in lines for term in _terms(line, f"{file.name}, line {number}")]
    if terms and key(terms[0][1]) in _HEADINGS:
        del terms[0]
    if not terms:
        raise InputError(f"{file.name} holds no terms. {_LAYOUT}")
    return tuple(terms)


def _terms(line: str, where: str) -> list[tuple[str, str]]:
    """One line's terms. Commas part several that have the same English."""
    separator = next((mark for mark in _SEPARATORS if mark in line), None)
    cells = next(csv.reader([line], delimiter=separator)) if separator else []
    if len(cells) < 2 or not cells[0].strip():
        raise InputError(f"{where} is not a term with its English. {_LAYOUT}")
    terms, english = [term.strip() for term in cells[0].split(",")], cells[1].strip()
    if any(len(words.split()) > MOST_WORDS for words in (*terms, english)):
        raise InputError(f"{where} has a phrase of over {MOST_WORDS} words, which is the limit.")
    return [(term, english) for term in terms if term]
