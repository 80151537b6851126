"""A model: one sub-model for each module, and the routing between them."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from narrative.causes.cause import Cause
from narrative.learners.base import Learner
from narrative.learners.contracts import Scores
from narrative.model.card import card
from narrative.model.predictions import prediction_table
from narrative.model.priors import Prior, resolve_prior
from narrative.model.published import no_single_causes
from narrative.model.routing import INFANTS, Routed, Routes, route, routed_to
from narrative.model.store import FORMAT, Stored, checksum_of, write_folder
from narrative.model.submodel import SubModel
from narrative.records.reader import read
from narrative.records.records import Records
from narrative.runtime.arrays import Arrays, Floats, Ints, Strings, strings
from narrative.runtime.blas import one_blas_thread
from narrative.runtime.errors import InputError, option
from narrative.text.vocabulary import Vocabulary

log = logging.getLogger(__name__)

Deaths: TypeAlias = Records | pd.DataFrame | Sequence[str]


class History(NamedTuple):
    """What training saw of one module."""

    curves: dict[str, dict[str, list[float]]]
    labels: Ints
    out_of_fold: dict[str, Floats]


@dataclass(eq=False, repr=False)
class Model:
    """Assigns causes of death. Get one from `narrative.load` or `narrative.train`."""

    method: str
    submodels: dict[str, SubModel]  # by module
    vectors: Floats | None = None  # the word vectors that the networks started from
    facts: dict[str, Any] = field(default_factory=dict)  # for the card; scoring reads none
    infant_router: SubModel | None = None  # see `routing.py`
    prevalence: dict[str, str] = field(default_factory=dict)  # see `prevalence.py`; never stored
    name: str = ""  # under which it was loaded; never stored
    storable: bool = True  # an expert probbase is not ours to copy
    history: dict[str, History] = field(default_factory=dict)  # only just after training

    def __repr__(self) -> str:
        return f"<Model: {self.method}, {len(self.causes)} causes ({', '.join(self.submodels)})>"

    @cached_property
    def cause_facts(self) -> dict[str, Cause]:
        """The codes, group and limits of each cause, by its name."""
        facts: dict[str, Cause] = {}
        for submodel in self.submodels.values():
            for cause in submodel.cause_facts:
                facts.setdefault(cause.name, cause)
        return facts

    @cached_property
    def causes(self) -> tuple[str, ...]:
        return tuple(self.cause_facts)

    @property
    def vocabulary(self) -> Vocabulary | None:
        vocabularies = (submodel.encoder.vocabulary for submodel in self.submodels.values())
        return next(filter(None, vocabularies), None)

    @property
    def on_population(self) -> bool:
        """Whether a death's result depends on the other deaths scored with it."""
        return any(submodel.on_population for submodel in self.submodels.values())

    @property
    def scores_deaths(self) -> bool:
        """False for a method that gives cause fractions only."""
        return all(submodel.scores_deaths for submodel in self.submodels.values())

    @property
    def learners(self) -> list[Learner]:
        """Those of every sub-model."""
        groups = (submodel.learners.values() for submodel in self.submodels.values())
        return [learner for group in groups for learner in group]

    @property
    def slow_per_death(self) -> bool:
        return any(learner.cost.slow_per_death for learner in self.learners)

    def predict(
        self, deaths: Deaths, prior: Prior = "training", probabilities: bool = False
    ) -> pd.DataFrame:
        """One row for each death, in order: its cause, status, codes and three likeliest causes.

        Args:
            deaths: `Records`, a DataFrame in any layout that `narrative.read` knows, or a list of
                narratives. Bare narratives have no age, and get the adult causes.
            prior: The mix of causes that is expected before a death is read: "training",
                "uniform", a mapping of causes to fractions, or the path of such a table.
            probabilities: Add a column `p_<cause>` for each cause.
        """
        records = as_records(deaths)
        causes = list(self.cause_facts.values())
        return prediction_table(records, self.score(records, prior), causes, probabilities)

    def predict_proba(self, deaths: Deaths, prior: Prior = "training") -> Floats:
        """An array of deaths by `causes`. The arguments are those of `predict`."""
        return self.score(as_records(deaths), prior).probabilities

    def score(self, records: Records, prior: Prior = "training") -> Scores:
        """A death that may not be used, such as one without consent, has no probabilities."""
        if not self.scores_deaths:
            raise no_single_causes(self.method)
        prior, size = self._usable_prior(prior), len(records)
        probabilities, details = np.zeros((size, len(self.causes))), Arrays()
        statuses, notes = records.statuses.copy(), strings(size)
        usable = np.flatnonzero(records.statuses == "")
        deaths = records if len(usable) == size else records.take(usable)
        routes = self.route(deaths)
        for routed in self.by_submodel(deaths, routes):
            submodel, rows = routed.submodel, usable[routed.rows]
            with one_blas_thread():
                scores = submodel.score(submodel.encode(routed.records))
            weighed = routed.shares[:, None] * submodel.under(prior, scores.probabilities)
            probabilities[np.ix_(rows, self.columns_of(submodel))] += weighed
            chief = routes.modules[routed.rows] == routed.module
            statuses[rows[chief]], notes[rows[chief]] = scores.statuses[chief], scores.notes[chief]
            for name, column in scores.details.items():
                details.setdefault(name, strings(size))[rows] = column
        _append(notes, np.arange(size), records.notes)
        _append(notes, usable, routes.notes)
        return Scores(probabilities, statuses, notes, details)

    def _usable_prior(self, prior: Prior) -> Prior:
        prior = resolve_prior(prior, self.causes)
        follows = all(submodel.follows_prior for submodel in self.submodels.values())
        if prior == "training" or follows:
            return prior
        if prior != "uniform":
            raise InputError(
                f"The {self.method} method has its own prior. Leave out {option('prior')}."
            )
        _say_that_prior_is_kept(self.method)
        return prior

    def route(self, records: Records) -> Routes:
        return route(records, list(self.submodels), self.infant_router)

    def by_submodel(self, records: Records, routes: Routes | None = None) -> Iterator[Routed]:
        """Each sub-model that has deaths to score. An infant of unknown age comes with two."""
        routes = routes or self.route(records)
        for module, submodel in self.submodels.items():
            if routed := routed_to(module, submodel, records, routes):
                yield routed._replace(records=submodel.adapt(routed.records))

    def columns_of(self, submodel: SubModel) -> Ints:
        """Where a sub-model's causes stand among the model's."""
        return np.array([self.causes.index(cause) for cause in submodel.causes])

    def describe(self) -> dict[str, Any]:
        """The method, the causes, each module's learners and training deaths, and the facts."""
        modules = {
            module: {
                "learners": list(submodel.learners),
                "deaths": dict(zip(submodel.causes, submodel.counts.tolist(), strict=True)),
            }
            for module, submodel in self.submodels.items()
        }
        return {"method": self.method, "causes": list(self.causes), "modules": modules} | self.facts

    def save(self, folder: str | Path) -> None:
        """Write the model and its card to a folder, which `narrative.load` opens."""
        if not self.storable:
            raise InputError(f"{self.method} is built in and needs no folder. Load it by its name.")
        write_folder(self._stored(), card(self.method, self.submodels, self.facts), Path(folder))

    @cached_property
    def fingerprint(self) -> str:
        """Names this very model: any change to what it stores changes it."""
        return checksum_of(self._stored())

    def _stored(self) -> Stored:
        descriptions, arrays = {}, {}
        router = {INFANTS: self.infant_router} if self.infant_router else {}
        for module, submodel in (self.submodels | router).items():
            descriptions[module], arrays[module] = submodel.pack()
        index = {"method": self.method, "facts": self.facts, "submodels": descriptions}
        common: Arrays = {} if self.vectors is None else {"vectors": self.vectors}
        vocabulary = self.vocabulary.to_json() if self.vocabulary else None
        return Stored(FORMAT, index, arrays, common, vocabulary)


def _append(notes: Strings, rows: Ints, more: Strings) -> None:
    given = more != ""
    pairs = zip(notes[rows[given]], more[given], strict=True)
    notes[rows[given]] = [f"{note} {addition}".strip() for note, addition in pairs]


@cache
def _say_that_prior_is_kept(method: str) -> None:
    log.warning("The %s method keeps its own prior, so a uniform one changes nothing.", method)


def as_records(deaths: Deaths) -> Records:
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
