from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import narrative
from narrative.ensemble.training import fit_model
from narrative.fractions.population import read_population
from narrative.records.records import Records
from tests.fractions.populations import (
    CAUSES,
    OTHER,
    TRAINING,
    blanked,
    covered,
    error,
    in_sites,
    population,
    table,
    weak_model,
)
from tests.synthetic import TINY


def by_site(deaths, **options):
    found = narrative.csmf(weak_model(), deaths, by="site", **options)
    return {site: rows.set_index("cause") for site, rows in found.groupby("site")}


def two_sites():
    north, south = population(1200, [0.7, 0.3, 0, 0], 1), population(1200, [0, 0, 0.3, 0.7], 2)
    return in_sites(Records.concat([north, south]), np.repeat(["north", "south"], 1200))


@pytest.mark.parametrize("habit", [0, 0.3])
def test_grouping_leaves_the_overall_estimate_and_interval_unchanged(habit, tmp_path):
    deaths = in_sites(population(1200, OTHER, 3, habit), np.arange(1200) % 12)
    deaths = blanked(deaths, slice(0, None, 6))  # two groups have nothing to read
    narrative.csmf(weak_model(), deaths, tmp_path / "whole")
    narrative.csmf(weak_model(), deaths, tmp_path / "split", by="site")
    assert (tmp_path / "split/overall.csv").read_text() == (tmp_path / "whole/csmf.csv").read_text()


def test_random_groups_borrow_the_mix_of_the_whole_and_are_covered():
    deaths = in_sites(population(1200, OTHER, 4), np.arange(1200) % 12)
    borrowing, alone, hits = [], [], []
    for site, found in by_site(deaths).items():
        group, found = deaths.take(deaths.sites == site), found.loc[CAUSES]
        borrowing.append(error(found["fraction"], group))
        alone.append(error(table(group)["fraction"], group))
        hits += [*covered(found, group)]
    assert np.mean(borrowing) < 0.8 * np.mean(alone)
    assert np.mean(hits) >= 0.9


def test_groups_that_differ_get_their_own_mixes_and_add_up_to_the_whole():
    deaths = two_sites()
    found, averaged = by_site(deaths), by_site(deaths, estimator="averaging")
    for site in found:
        group = deaths.take(deaths.sites == site)
        errors = [error(rows[site].loc[CAUSES, "fraction"], group) for rows in (found, averaged)]
        assert errors[0] < errors[1] / 3
    added = (found["north"]["fraction"] + found["south"]["fraction"])[CAUSES] / 2
    assert added.to_numpy() == approx(table(deaths)["fraction"], abs=1e-4)


def test_training_sites_habits_are_not_taken_for_mixes_of_their_own():
    def pooled(seed):
        sites = [population(1500, TRAINING, seed + n, habit) for n, habit in enumerate((0, 0.3))]
        return in_sites(Records.concat(sites), np.repeat(["north", "south"], 1500))

    model, deaths = fit_model(pooled(1), "linear", TINY), pooled(3)
    found = read_population(model, [deaths])
    assert not found.parts["all"].evidence.new_site
    means = found.probabilities().reshape(2, 1500, -1).mean(axis=1)
    assert found.tally(np.arange(3000) // 1500).deaths / 1500 == approx(means, abs=1e-4)


def test_unread_deaths_follow_their_own_group():
    deaths = blanked(two_sites(), slice(900))
    assert by_site(deaths)["north"].loc[["A", "B"], "fraction"].sum() > 0.8


def test_groups_share_the_models_error():
    deaths = population(2000, TRAINING, 5, habit=0.3)
    draws = read_population(weak_model(), [deaths]).tally(np.arange(2000) % 2).draws
    assert min(np.corrcoef(draws[0, :, c], draws[1, :, c])[0, 1] for c in range(4)) > 0.8


def test_sex_is_not_counted_twice(model, deaths):
    found = read_population(model, [deaths])
    women = deaths.sexes == "female"
    expected = [found.probabilities()[rows].sum(axis=0) for rows in (~women, women)]
    assert found.tally(women.astype(int)).deaths == approx(np.array(expected), abs=1e-3)


def test_a_group_with_nothing_to_read_says_so(tmp_path):
    deaths = blanked(in_sites(population(600, OTHER, 6), np.arange(600) // 300), slice(300))
    unread = by_site(deaths, out=tmp_path / "out")["0"]
    assert unread[["fraction", "deaths"]].to_dict("index") == {
        "Undetermined": {"fraction": 1, "deaths": 300}
    }
    assert (
        "0: 300 deaths.</strong> None could be read" in (tmp_path / "out/report.html").read_text()
    )


@pytest.mark.parametrize("name", ["phmrc", "who"])
def test_a_module_with_nothing_to_read_gets_no_causes(name, shared, tmp_path):
    model, file = narrative.load(name), shared / "data/files/blank_adults.csv"
    found = narrative.csmf(model, file, tmp_path / "out", by="module")
    assert list(found.query("module == 'adult'")["cause"]) == ["Undetermined"]
    overall = pd.read_csv(tmp_path / "out/overall.csv").set_index("cause")["deaths"]
    assert overall["Undetermined"] == (narrative.read(file).known_modules() == "adult").sum()
    assert overall.get("Asthma", 0) < 1


def test_an_infant_of_unknown_age_is_one_death_in_two_sub_models():
    stories = ["The baby was born too early and very small.", "She had measles with a rash."] * 5
    deaths = replace(Records.of(10, narratives=stories), infants=np.ones(10, dtype=bool))
    found = read_population(narrative.load("phmrc"), [deaths])
    assert set(found.parts) == {"child", "neonate"}
    assert found.probabilities().sum(axis=1) == approx(1, abs=1e-5)
    assert found.tally().deaths[0] == approx(found.probabilities().sum(axis=0), abs=1e-4)
    assert set(narrative.csmf(found.model, deaths, by="age")["age"]) == {"under 1"}


def test_groups_add_up_with_their_unread_deaths():
    deaths = blanked(two_sites(), np.r_[:250, 1200:1300])
    found = by_site(deaths)
    added = (found["north"]["fraction"] + found["south"]["fraction"])[CAUSES] / 2
    assert added.to_numpy() == approx(table(deaths)["fraction"], abs=1e-4)
