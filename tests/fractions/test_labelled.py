from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import narrative
from narrative.records.records import Records
from tests.fractions.populations import OTHER, blanked, error, population, table, truth, widths


def test_local_labels_beat_no_labels_and_the_labels_alone():
    deaths, errors = population(3000, OTHER, 6, habit=0.3), []
    plain = table(deaths)
    for seed in range(40, 60):
        sample = population(200, OTHER, seed, habit=0.3)
        found = table(deaths, labelled=sample)
        estimates = found["fraction"], truth(sample), plain["fraction"]
        errors.append([error(estimate, deaths) for estimate in estimates])
    calibrated, labels_alone, no_labels = np.mean(errors, axis=0)
    assert calibrated < min(1.05 * labels_alone, no_labels / 3)
    assert widths(found).mean() < widths(plain).mean()


def test_a_fully_labelled_file_gives_its_own_fractions():
    deaths = population(300, OTHER, 7)
    found = table(deaths, labelled=deaths)
    assert found["fraction"].to_numpy() == approx(truth(deaths), abs=1e-6)
    assert widths(found) == approx(1 / 300, abs=1e-6)


def test_the_same_ids_on_other_deaths_do_not_make_their_causes_known():
    deaths, sample = population(200, OTHER, 8), population(200, OTHER, 9)
    renamed = table(deaths, labelled=replace(sample, ids=deaths.ids))
    assert renamed.equals(table(deaths, labelled=sample))


def test_labels_alone_give_the_fractions_of_unread_deaths():
    deaths, sample = blanked(population(900, OTHER, 10), slice(None)), population(200, OTHER, 11)
    assert table(deaths, labelled=sample)["fraction"].to_numpy() == approx(truth(sample), abs=0.01)


@pytest.fixture(scope="module")
def everyone(shared):
    return narrative.read(shared / "data/phmrc/narratives.csv").take(slice(0, None, 6))


def without_ages(records):
    return Records.of(
        len(records), ids=records.ids, narratives=records.narratives, causes=records.causes
    )


def fractions(deaths, sample=None):
    found = narrative.csmf(narrative.load("phmrc"), deaths, by="module", labelled=sample)
    return found.set_index(["module", "cause"])["fraction"].sort_index()


def test_labelled_deaths_without_ages_take_those_of_their_records(everyone):
    sample = everyone.take(everyone.narratives != "").take(slice(0, None, 4))
    with_ages = fractions(everyone, sample)
    assert fractions(everyone, without_ages(sample)).to_dict() == approx(with_ages.to_dict())


def test_other_labelled_deaths_without_ages_go_by_their_causes(everyone):
    """The sample is of newborns only, with far more sepsis than the model finds."""
    deaths, others = everyone.take(slice(0, None, 2)), everyone.take(slice(1, None, 2))
    newborns = others.take(others.modules == "neonate")
    causes = np.where(newborns.causes == "Birth asphyxia", "Meningitis/Sepsis", newborns.causes)
    sample = without_ages(replace(newborns, causes=causes))
    before, after = fractions(deaths), fractions(deaths, sample)
    assert after["neonate", "Meningitis/Sepsis"] == approx(
        (causes == "Meningitis/Sepsis").mean(), abs=0.06
    )
    assert after["adult"].to_dict() == approx(before["adult"].to_dict())


def test_a_label_from_a_finer_list_counts_for_the_cause_that_holds_it():
    stories = [f"She bled heavily for {hours} hours after giving birth." for hours in range(9)]
    deaths = Records.of(9, narratives=stories, sexes=["female"] * 9, ages=[25] * 9)
    sample = replace(deaths, causes=np.full(9, "Obstetric haemorrhage", dtype=object))
    assert fractions(deaths, sample)["adult", "Maternal"] == 1
