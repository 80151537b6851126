"""Synthetic deaths with weak answers, on which averaging probabilities is badly biased."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from narrative import csmf
from narrative.ensemble.training import fit_model
from narrative.records.records import Records
from tests.synthetic import TINY

CAUSES = np.array(["A", "B", "C", "D"])
TRAINING, OTHER = [0.4, 0.3, 0.2, 0.1], [0.05, 0.15, 0.2, 0.6]
RATES = np.random.default_rng(0).uniform(0.3, 0.55, (4, 40))


def population(size, mix, seed, habit=0.0):
    """`habit` is a site's own leaning to say yes to some questions."""
    random = np.random.default_rng(seed)
    labels = random.choice(4, size, p=mix)
    answers = random.random((size, 40)) < RATES[labels] + habit * (np.arange(40) % 3 == 0)
    table = pd.DataFrame(answers, columns=[f"q{n}" for n in range(40)], dtype="float32")
    ids = [f"{seed}-{row}" for row in range(size)]
    return Records.of(size, ids=ids, causes=CAUSES[labels], answers=table)


@cache
def weak_model(seed=1):
    return fit_model(population(3000, TRAINING, seed), "linear", TINY)


def blanked(deaths, rows):
    answers = deaths.answers.copy()
    answers.iloc[rows] = np.nan
    return replace(deaths, answers=answers)


def in_sites(deaths, sites):
    return replace(deaths, sites=np.asarray(sites).astype(str).astype(object))


def truth(deaths):
    return (deaths.causes[:, None] == CAUSES).mean(axis=0)


def table(deaths, model=None, **options):
    return csmf(model or weak_model(), deaths, **options).set_index("cause").loc[CAUSES]


def error(fractions, deaths):
    return np.abs(np.asarray(fractions) - truth(deaths)).sum()


def widths(found):
    return (found["upper"] - found["lower"]).to_numpy()


def covered(found, deaths):
    return (found["lower"] <= truth(deaths)) & (truth(deaths) <= found["upper"])
