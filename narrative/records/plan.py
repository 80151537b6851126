"""What the user asked for, and the decision on what each column of a table is."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from narrative.records import values
from narrative.records.forms.questionnaire import Questionnaire
from narrative.records.names import key
from narrative.records.sources import Source
from narrative.records.table import Table
from narrative.runtime.errors import InputError


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `read`."""

    id: str | None = None
    text: str | None = None
    label: str | None = None
    sex: str | None = None
    age: str | None = None
    site: str | None = None
    form: str | None = None
    module: str | None = None
    join: Source | Sequence[Source] | None = None
    symptoms: str | Sequence[str] | None = None
    ignore: str | Sequence[str] | None = None
    numbers: Sequence[str] = ()
    categories: Sequence[str] = ()
    hce: bool = True
    word_items: bool = False
    for_physician: bool = False
    for_report: bool = False
    interviewer: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    keep: str | Sequence[str] = ()
    language: str | None = None
    glossary: str | Path | None = None

    @property
    def named(self) -> dict[str, str]:
        """The columns that the user named, by role."""
        roles = ("id", "text", "label", "sex", "age", "site")
        return {role: getattr(self, role) for role in roles if getattr(self, role)}


def several(given: Any) -> list[Any]:
    """An option that takes one value or many, as a list."""
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple | set | frozenset) else [given]


def matches(globs: str | Sequence[str] | None, *names: str) -> bool:
    return any(
        glob.casefold() == name.casefold() or fnmatchcase(name.casefold(), part.strip().casefold())
        for glob in several(globs)
        for part in glob.split(",")
        for name in names
    )


@dataclass(frozen=True)
class Column:
    place: int
    parse: Callable[[str], Any] = str.strip


class Age(NamedTuple):
    """What a row says of the age at death."""

    years: float = math.nan
    infant: bool = False  # known only to be under one year
    module: str = ""  # where that much is known, and the age is not
    band_start: float = math.nan  # the youngest age of a band such as 15-49


@dataclass(frozen=True)
class AgeSource:
    """Columns that give an age together, such as a number and its unit."""

    places: tuple[int, ...]
    parse: Callable[..., Age]  # takes one cell of each
    lenient: bool = False  # nonsense is an unknown age, and no error


@dataclass
class Plan:
    """Where each field of `Records` comes from. A column that is not here is never read."""

    table: Table
    names: list[str]  # each heading in the layout's own spelling; "" if the user left it out
    layout: str = "plain"
    # For each role, the columns to try in order: the first that holds a value gives it.
    roles: dict[str, list[Column]] = field(default_factory=dict)
    ages: list[AgeSource] = field(default_factory=list)  # likewise
    answers: dict[str, Column] = field(default_factory=dict)
    quantities: dict[str, Column] = field(default_factory=dict)
    choices: dict[str, Column] = field(default_factory=dict)
    form: dict[str, Column] = field(default_factory=dict)
    for_physician: dict[str, Column] = field(default_factory=dict)
    extra: dict[str, Column] = field(default_factory=dict)
    questionnaire: Questionnaire | None = None
    gives_reasons: bool = False  # the answers' parsers give a `forms.parsers.Answer`
    totals: dict[str, dict[str, Column]] = field(default_factory=dict)  # each duration's columns
    interview: dict[str, list[Column]] = field(default_factory=dict)  # to try in order
    for_report: bool = False  # see `fieldwork.py`
    added: list[int] = field(default_factory=list)  # columns that the official form lacks
    # Questions exported as one column per option: question to option to column.
    split: dict[str, dict[str, int]] = field(default_factory=dict)
    unread: frozenset[str] = frozenset()  # keys of columns that only `symptoms` would admit
    private: set[int] = field(default_factory=set)
    module: str = ""  # of every row, where the layout says so
    blank_is_no: bool = False
    prose: list[str] = field(default_factory=list)  # may be the narrative under another name

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, (name, heading) in enumerate(zip(self.names, self.table.header, strict=True)):
            for spelling in {key(name), key(heading)} if name else ():
                places.setdefault(spelling, []).append(place)
        return places

    def has(self, *names: str) -> bool:
        return any(key(name) in self._places for name in names)

    def find(self, name: str) -> int | None:
        places = self._places.get(key(name), [])
        if len(places) > 1:
            raise InputError(
                f"{self.table.name} has {len(places)} columns called '{name}' (columns "
                f"{', '.join(str(place + 1) for place in places[:5])}). Rename or delete all "
                "but one."
            )
        return places[0] if places else None

    def columns(
        self, names: Iterable[str], parse: Callable[[str], Any] = str.strip
    ) -> list[Column]:
        """Those of the named columns that the table has."""
        return [Column(place, parse) for name in names if (place := self.find(name)) is not None]

    def flags(self, role: str, meanings: dict[str, str]) -> None:
        """Let yes/no columns give a role: each means its value when it says yes."""
        for name, value in meanings.items():
            self.roles.setdefault(role, []).extend(self.columns([name], _when_yes(value)))

    def age_places(self) -> list[int]:
        return [place for source in self.ages for place in source.places]

    def role_places(self) -> set[int]:
        places = {column.place for columns in self.roles.values() for column in columns}
        return places.union(self.age_places())

    def feature_places(self) -> set[int]:
        kinds = (self.answers, self.quantities, self.choices, *self.totals.values())
        places = {column.place for kind in kinds for column in kind.values()}
        return places | {place for options in self.split.values() for place in options.values()}

    def ignored(self) -> list[int]:
        kept = [*self.extra.values(), *self.form.values(), *self.for_physician.values()]
        if self.for_report:
            kept += [column for columns in self.interview.values() for column in columns]
        used = self.role_places() | self.feature_places() | {column.place for column in kept}
        return [place for place, name in enumerate(self.table.header) if name and place not in used]


def _when_yes(value: str) -> Callable[[str], str]:
    return lambda cell: value if values.fold(cell) in values.YES else ""
