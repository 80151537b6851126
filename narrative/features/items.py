"""Answers of every kind to yes/no items, by rules fitted on training rows."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cache
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from narrative.records.forms.by_contents import retyped
from narrative.records.forms.questionnaire import PHMRC_ODK
from narrative.records.names import key
from narrative.records.records import Records
from narrative.runtime.arrays import Floats, Strings
from narrative.runtime.errors import InputError, listing, option

log = logging.getLogger(__name__)

MOST_MISSING = 0.25  # the share of a model's questions that a table may lack
FEWEST_DEATHS = 5  # behind a threshold or a level, so that no rare text enters a model
_DAY = 1 / 365.25
_AGE_BANDS: dict[str, tuple[float, float]] = {
    "under 1 day": (0, _DAY),
    "1-6 days": (_DAY, 6.99 * _DAY),
    "7-27 days": (6.99 * _DAY, 27.99 * _DAY),
    "1-11 months": (27.99 * _DAY, 1),
    "1-4 years": (1, 5),
    "5-11 years": (5, 12),
    "12-19 years": (12, 20),
    "20-34 years": (20, 35),
    "35-49 years": (35, 50),
    "50-64 years": (50, 65),
    "65 years or more": (65, 200),
}
_SEX_ITEMS = {"g1_05", "g1_05_s1", "male", "female", "i019a", "i019b", "sex_m", "sex_f"}
_AGE_ITEMS = {"g1_07a", "elder", "i022a"}
_KIND_NAMES = {"answers": "yes/no answers", "quantities": "numbers", "choices": "categories"}


@dataclass(frozen=True)
class ItemRules:
    """Items come in this order: yes/no answers, thresholds, levels, sex, age bands."""

    answers: list[str]
    cutoffs: dict[str, list[float]] = field(default_factory=dict)  # an item is "at least this"
    levels: dict[str, list[str]] = field(default_factory=dict)
    scales: dict[str, list[float]] = field(default_factory=dict)  # values at even steps of 0..1
    sexes: list[str] = field(default_factory=list)
    age_bands: dict[str, tuple[float, float]] = field(default_factory=dict)  # from, and below
    questions: dict[str, str] = field(default_factory=dict)

    @classmethod
    def fit(cls, records: Records) -> "ItemRules":
        """Rules for one module's training rows. What does not vary among them gives no item."""
        records = records.take(records.answered())
        yes = records.answers.to_numpy(np.float32) == 1
        varies = yes.any(axis=0) & ~yes.all(axis=0)
        answers = [
            str(name)
            for name, column in zip(records.answers.columns[varies], yes.T[varies], strict=True)
            if not _restates_cause(name, column, records.causes)
        ]
        numbers = {
            str(name): column.to_numpy(float)
            for name, column in records.quantities.items()
            if name not in answers and column.nunique() > 1
        }
        codes = pd.factorize(records.causes)[0]
        cutoffs = {name: _cutoffs(column, codes) for name, column in numbers.items()}
        levels = {str(name): _levels(column) for name, column in records.choices.items()}
        if not (answers or any(cutoffs.values()) or any(levels.values())):
            return cls([])
        asked = set(map(key, answers))
        sexes = {"female", "male"} <= set(records.sexes) and not asked & _SEX_ITEMS
        bands = _in_bands(records.ages, _AGE_BANDS) == 1
        used = (bands.sum(axis=0) >= FEWEST_DEATHS) & ~bands.all(axis=0)
        # PHMRC's one age item says little, so bands join it where a joined file gives the ages.
        used &= not asked & (_AGE_ITEMS - {"g1_07a"})
        sources = {*answers, *numbers, *(name for name in levels if levels[name])}
        return cls(
            answers,
            {name: found for name, found in cutoffs.items() if found},
            {name: found for name, found in levels.items() if found},
            {name: _scale(column) for name, column in numbers.items()},
            ["female", "male"] if sexes else [],
            {band: _AGE_BANDS[band] for band in compress(_AGE_BANDS, used)},
            {name: words for name, words in records.questions.items() if name in sources},
        )

    @classmethod
    def of_names(
        cls, names: Iterable[str], questions: Mapping[str, str] | None = None
    ) -> "ItemRules":
        """Rules that pass fixed yes/no columns through."""
        return cls([str(name) for name in names], questions=dict(questions or {}))

    def _described(self) -> list[tuple[str, str]]:
        return [
            *((name, name) for name in self.answers),
            *((name, f"{name}>={cut:g}") for name, cuts in self.cutoffs.items() for cut in cuts),
            *((name, f"{name}={level}") for name, found in self.levels.items() for level in found),
            *(("sex", f"sex={sex}") for sex in self.sexes),
            *(("age", f"age={band}") for band in self.age_bands),
        ]

    @property
    def names(self) -> list[str]:
        return [name for _, name in self._described()]

    @property
    def sources(self) -> list[str]:
        """The column behind each item; "sex" and "age" stand for those fields of `Records`."""
        return [source for source, _ in self._described()]

    @property
    def columns(self) -> list[str]:
        """The answer columns that the rules read."""
        return [*self.answers, *self.scales, *self.levels]

    def wording(self, source: str) -> str:
        return self.questions.get(source) or {"sex": "Sex", "age": "Age"}.get(source, source)

    def _read(self, records: Records, kind: str, names: Iterable[str]) -> Any:
        """The named columns of one kind, missing where the table lacks them."""
        wanted = list(map(key, names))
        if records.layout == PHMRC_ODK and kind != "choices":
            records = retyped(records, kind, set(wanted))
        table = getattr(records, kind)
        places = {key(name): place for place, name in enumerate(table.columns)}
        absent = {name for name in wanted if name not in places}
        if absent:
            _refuse_other_kinds(records, kind, absent)
        dtype, missing = (object, "") if kind == "choices" else (np.float32, np.nan)
        cells = np.full((len(records), len(wanted)), missing, dtype)
        found = [number for number, name in enumerate(wanted) if name in places]
        cells[:, found] = table.to_numpy(dtype)[:, [places[wanted[number]] for number in found]]
        return cells

    def items(self, records: Records) -> Floats:
        """1 yes, 0 no, NaN missing. A death with no answers has no sex or age items either."""
        answers = self._read(records, "answers", self.answers)
        if not (self.scales or self.levels or self.sexes or self.age_bands):
            return answers
        numbers = self._read(records, "quantities", self.cutoffs)
        choices = self._read(records, "choices", self.levels)
        parts = [answers]
        for column, cuts in zip(numbers.T, self.cutoffs.values(), strict=True):
            reached = column[:, None] >= np.array(cuts, dtype=np.float32)
            parts.append(np.where(np.isnan(column)[:, None], np.nan, reached))
        for column, levels in zip(choices.T, self.levels.values(), strict=True):
            parts.append(_has_levels(column, levels))
        unanswered = np.isnan(np.hstack(parts)).all(axis=1)
        items = np.hstack([*parts, self.sex_and_age(records)], dtype=np.float32)
        items[unanswered] = np.nan
        return items

    def sex_and_age(self, records: Records) -> Floats:
        """The last of the items."""
        sexes = _has_levels(records.sexes, self.sexes)
        return np.hstack([sexes, _in_bands(records.ages, self.age_bands)])

    def quantities(self, records: Records) -> Floats:
        """Each number as its rank among the training values, from 0 to 1, or NaN."""
        numbers = self._read(records, "quantities", self.scales)
        for column, knots in zip(numbers.T, self.scales.values(), strict=True):
            column[:] = np.interp(column, knots, np.linspace(0, 1, len(knots)))
        return numbers

    def check(self, records: Records, required: bool = True) -> None:
        """Refuse a table whose answers belong to another questionnaire.

        A model that can do with narratives alone passes `required=False`: answers that have
        nothing in common with its own are then left unused.
        """
        if not self.columns:
            return
        present = {key(name) for kind in _KIND_NAMES for name in getattr(records, kind).columns}
        lacking = [name for name in self.columns if key(name) not in present]
        unread = [name for name in lacking if key(name) in records.unread]
        if unread := [name for name in unread if name not in self.answers]:
            raise InputError(
                f"The model uses the numbers or categories in {listing(unread, 6)}, which the "
                "table has but which were not read. Give "
                f"{option('symptoms')} as it was when the model was trained."
            )
        if not records.answered().any():
            return
        if len(lacking) == len(self.columns) and not required:
            warn_once("The model knows none of the table's answer columns, and uses none.")
        elif len(lacking) > MOST_MISSING * len(self.columns):
            raise InputError(
                f"The table lacks {len(lacking)} of the {len(self.columns)} items that the model "
                f"uses ({listing(lacking, 6)}). Give it the questionnaire that the model was "
                "trained on, read with the same options, or train a model on this one."
            )
        elif lacking:
            warn_once(
                f"The table lacks {len(lacking)} of the model's {len(self.columns)} items, which "
                f"count as missing: {listing(lacking, 6)}."
            )

    def to_json(self) -> dict[str, Any]:
        """Ordered fields are lists of pairs, so that a writer may sort the keys."""
        data = asdict(self)
        return data | {name: [list(pair) for pair in data[name].items()] for name in _ORDERED}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "ItemRules":
        fields: dict[str, Any] = {**data, **{name: dict(data[name]) for name in _ORDERED}}
        return cls(**fields)


