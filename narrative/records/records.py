"""The one type that holds deaths, whatever file they came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from narrative.runtime.arrays import Flags, Floats, Ints, Strings, strings

MODULES = ("adult", "child", "neonate")
NEONATE_BELOW_YEARS = 28 / 365.25
ADULT_FROM_YEARS = 12

# Why a question that was asked has no answer, in `Records.unknown`.
DONT_KNOW, REFUSED, UNREADABLE = 1, 2, 3  # unreadable: a choice that the official form lacks
# The tables whose cells are all of one type, with what each holds where there is nothing.
TABLES: dict[str, Any] = {
    "answers": np.float32("nan"),
    "quantities": np.float32("nan"),
    "choices": "",
    "unknown": np.int8(0),
    "form": "",
    "for_physician": "",
    "extra": "",
}
NO_INTERVIEW = {"area": "", "place": "", "interviewer": ""}

_TEXTS = ("ids", "narratives", "causes", "modules", "sites", "sexes", "statuses", "notes")
_ARRAYS = (*_TEXTS, "layouts", "ages", "infants", "band_starts")
_TABLES = (*TABLES, "interview")


@dataclass(frozen=True, eq=False, repr=False)
class Records:
    """Deaths in file order, one per row of every array and table. Unknown text is ""."""

    ids: Strings
    narratives: Strings
    causes: Strings
    modules: Strings  # one of MODULES
    sites: Strings
    sexes: Strings  # "male" or "female"
    ages: Floats  # years; NaN when unknown
    infants: Flags  # known only to be under one year, as with age 0 in completed years; age is NaN
    band_starts: Floats  # where only a band such as 15-49 is known, its youngest age; else NaN
    statuses: Strings  # "" when usable, else why the death cannot be coded, such as "no_consent"
    notes: Strings  # a sentence for the output's note column
    layouts: Strings  # where deaths come from several files, each one's layout; "" for `layout`
    answers: pd.DataFrame  # float32: 1 yes, 0 no, NaN missing
    quantities: pd.DataFrame  # float32 durations and counts, NaN missing
    choices: pd.DataFrame  # answers picked from a list, in lower case; several are joined by "|"
    # int8, under the same names: DONT_KNOW, REFUSED or UNREADABLE; 0 if answered or skipped
    unknown: pd.DataFrame
    # The rest are never features.
    form: pd.DataFrame  # durations as they were given ("3 months"), and background such as season
    for_physician: pd.DataFrame  # text that states the cause, if `read` was asked for it
    # date_of_death, area, interviewer, started, ended, asked and dont_know, for ODK forms.
    # Read for a report, any layout has them, with `row` (from 1) and `place` (an area as typed).
    interview: pd.DataFrame
    extra: pd.DataFrame  # text columns that the caller asked to keep
    layout: str = "plain"
    questions: Mapping[str, str] = field(default_factory=dict)  # column to its wording
    language: str = ""  # of the narratives, if the user named it
    glossary: tuple[tuple[str, str], ...] = ()  # the user's own words, each with its English
    unread: frozenset[str] = frozenset()  # keys of columns that only `symptoms` would admit

    @classmethod
    def of(cls, size: int, **given: Any) -> "Records":
        """Records from clean values, with every field that is not given left unknown."""
        empty = pd.DataFrame(index=range(size))
        values: dict[str, Any] = {
            **{name: strings(size) for name in _TEXTS},
            **{name: empty.copy(deep=False) for name in _TABLES if name not in given},
            "ids": None if "ids" in given else np.arange(1, size + 1).astype(str),
            "layouts": strings(size),
            "ages": np.full(size, np.nan),
            "band_starts": np.full(size, np.nan),
            "infants": np.zeros(size, dtype=bool),
            **given,
        }
        values |= {name: np.asarray(values[name], dtype=object) for name in _TEXTS}
        values["ages"] = np.asarray(values["ages"], dtype=float)
        values["infants"] = np.asarray(values["infants"], dtype=bool)
        return cls(**values)

    @classmethod
    def concat(cls, parts: Sequence["Records"]) -> "Records":
        """The parts one after another. A column that a part lacks is missing in its rows."""
        if len(parts) == 1:
            return parts[0]
        values: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS
        }
        if any(part.layout != parts[0].layout for part in parts):
            values["layouts"] = np.concatenate([part.known_layouts() for part in parts])
        for name, missing in TABLES.items():
            values[name] = _one_under_another([getattr(part, name) for part in parts], missing)
        interviews = pd.concat([part.interview for part in parts], ignore_index=True)
        values["interview"] = interviews.fillna(NO_INTERVIEW)
        questions = {name: words for part in parts for name, words in part.questions.items()}
        unread = frozenset().union(*(part.unread for part in parts))
        return replace(parts[0], **values, questions=questions, unread=unread)

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Records: {len(self)} deaths, {self.layout} layout>"

    def take(self, rows: Ints | Flags | slice | list[int]) -> "Records":
        arrays = {name: getattr(self, name)[rows] for name in _ARRAYS}
        tables = {name: getattr(self, name).iloc[rows].reset_index(drop=True) for name in _TABLES}
        return replace(self, **arrays, **tables)

    def without_narratives(self) -> "Records":
        return replace(self, narratives=strings(len(self)))

    def without_answers(self) -> "Records":
        none = pd.DataFrame(index=range(len(self)))
        tables: dict[str, Any] = dict.fromkeys(
            ("answers", "quantities", "choices", "unknown", "form"), none
        )
        return replace(self, unread=frozenset(), **tables)

    def answered(self) -> Flags:
        """Which deaths have an answer to at least one closed question."""
        return (
            ~np.isnan(self.answers.to_numpy(np.float32)).all(axis=1)
            | ~np.isnan(self.quantities.to_numpy(np.float32)).all(axis=1)
            | (self.choices.to_numpy(object) != "").any(axis=1)
        )

    def known_modules(self) -> Strings:
        """Each death's module as stated, else by its age, else "".

        One of the `infants` whose module is "" is a newborn or a child, and never an adult.
        """
        return modules_of(self.modules, self.ages)

    def known_layouts(self) -> Strings:
        """The layout of each death's answers, on which the meaning of its columns depends."""
        return np.where(self.layouts != "", self.layouts, np.array(self.layout, dtype=object))

    def digest(self) -> str:
        """A hash of the contents, which names the data without revealing it."""
        digest = sha256(self.ages.tobytes() + self.infants.tobytes())
        if self.language or self.glossary:
            digest.update(repr((self.language, self.glossary)).encode(errors="replace"))
        for name in _TEXTS:
            digest.update(_joined(getattr(self, name)))
        for name in ("answers", "quantities", "choices", "form", "extra"):
            table = getattr(self, name)
            digest.update(_joined(table.columns.to_numpy(object)))
            if isinstance(TABLES[name], str):
                digest.update(_joined(table.to_numpy(object).T))
            else:
                cells = table.to_numpy(np.float32).T
                digest.update(np.where(np.isnan(cells), TABLES[name], cells).tobytes())  # one NaN
        return digest.hexdigest()


def _joined(texts: Strings) -> bytes:
    return "\0".join(map(str, texts.ravel().tolist())).encode(errors="replace")


def _one_under_another(tables: list[pd.DataFrame], missing: Any) -> pd.DataFrame:
    dtype = object if isinstance(missing, str) else missing.dtype
    columns = pd.Index(list(dict.fromkeys(name for table in tables for name in table.columns)))
    cells = np.full((len(columns), sum(map(len, tables))), missing, dtype)
    start = 0
    for table in tables:
        rows = slice(start, start + len(table))
        cells[columns.get_indexer(table.columns), rows] = table.to_numpy(dtype).T
        start = rows.stop
    return pd.DataFrame(cells.T, columns=columns, dtype=dtype, copy=False)


def modules_of(stated: Strings, ages: Floats) -> Strings:
    by_age = np.select(
        [ages < NEONATE_BELOW_YEARS, ages < ADULT_FROM_YEARS, ages >= 0],
        ["neonate", "child", "adult"],
        "",
    )
    return np.where(stated != "", stated, by_age).astype(object)
