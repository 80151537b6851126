from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import narrative
from narrative.fractions.corrected import CorrectedPart
from narrative.fractions.estimators import ESTIMATORS
from narrative.fractions.evidence import NETWORK_STRAY
from narrative.fractions.population import read_population
from narrative.fractions.prior_shift import fit_mix, pull_toward
from narrative.records.records import Records
from narrative.runtime.arrays import normalise
from narrative.runtime.errors import InputError
from tests.fractions.populations import (
    OTHER,
    TRAINING,
    blanked,
    error,
    population,
    table,
    weak_model,
)


def part_of(deaths):
    return read_population(weak_model(), [deaths]).parts["all"]


def test_em_finds_the_mix_that_hand_worked_counts_imply():
    """A test that is right 80% of the time, and positive for 68%, means a share of 80%."""
    probabilities = np.array([[0.8, 0.2], [0.2, 0.8]])
    found = fit_mix(probabilities, np.array([68.0, 32.0]), np.array([0.5, 0.5]), 0, rounds=500)
    assert found == approx([0.8, 0.2], abs=1e-4)


def test_the_pull_is_the_cubed_share_of_noise_in_the_distance():
    prior, observed = np.array([0.64, 0.36]), np.array([0.36, 0.64])  # 4 · 2 · 0.2² = 0.32 apart
    assert pull_toward(prior, observed, 0.08) == approx(1 / 64)
    assert pull_toward(prior, observed, 0.4) == 1


def test_the_plain_estimators_are_what_their_names_say():
    deaths = population(500, OTHER, 2)
    probabilities = weak_model().predict_proba(deaths)
    counted, averaged, most_likely = (
        table(deaths, estimator=name)["fraction"].to_numpy()
        for name in ("counting", "averaging", "em")
    )
    assert counted == approx(np.bincount(probabilities.argmax(axis=1)) / 500)
    assert averaged == approx(probabilities.mean(axis=0), abs=1e-5)
    again = probabilities * most_likely / weak_model().submodels["all"].training_mix
    assert most_likely == approx((again / again.sum(axis=1)[:, None]).mean(axis=0), abs=1e-4)
    with pytest.raises(InputError, match="Did you mean 'counting'"):
        table(deaths, estimator="count")


@pytest.mark.parametrize("mix", [OTHER, [0.9, 0.1, 0, 0], [0, 0, 0.2, 0.8]])
def test_a_new_mix_is_corrected_for_even_where_causes_are_absent(mix):
    deaths = population(2000, mix, 2)
    averaged = table(deaths, estimator="averaging")["fraction"]
    assert error(table(deaths)["fraction"], deaths) < error(averaged, deaths) / 4


def test_the_training_mix_is_left_alone_and_not_evened_out():
    deaths = population(500, TRAINING, 3)
    part = part_of(deaths)
    assert not part.evidence.new_site
    assert part.fractions == approx(weak_model().predict_proba(deaths).mean(axis=0), abs=0.005)


def test_a_new_site_is_not_taken_for_a_new_mix():
    deaths = population(2000, TRAINING, 4, habit=0.3)
    assert part_of(deaths).evidence.new_site
    misled = error(table(deaths, estimator="em")["fraction"], deaths)
    assert error(table(deaths)["fraction"], deaths) < 0.7 * misled


def test_a_networks_own_bias_is_not_taken_for_a_new_mix():
    deaths = population(3000, TRAINING, 8)
    evidence = part_of(deaths).evidence
    biased = normalise(evidence.probabilities * np.float32([1.1, 0.9, 1.1, 0.9]))
    evidence = replace(evidence, probabilities=biased, stray=NETWORK_STRAY)
    adaptive, em = (
        error(CorrectedPart(np.arange(3000), evidence, ESTIMATORS[name]).fractions, deaths)
        for name in ("adaptive", "em")
    )
    assert adaptive < em / 3


def test_a_few_deaths_cannot_show_that_their_site_is_known():
    assert part_of(population(20, TRAINING, 5)).evidence.new_site


def test_copies_of_records_are_neither_drift_nor_more_evidence():
    deaths = population(300, OTHER, 5)
    copies = deaths.take(np.repeat(np.arange(300), 10))
    copies = replace(copies, ids=Records.of(3000).ids)
    assert not part_of(copies).evidence.new_site
    assert part_of(copies).fractions == approx(part_of(deaths).fractions, abs=1e-4)


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize("habit", [0, 0.3])
def test_unread_deaths_are_no_evidence_about_the_mix(name, habit):
    deaths = population(2000, OTHER, 6, habit)
    with_unread = table(blanked(deaths, slice(400, None)), estimator=name)
    alone = table(deaths.take(slice(400)), estimator=name)
    assert with_unread["fraction"].to_numpy() == approx(alone["fraction"], abs=1e-5)
    assert with_unread["deaths"].sum() == approx(2000, abs=0.3)


def test_the_result_depends_on_neither_chunks_nor_order(monkeypatch):
    monkeypatch.setattr("narrative.fractions.drift.MOST_DEATHS", 300)
    deaths = population(900, OTHER, 7)
    whole = table(deaths)
    monkeypatch.setattr("narrative.jobs.reading.CHUNK", 70)
    shuffled = table(deaths.take(np.random.default_rng(0).permutation(900)))
    assert shuffled.to_numpy() == approx(whole.to_numpy(), abs=1e-3)


@pytest.mark.parametrize("name", ["phmrc", "who"])
def test_unread_deaths_follow_the_read_ones_of_the_shipped_model(name):
    stories = [f"A lorry hit his motorcycle on the road {n} km from home." for n in range(30)]
    deaths = Records.of(600, narratives=stories + [""] * 570, sexes=["male"] * 600, ages=[30] * 600)
    first = narrative.csmf(narrative.load(name), deaths).iloc[0]
    assert "road traffic" in first["cause"].casefold()
    assert 0.85 < first["fraction"] < first["upper"]
