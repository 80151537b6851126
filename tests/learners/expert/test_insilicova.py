import numpy as np
import pytest

from narrative.features.inputs import Inputs
from narrative.learners.expert import sampler
from narrative.learners.expert.builtin import expert_learner
from narrative.learners.expert.checks import as_codes
from narrative.learners.expert.grades import VALUES
from narrative.learners.expert.levels import Levels
from narrative.learners.expert.trained import TrainedInSilicoVA
from narrative.runtime.arrays import softmax
from narrative.runtime.errors import InputError
from tests.expert import indicator_inputs, reference_folder, task_of, text_table  # noqa: F401

TABLE = np.array([[1 / 3] * 3, [0.9, 0.2, 0.1], [0.1, 0.7, 0.2], [0.05, 0.1, 0.8]])


def learner_of(table=TABLE, **settings):
    state = {"table": table, "used": np.ones(len(table) - 1, dtype=bool)}
    return TrainedInSilicoVA(task_of(table.shape[1], insilicova=settings), state)


def population(*counts):
    rates = TABLE[1:].T[np.repeat(range(3), counts)]
    return Inputs.of_items((np.random.default_rng(0).random(rates.shape) < rates).astype("float32"))


def test_agrees_with_the_reference_program(reference):
    folder, learner = reference / "insilicova", expert_learner("insilicova")
    inputs = indicator_inputs(reference / "interva5" / "randomva5.csv")
    reading, checked = learner.read(inputs), indicator_inputs(folder / "randomva5_checked.csv")
    assert np.array_equal(reading.answers, as_codes(checked.items)[:, reading.items])

    run = learner.run(inputs)
    scores, (estimate,) = run.scores, run.estimates
    tables = [text_table(folder / f"seed{seed}_csmf.csv").iloc[:, 1:] for seed in (1, 2)]
    mean, _, lower, _, upper = np.mean([table.to_numpy(float) for table in tables], axis=0).T
    assert estimate.fractions == pytest.approx(mean, abs=0.006)
    assert np.array_equal(estimate.fractions == 0, mean == 0)
    bounds = np.quantile(estimate.draws, [0.025, 0.975], axis=0)
    assert bounds == pytest.approx(np.array([lower, upper]), abs=0.015)
    first = np.array(learner.task.causes)[scores.probabilities.argmax(axis=1)]
    for seed in (1, 2):
        assert np.mean(first == text_table(folder / f"seed{seed}_top.csv")["cause"]) >= 0.96
    levels = text_table(folder / "level_means.csv")["seed1"].to_numpy(float)
    assert run.levels[::-1] == pytest.approx(levels, rel=0.05, abs=7e-5)
    assert run.diagnostics["Largest R-hat"] <= 1.02
    assert run.diagnostics["Smallest effective sample size"] >= 400


def test_batches_of_only_injuries_or_no_usable_death(reference):
    learner = expert_learner("insilicova")
    inputs = indicator_inputs(reference / "interva5" / "randomva5.csv")
    injured = inputs.take(np.flatnonzero(learner.read(inputs).settled.any(axis=1)))
    estimate = learner.fractions(injured, learner.score(injured))
    external = np.char.startswith(learner.probbase.codes, "b_12")
    assert (len(injured), estimate.fractions[external].sum()) == (12, pytest.approx(1))
    for size in (0, 2):
        blank = Inputs.of_items(np.full((size, 353), np.nan, dtype=np.float32))
        assert learner.fractions(blank, learner.score(blank)).undetermined == 1


def test_a_woman_reported_not_pregnant_gets_no_maternal_cause(reference):
    learner = expert_learner("insilicova")
    items = np.full((2, 353), np.nan, dtype=np.float32)
    items[:, learner.probbase.positions("i019b", "i022c", "i022m", "i147o")] = 1
    items[0, learner.probbase.positions("i310o")] = 1
    maternal = np.char.startswith(learner.probbase.codes, "b_09")
    shares = learner.predict_proba(Inputs.of_items(items))[:, maternal].sum(axis=1)
    assert shares[0] == 0 < shares[1]


