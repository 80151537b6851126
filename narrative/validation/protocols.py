"""Which deaths train, which test, and how a test fold is resampled."""

import logging
from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

import numpy as np

from narrative.model.selection import is_labelled
from narrative.records.records import Records
from narrative.records.repeats import without_repeats
from narrative.runtime.arrays import Ints, Strings
from narrative.runtime.errors import InputError, option, suggestion

log = logging.getLogger(__name__)

PROTOCOLS = ("site-mix", "site", "dirichlet", "holdout")
BY_SITE = ("site-mix", "site")  # each site in turn is the test fold
RESAMPLED = ("site-mix", "dirichlet")  # the test fold is resampled to many mixes of causes
TEST_SHARE = 0.25


class Split(NamedTuple):
    """Row numbers, in file order."""

    name: str
    train: Ints
    test: Ints


def usable(records: Records, protocol: str = "holdout") -> Records:
    """The deaths to train on and score, each once. Says how many are left out, and why."""
    needs = {
        "cannot be coded": (records.statuses == "", "Run narrative check to see why."),
        "have no cause": (is_labelled(records), f"Name their column with {option('label')}."),
    }
    if protocol in BY_SITE:
        needs["have no site"] = (records.sites != "", "Leaving out sites needs a site column.")
    keep = np.ones(len(records), dtype=bool)
    for lack, (met, remedy) in needs.items():
        if not (keep & met).any():
            raise InputError(f"All {keep.sum()} deaths {lack}. {remedy}")
        if dropped := (keep & ~met).sum():
            log.warning("Left out %d of %d deaths, which %s.", dropped, len(records), lack)
        keep &= met
    return without_repeats(records.take(keep))


def splits(
    records: Records,
    protocol: str,
    n: int = 1,
    seed: int = 0,
    train_size: int | None = None,
    test_size: int | None = None,
) -> list[Split]:
    """One split for each site, or else n stratified ones. A larger n only adds splits."""
    if protocol not in PROTOCOLS:
        raise InputError(f"'{protocol}' is not a protocol. {suggestion(protocol, PROTOCOLS)}")
    if protocol in BY_SITE:
        return _site_splits(records.sites)
    strata = []
    for module in np.unique(records.modules):
        rows = np.flatnonzero(records.modules == module).astype(np.int32)
        labels = np.unique(records.causes[rows], return_inverse=True)[1]
        strata.append((module, rows, labels, _sizes(labels, train_size, test_size, module)))
    made = []
    for number in range(1, n + 1):
        train, test = [], []
        for module, rows, labels, (training, testing) in strata:
            order = rows[_interleaved(labels, generator(seed, "split", str(number), module))]
            train.append(order[:training])
            test.append(order[len(order) - testing :])
        made.append(Split(str(number), np.sort(np.hstack(train)), np.sort(np.hstack(test))))
    if not len(made[0].test):
        raise InputError(
            f"No cause has two deaths, so none can be tested. Check {option('label')}."
        )
    return made


def generator(seed: int, *names: str) -> np.random.Generator:
    """Random numbers that depend on the seed and the names alone, not on what else is run."""
    return np.random.default_rng([seed, *(crc32(name.encode()) for name in names)])


def _site_splits(sites: Strings) -> list[Split]:
    names = np.unique(sites)
    if len(names) < 2:
        raise InputError(
            "Leaving out sites needs deaths from two sites or more, and these are from one. "
            f"Set {option('protocol')} to dirichlet or holdout."
        )
    return [
        Split(name, np.flatnonzero(sites != name), np.flatnonzero(sites == name)) for name in names
    ]


def _sizes(labels: Ints, train: int | None, test: int | None, module: str) -> tuple[int, int]:
    deaths, causes = len(labels), int(labels.max()) + 1
    if train is None and test is None:
        test = min(max(round(TEST_SHARE * deaths), 1), deaths - causes)
        return deaths - test, test
    train = deaths - (test or 0) if train is None else train
    test = deaths - train if test is None else test
    if train < causes or test < 1 or train + test > deaths:
        raise InputError(
            f"The {deaths} {module or 'labelled'} deaths cannot be split into {train} for training "
            f"and {test} for testing. Set {option('train_size')} to at least {causes} (one death "
            f"of each cause) and {option('test_size')} to at least 1, in all {deaths} or fewer."
        )
    return train, test


def _interleaved(labels: Ints, random: np.random.Generator) -> Ints:
    """A random order that starts with one death of each cause and then spreads each evenly.

    Any run from either end is therefore stratified, and training never lacks a cause. The
    stratified splitters of scikit-learn refuse a cause with one death, and a test set with fewer
    deaths than causes, and can leave a rare cause out of a small training set.
    """
    counts = np.bincount(labels)
    by_cause = np.lexsort((random.random(len(labels)), labels))
    sorted_labels = labels[by_cause]
    rank = np.arange(len(labels)) - (np.cumsum(counts) - counts)[sorted_labels]
    place = (rank + random.random(len(counts))[sorted_labels]) / counts[sorted_labels]
    return by_cause[np.argsort(np.where(rank == 0, -1, place), kind="stable")]


def dirichlet_rows(labels: Ints, random: np.random.Generator, concentration: float = 1) -> Ints:
    """As many rows again, drawn within cause to a random mix (Murray and others, 2011).

    With a concentration of one, every mix is as likely as any other.
    """
    sizes = np.unique(labels, return_counts=True)[1]
    mix = random.dirichlet(np.full(len(sizes), concentration))
    counts = np.floor(len(labels) * mix).astype(int)
    counts += random.multinomial(len(labels) - counts.sum(), mix)
    ends = np.cumsum(sizes)
    places = random.integers(np.repeat(ends - sizes, counts), np.repeat(ends, counts))
    return np.argsort(labels, kind="stable")[places]


def samples(labels: Ints, protocol: str, draws: int, random: np.random.Generator) -> Iterator[Ints]:
    """The rows of each test population: Dirichlet draws, or else the test fold as it is."""
    if protocol in RESAMPLED:
        return (dirichlet_rows(labels, random) for _ in range(draws))
    return iter([np.arange(len(labels))])
