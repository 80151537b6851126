"""The conditions of the knowledge, such as "fever and (rash or 'measles') and without cough".

A condition is clauses joined by `and`, and a clause is terms joined by `or`. A term is one of:

    cough           the finding is reported
    no cough        it is denied
    without cough   it is denied or unknown
    'cough'         the narrative has this word, as the model reads it; `without` can precede it
    under 12        age in years; also `over 12` (12 or more), `female` and `male`
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from narrative.features.inputs import Inputs
from narrative.runtime.arrays import Flags, Ints

_OF_PERSON = ("under", "over", "sex")


class Term(NamedTuple):
    kind: str  # "finding", "word", "under", "over" or "sex"
    subject: str
    qualifier: str = ""  # "no" or "without"


@cache
def parse(condition: str) -> list[list[Term]]:
    """The clauses of a condition."""
    clauses = [clause.strip("()") for clause in _split(condition, " and ")]
    return [[_term(text) for text in _split(clause, " or ")] for clause in clauses]


def _split(text: str, separator: str) -> list[str]:
    """Split outside quotes: 'cough for 3 weeks or more' is one word."""
    parts: list[str] = []
    for piece in text.split(separator):
        if parts and parts[-1].count("'") % 2:
            parts[-1] += separator + piece
        else:
            parts.append(piece)
    return parts


def _term(text: str) -> Term:
    first, _, rest = text.partition(" ")
    if first in ("no", "without"):
        return _term(rest)._replace(qualifier=first)
    if first in ("under", "over"):
        return Term(first, rest)
    if text.startswith("'"):
        return Term("word", text.strip("'"))
    return Term("sex" if text in ("female", "male") else "finding", text)


class Conditions:
    """Many conditions, tested on many deaths at once.

    `findings` and `words` name the columns and token IDs of the inputs. A finding that is not
    among them is unknown, and such a word is never there.
    """

    def __init__(
        self, conditions: Sequence[str], findings: Sequence[str], words: Sequence[str]
    ) -> None:
        self.parsed = [parse(condition) for condition in conditions]
        clauses = [clause for condition in self.parsed for clause in condition]
        self.terms = sorted({term for clause in clauses for term in clause})
        row_of = {term: row for row, term in enumerate(self.terms)}
        self._term_rows = np.array([row_of[term] for clause in clauses for term in clause])
        self._clause_starts = _starts(clauses)
        self._condition_starts = _starts(self.parsed)
        self._findings = self._locate("finding", findings)
        self._word_rows, ids = self._locate("word", words)
        # Each word that a term names gets a slot, and all other words share the last.
        named, self._word_slots = np.unique(ids, return_inverse=True)
        self._slot_of_word = np.full(len(words), len(named))
        self._slot_of_word[named], self._slots = np.arange(len(named)), len(named) + 1
        self._of_person = [
            (row, term) for row, term in enumerate(self.terms) if term.kind in _OF_PERSON
        ]
        self._denials = np.array([term.qualifier == "no" for term in self.terms])
        self._absences = np.array([term.qualifier == "without" for term in self.terms])

    def _locate(self, kind: str, names: Sequence[str]) -> tuple[Ints, Ints]:
        """The rows of the terms of one kind, and the place of each one's subject in `names`."""
        place_of = {name: place for place, name in enumerate(names)}
        pairs = [
            (row, place_of[term.subject])
            for row, term in enumerate(self.terms)
            if term.kind == kind and term.subject in place_of
        ]
        rows, places = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        return rows, places

    def terms_met(self, inputs: Inputs) -> Flags:
        """Terms by deaths."""
        met = np.zeros((len(self.terms), len(inputs)), dtype=bool)
        rows, columns = self._findings
        denials = self._denials[rows]
        met[rows[denials]] = (inputs.findings == 0).T[columns[denials]]
        met[rows[~denials]] = (inputs.findings == 1).T[columns[~denials]]
        present = np.zeros((self._slots, len(inputs)), dtype=bool)
        present[self._slot_of_word[inputs.tokens.ids], inputs.tokens.owners] = True
        met[self._word_rows] = present[self._word_slots]
        for row, term in self._of_person:
            if term.kind == "under":
                met[row] = inputs.ages < float(term.subject)
            elif term.kind == "over":
                met[row] = inputs.ages >= float(term.subject)
            else:
                met[row] = inputs.female if term.subject == "female" else inputs.male
        return met ^ self._absences[:, None]

    def met(self, inputs: Inputs) -> Flags:
        """Deaths by conditions."""
        # Each death is one bit, so that 64 are tested at once.
        in_bytes = np.packbits(self.terms_met(inputs), axis=1)
        terms = np.zeros((len(in_bytes), len(inputs) // 64 + 1), dtype=np.uint64)
        terms.view(np.uint8)[:, : in_bytes.shape[1]] = in_bytes
        clauses = np.bitwise_or.reduceat(terms[self._term_rows], self._clause_starts)
        conditions = np.bitwise_and.reduceat(clauses, self._condition_starts).view(np.uint8)
        return np.unpackbits(conditions, axis=1, count=len(inputs)).view(bool).T


def _starts(groups: Sequence[Sequence[object]]) -> Ints:
    return np.cumsum([0, *map(len, groups[:-1])])
