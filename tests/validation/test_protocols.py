from collections import Counter

import numpy as np
import pytest

from narrative.records.records import Records
from narrative.runtime.errors import InputError
from narrative.validation.protocols import dirichlet_rows, splits, usable
from narrative.validation.subsets import fair_subsets

COUNTS = {"A": 200, "B": 80, "C": 17, "D": 2, "E": 1}
CAUSES = np.repeat(list(COUNTS), list(COUNTS.values()))
TWO_MODULES = Records.of(
    600,
    causes=np.tile(CAUSES, 2),
    modules=np.repeat(["adult", "child"], 300),
    sites=np.tile(["North", "South", "West"], 200),
)


def test_splits_are_disjoint_stratified_and_train_on_every_cause():
    for split in splits(TWO_MODULES, "dirichlet", 30):
        assert sorted([*split.train, *split.test]) == list(range(600))
        for module in ("adult", "child"):
            train, test = (rows[TWO_MODULES.modules[rows] == module] for rows in split[1:])
            assert set(TWO_MODULES.causes[train]) == set(COUNTS)
            tested = Counter(TWO_MODULES.causes[test])
            assert len(test) == 75
            assert all(abs(tested[cause] - count / 4) <= 2 for cause, count in COUNTS.items())


def test_splits_depend_on_the_seed_alone():
    def tests(records=TWO_MODULES, **choices):
        return [tuple(split.test) for split in splits(records, "holdout", **choices)]

    assert tests(n=5)[:2] == tests(n=2)
    assert len({*tests(n=5), *tests(n=5, seed=1)}) == 10
    assert tests(TWO_MODULES.take(slice(300)))[0] == tests()[0][:75]


@pytest.mark.parametrize(
    ("train", "test", "sizes"),
    [(100, 50, (200, 100)), (100, None, (200, 400)), (None, 9, (582, 18))],
)
def test_fixed_sizes_hold_for_each_module(train, test, sizes):
    (split,) = splits(TWO_MODULES, "holdout", train_size=train, test_size=test)
    assert (len(split.train), len(split.test)) == sizes
    assert not set(split.train) & set(split.test)


@pytest.mark.parametrize(("train", "test"), [(250, 51), (4, 10), (300, None), (None, 400)])
def test_impossible_sizes_are_refused(train, test):
    with pytest.raises(InputError, match="`train_size` option to at least 5"):
        splits(TWO_MODULES, "holdout", train_size=train, test_size=test)


def test_each_site_is_left_out_once():
    made = splits(TWO_MODULES, "site")
    assert [split.name for split in made] == ["North", "South", "West"]
    for name, train, test in made:
        assert set(TWO_MODULES.sites[test]) == {name}
        assert name not in TWO_MODULES.sites[train]
    with pytest.raises(InputError, match="two sites"):
        splits(TWO_MODULES.take(made[0].test), "site")


def test_dirichlet_mixes_ignore_the_original_mix():
    random = np.random.default_rng(0)
    labels = random.permutation(np.repeat([0, 2, 5], [270, 27, 3]))
    drawn = np.array([dirichlet_rows(labels, random) for _ in range(1000)])
    assert drawn.shape == (1000, 300)
    assert len(np.unique(drawn)) == 300
    shares = np.array([(labels[drawn] == label).mean(axis=1) for label in (0, 2, 5)])
    assert shares.mean(axis=1) == pytest.approx([1 / 3] * 3, abs=0.025)
    assert shares.var(axis=1) == pytest.approx([1 / 18] * 3, abs=0.007)  # of Beta(1, 2)


def test_unusable_deaths_are_left_out_aloud(caplog):
    records = Records.of(4, causes=["A", "", "B", "B"], statuses=["", "", "no_consent", ""])
    assert list(usable(records).ids) == ["1", "4"]
    assert "1 of 4 deaths, which have no cause" in caplog.text
    with pytest.raises(InputError, match="`label` option"):
        usable(Records.of(3))
    with pytest.raises(InputError, match="site column"):
        usable(records, "site")


def test_fair_subsets():
    train = Records.of(2, narratives=["He had  Fever", ""])
    test = Records.of(3, narratives=["he had fever ", "", "The Death Certificate says stroke"])
    subsets = fair_subsets(train, test)
    assert subsets["new_text"].tolist() == [False, True, True]
    assert subsets["no_certificate"].tolist() == [True, True, False]