_ORDERED = ("cutoffs", "levels", "scales", "age_bands")


@cache
def warn_once(message: str) -> None:
    log.warning(message)


def _refuse_other_kinds(records: Records, kind: str, absent: set[str]) -> None:
    """The same name can hold days in one file and "a long time: yes or no" in another."""
    for other in _KIND_NAMES:
        table = getattr(records, other)
        same = (
            table[[name for name in table.columns if key(name) in absent]]
            if len(table.columns)
            else table
        )
        if len(same.columns) and (filled := (same.notna() & (same != "")).any()).any():
            raise InputError(
                f"The model was trained with {_KIND_NAMES[kind]} in "
                f"{listing(same.columns[filled], 6)}, but this table has {_KIND_NAMES[other]} "
                "there. Give it a table coded like its training data, or train a model on this "
                "coding."
            )


def _restates_cause(name: str, yes: Any, causes: Strings) -> bool:
    """Whether a column such as "is_stroke" is the label in disguise."""
    cause = causes[np.argmax(yes)]
    named = cause and f"_{key(name)}".endswith(f"_{key(cause)}")
    prefix = key(name).removesuffix(key(cause))
    if named and prefix in ("", "is_", "died_of_") and np.array_equal(yes, causes == cause):
        warn_once(f"The column '{name}' restates the cause {cause}, so it is not used.")
        return True
    return False