def test_the_sampler_draws_from_the_models_posterior():
    inputs, random = population(9, 3, 0), np.random.default_rng(1)
    # Importance sampling from the prior, which shares nothing with the sampler.
    fractions = softmax(random.uniform(0, 5, (400_000, 1)) * random.normal(size=(400_000, 3)))
    likelihoods = np.where(inputs.items[:, :, None] == 1, TABLE[1:], 1 - TABLE[1:]).prod(axis=1)
    marginals = fractions @ likelihoods.T
    weights = marginals.prod(axis=1) / marginals.prod(axis=1).sum()

    learner = learner_of(chains=48, draws=1000)
    scores = learner.score(inputs)
    draws = learner.fractions(inputs, scores).draws
    assert draws.mean(axis=0) == pytest.approx(weights @ fractions, abs=0.005)
    assert np.log(draws).mean(axis=0) == pytest.approx(weights @ np.log(fractions), abs=0.08)
    individual = likelihoods * ((weights[:, None] / marginals).T @ fractions)
    assert scores.probabilities == pytest.approx(individual, abs=0.01)


def test_levels_pressed_together_follow_their_ordered_posterior():
    random, chains = np.random.default_rng(0), 400
    levels = Levels(np.arange(15)[:, None], deaths=1, strength=1, chains=chains)
    yes = 1e5 * VALUES.clip(2e-4, 0.99) * np.linspace(0.9, 1, 15)
    counts = np.array([yes, 1e5 - yes])
    counts[:, 11:13] = [[32, 28], [68, 72]]
    tallies = np.repeat(counts[:, None], chains, axis=1)
    levels.settle(tallies, midpoints=True)
    for _ in range(60):
        levels.update(tallies, random)
    pairs = random.beta(*(counts + levels.prior)[:, 11:13], size=(100_000, 2))
    pairs = pairs[pairs[:, 0] < pairs[:, 1]]
    assert np.all(np.diff(levels.values) >= 0)
    assert levels.values[:, 11:13].mean(axis=0) == pytest.approx(pairs.mean(axis=0), abs=0.006)
    assert levels.values[:, 11:13].std(axis=0) == pytest.approx(pairs.std(axis=0), rel=0.15)


def test_subpopulations_get_their_own_fractions():
    inputs, groups = population(200, 0, 200), np.repeat([2, 0], 200)
    third, empty, first = learner_of().run(inputs, groups).estimates
    assert first.fractions[0] > 0.9 < third.fractions[2]
    assert empty.undetermined == 1


def test_the_same_seed_gives_the_same_result_in_any_row_order():
    inputs, order = population(30, 20, 10), np.random.default_rng(0).permutation(60)
    expected = learner_of().predict_proba(inputs)[order]
    assert np.array_equal(learner_of().predict_proba(inputs.take(order)), expected)


def test_scores_and_fractions_share_one_run(monkeypatch):
    runs, sample = [], sampler.sample
    monkeypatch.setattr(sampler, "sample", lambda *given: runs.append(1) or sample(*given))
    learner, inputs = learner_of(), population(30, 20, 10)
    learner.fractions(inputs, learner.score(inputs))
    assert len(runs) == 1
    learner.score(inputs.take(np.arange(40)))
    assert len(runs) == 2


def test_chains_are_extended_until_they_pass():
    learner = learner_of(draws=100, min_ess=300)
    run = learner.run(population(30, 20, 10))
    assert run.diagnostics["Draws in each chain"] > 100
    assert run.diagnostics["Smallest effective sample size"] >= 300


def test_chains_that_do_not_converge_give_no_result():
    twins = TABLE[:, [0, 0, 2]]
    with pytest.raises(InputError, match=r"did not converge in 4 chains of 600 draws.*max_draws"):
        learner_of(twins, max_draws=600).score(population(2000, 0, 100))
