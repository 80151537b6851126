"""The estimator, on weak answers where averaging probabilities is badly biased."""

import numpy as np
import pandas as pd
import pytest

from narrative import csmf
from narrative.ensemble.training import fit_model
from narrative.fractions.estimate import Shift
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


@pytest.fixture(scope="module")
def weak():
    return fit_model(population(3000, TRAINING, 1), "linear", TINY)


def shift(model, deaths):
    part = model.submodels["all"]
    inputs = part.encode(deaths)
    return Shift.measure(part, inputs, part.score(inputs))


def truth(deaths):
    return (deaths.causes[:, None] == CAUSES).mean(axis=0)


def table(model, deaths, **options):
    return csmf(model, deaths, **options).set_index("cause").loc[CAUSES]


def error(fractions, deaths):
    return np.abs(fractions - truth(deaths)).sum()


def test_a_new_mix_is_corrected_for(weak):
    deaths = population(2000, OTHER, 2)
    assert shift(weak, deaths).correction > 0.99
    averaged = error(weak.predict_proba(deaths).mean(axis=0), deaths)
    assert error(table(weak, deaths)["fraction"], deaths) < averaged / 4


def test_the_training_mix_is_left_alone(weak):
    found = shift(weak, population(500, TRAINING, 3))
    assert (found.foreign, found.correction < 0.5) == (0, True)


def test_drift_is_not_taken_for_a_new_mix(weak):
    deaths = population(2000, TRAINING, 4, habit=0.3)
    found = shift(weak, deaths)
    assert found.foreign > 0.95
    assert error(table(weak, deaths)["fraction"], deaths) < error(found.mix, deaths) * 0.7


def test_copies_of_records_are_not_drift(weak):
    deaths = population(100, OTHER, 5)
    assert shift(weak, deaths.take(np.repeat(np.arange(100), 30))).foreign == 0


def test_intervals_cover_the_truth_and_are_informative():
    random, covered, widths = np.random.default_rng(0), [], []
    for seed in range(10, 35):  # the model's own error counts too, so each has a new model
        weak = fit_model(population(3000, TRAINING, 100 + seed), "linear", TINY)
        deaths = population(800, random.dirichlet(np.ones(4)), seed)
        own = table(weak, deaths)
        covered += [*((own["lower"] <= truth(deaths)) & (truth(deaths) <= own["upper"]))]
        widths += [*(own["upper"] - own["lower"])]
    assert np.mean(covered) >= 0.9
    assert np.mean(widths) < 0.7 / 2  # 0.7 is the width before any death is read


def test_local_labels_beat_no_labels_and_the_labels_alone(weak):
    deaths, errors = population(3000, OTHER, 6, habit=0.3), []
    plain = table(weak, deaths)
    for seed in range(40, 60):
        sample = population(200, OTHER, seed, habit=0.3)
        own = table(weak, deaths, labelled=sample)
        errors.append(
            [error(each, deaths) for each in (own["fraction"], truth(sample), plain["fraction"])]
        )
    calibrated, labels_alone, no_labels = np.mean(errors, axis=0)
    assert calibrated < min(1.05 * labels_alone, no_labels / 3)
    assert (own["upper"] - own["lower"]).mean() < (plain["upper"] - plain["lower"]).mean()


def test_a_fully_labelled_file_gives_its_own_fractions(weak):
    deaths = population(300, OTHER, 7)
    own = table(weak, deaths, labelled=deaths)
    for column in ("fraction", "lower", "upper"):
        assert own[column].to_numpy() == pytest.approx(truth(deaths), abs=1e-6)
