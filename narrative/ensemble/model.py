"""A model: one sub-model for each module, and the routing between them."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from narrative.ensemble.part import Part
from narrative.ensemble.priors import Prior, resolve_prior
from narrative.learners.base import CODED, UNDETERMINED, Scores
from narrative.learners.settings import Settings
from narrative.records.causes import icd10_of
from narrative.records.reader import read
from narrative.records.records import Records
from narrative.runtime.arrays import Arrays, Floats, Ints, Strings, strings
from narrative.runtime.errors import InputError
from narrative.text.vocabulary import Vocabulary

log = logging.getLogger(__name__)

ALL = "all"  # the module of a sub-model that takes deaths of any age
DECIMALS = 6


class History(NamedTuple):
    """What training saw of one module. It is never stored with the model."""

    curves: dict[str, dict[str, list[float]]]
    labels: Ints
    out_of_fold: dict[str, Floats]


@dataclass(eq=False, repr=False)
class Model:
    method: str
    settings: Settings
    parts: dict[str, Part]
    vectors: Floats | None = None  # the word vectors that the networks started from
    facts: dict[str, Any] = field(default_factory=dict)  # for the card
    history: dict[str, History] = field(default_factory=dict)
    prepare: Callable[[Records], Records] | None = None  # fits a layout to an expert probbase

    def __repr__(self) -> str:
        return f"<Model: {self.method}, {len(self.causes)} causes ({', '.join(self.parts)})>"

    @cached_property
    def causes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(cause for part in self.parts.values() for cause in part.causes))

    @property
    def vocabulary(self) -> Vocabulary | None:
        own = (part.encoder.vocabulary for part in self.parts.values())
        return next(filter(None, own), None)

    @property
    def on_population(self) -> bool:
        return any(part.on_population for part in self.parts.values())

    @property
    def individual(self) -> bool:
        return all(own.individual for part in self.parts.values() for own in part.learners.values())

    @cached_property
    def fingerprint(self) -> str:
        from narrative.ensemble.folder import fingerprint

        return fingerprint(self)

    def save(self, folder: str | Path) -> None:
        from narrative.ensemble.folder import save

        save(self, Path(folder))

    def describe(self) -> dict[str, Any]:
        modules = {
            module: {
                "learners": list(part.learners),
                "deaths": dict(zip(part.causes, part.counts.tolist(), strict=True)),
            }
            for module, part in self.parts.items()
        }
        return {"method": self.method, "causes": list(self.causes), "modules": modules} | self.facts

    def route(self, records: Records) -> tuple[Strings, Strings]:
        """The sub-model of each death, and a note where that is not the death's own."""
        notes = strings(len(records))
        if ALL in self.parts:
            return strings(len(records), ALL), notes
        modules = records.known_modules()
        fallback = "adult" if "adult" in self.parts else next(iter(self.parts))
        for module in set(modules).difference(self.parts):
            reason = f"The model has no {module} causes" if module else "No module or age is given"
            notes[modules == module] = f"{reason}, so the {fallback} causes were used."
        modules[notes != ""] = fallback
        return modules, notes

    def by_part(self, records: Records) -> Iterator[tuple[Part, Ints, Records]]:
        """Each sub-model that has deaths to score, with their rows and their records."""
        records = self.prepare(records) if self.prepare else records
        modules, _ = self.route(records)
        for module, part in self.parts.items():
            if len(rows := np.flatnonzero(modules == module)):
                yield part, rows, records if len(rows) == len(records) else records.take(rows)

    def columns_of(self, part: Part) -> Ints:
        """Where a sub-model's causes stand among the model's."""
        return np.array([self.causes.index(cause) for cause in part.causes])

    def score(self, records: Records, prior: Prior = "training") -> Scores:
        if not self.individual:
            raise InputError(
                f"The {self.method} method estimates cause fractions only, not the cause of each "
                "death. Use `narrative csmf` with this model, or train another method."
            )
        prior, size = resolve_prior(prior, self.causes), len(records)
        if prior != "training" and not all(part.follows_prior for part in self.parts.values()):
            if prior != "uniform":
                raise InputError(f"The {self.method} method has its own prior. Leave out --prior.")
            _own_prior_is_kept(self.method)
        result, details = Scores.coded(np.zeros((size, len(self.causes)))), Arrays()
        barred = records.statuses != ""
        for part, rows, own in self.by_part(records):
            if part.on_population:  # a death that may not be used must not sway the others
                rows, own = rows[~barred[rows]], own.take(~barred[rows])
            scores = part.score(part.encode(own), prior)
            result.probabilities[np.ix_(rows, self.columns_of(part))] = scores.probabilities
            result.statuses[rows], result.notes[rows] = scores.statuses, scores.notes
            for name, column in scores.details.items():
                details.setdefault(name, strings(size))[rows] = column
        result.statuses[barred], result.notes[barred] = records.statuses[barred], ""
        notes = result.notes
        for more in (records.notes, np.where(barred, "", self.route(records)[1])):
            given = np.flatnonzero(more != "")
            notes[given] = [f"{notes[row]} {more[row]}".strip() for row in given]
        return Scores(result.probabilities, result.statuses, notes, details)

    def predict_proba(self, deaths: Records | Sequence[str], prior: Prior = "training") -> Floats:
        """Deaths by `causes`. Bare narratives, having no age, go to the adult sub-model."""
        return self.score(as_records(deaths), prior).probabilities

    def predict(
        self,
        deaths: Records | Sequence[str],
        prior: Prior = "training",
        probabilities: bool = False,
    ) -> pd.DataFrame:
        """One row for each death, in order: its cause, status and three likeliest causes."""
        records = as_records(deaths)
        scores = self.score(records, prior)
        names = np.array([*self.causes, ""], dtype=object)
        first, *ranks = leading(scores.probabilities, 3)
        coded = scores.statuses == CODED
        table: dict[str, Any] = {
            "id": records.ids,
            "cause": np.where(coded, names[first[0]], UNDETERMINED),
            "status": scores.statuses,
        }
        for rank, (columns, values) in enumerate([first, *ranks], 1):
            table[f"cause_{rank}"], table[f"prob_{rank}"] = names[columns], values.round(DECIMALS)
        table |= {"icd10": np.where(coded, self._codes[first[0]], ""), "note": scores.notes}
        for name, column in scores.details.items():
            table[name] = [
                round(own, DECIMALS) if isinstance(own, float) else own for own in column
            ]
        if probabilities:
            rounded = scores.probabilities.round(DECIMALS + 3).T
            table |= {f"p_{cause}": own for cause, own in zip(self.causes, rounded, strict=True)}
        return pd.DataFrame(table)

    @cached_property
    def _codes(self) -> Strings:
        return np.array([*map(icd10_of, self.causes), ""], dtype=object)


@cache
def _own_prior_is_kept(method: str) -> None:
    log.warning("The %s method keeps its own prior, so --prior uniform changes nothing.", method)


def leading(probabilities: Floats, count: int) -> list[tuple[Ints, Floats]]:
    """The column and probability at each rank; column -1 once the possible causes run out."""
    left, rows, ranks = probabilities.copy(), np.arange(len(probabilities)), []
    for _ in range(count):
        columns = left.argmax(axis=1)
        values = left[rows, columns]
        left[rows, columns] = 0
        ranks.append((np.where(values > 0, columns, -1), values))
    return ranks


def as_records(deaths: Records | Sequence[str] | pd.DataFrame) -> Records:
    if isinstance(deaths, Records):
        return deaths
    if isinstance(deaths, pd.DataFrame):
        return read(deaths)
    if isinstance(deaths, str | Path):
        raise InputError("Give a list of narratives, or the result of narrative.read(path).")
    deaths = list(deaths)
    if deaths and isinstance(deaths[0], Mapping):
        return read(pd.DataFrame(deaths))
    texts = ["" if pd.isna(text) else str(text) for text in deaths]
    return Records.of(len(texts), narratives=texts)