def _cutoffs(column: Floats, causes: Any) -> list[float]:
    """The median of the values above the least, and Tariff's cut-off for a long duration.

    That cut-off is the median of the causes' means plus twice their median absolute deviation.
    """
    known = ~np.isnan(column)
    column, causes = column[known], causes[known]
    counts = np.bincount(causes)
    means = np.bincount(causes, column)[counts > 0] / counts[counts > 0]
    middle = np.median(means)
    long = middle + 2 * np.median(np.abs(means - middle))
    above = np.sort(column[column > column.min()])
    places = {int(np.searchsorted(above, cut)) for cut in (np.median(above), long)}
    cuts = sorted({float(above[place]) for place in places if place < len(above)})
    return [cut for cut in cuts if (column >= cut).sum() >= FEWEST_DEATHS]


def _scale(column: Floats) -> list[float]:
    """Durations are mostly zero, so the steps are spent on the other values."""
    least = np.nanmin(column)
    steps = np.quantile(column[column > least], np.linspace(0, 1, 11))
    return [float(least), *np.unique(steps).tolist()]


def _levels(column: pd.Series) -> list[str]:
    counts: Counter[str] = Counter()
    for text, count in Counter(column.tolist()).items():
        counts.update(dict.fromkeys(filter(None, text.split("|")), count))
    fewest = max(FEWEST_DEATHS, len(column) // 500)
    return sorted(level for level, count in counts.items() if fewest <= count < len(column))


def _has_levels(column: Strings, levels: list[str]) -> Floats:
    codes, texts = pd.factorize(column)
    rows = [[level in text.split("|") if text else np.nan for level in levels] for text in texts]
    return np.array(rows, dtype=np.float32).reshape(len(texts), len(levels))[codes]


def _in_bands(ages: Floats, bands: Mapping[str, tuple[float, float]]) -> Floats:
    low, high = np.array(list(bands.values())).reshape(-1, 2).T
    ages = ages[:, None]
    return np.where(np.isnan(ages), np.nan, (low <= ages) & (ages < high))
