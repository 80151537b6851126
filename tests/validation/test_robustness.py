import numpy as np
import pandas as pd
import pytest

from narrative.ensemble.training import fit_model
from narrative.learners.expert.builtin import expert_learner
from narrative.learners.expert.grades import nearest_steps
from narrative.reports.robustness import robustness_page
from narrative.validation.robustness import Experiment, perturbed, run_experiment, shifted
from tests.expert import indicator_inputs, reference_folder  # noqa: F401
from tests.synthetic import TINY, make_table


def test_grades_turn_or_stop_at_the_ends_of_the_scale():
    steps = np.array([0, 1, 2, 7, 12, 13, 14])
    assert shifted(steps, np.ones(7, dtype=bool), 3).tolist() == [3, 4, 5, 10, 13, 10, 11]
    assert shifted(steps, np.zeros(7, dtype=bool), 3).tolist() == [3, 4, 1, 4, 9, 10, 11]


def test_the_stated_share_of_cells_moves(reference):
    learner = expert_learner("interva5", "l", "v")
    table = learner.state["table"].copy()
    before = nearest_steps(table)
    after = nearest_steps(perturbed(learner, 0.25, 2, np.random.default_rng(0)).state["table"])
    moved = after != before
    assert moved.mean() == pytest.approx(0.25, abs=1e-4)
    assert moved[0].any()
    assert np.abs(after - before).max() == 2
    assert (after[moved].min(), after[moved].max()) == (1, 13)
    assert (after > before)[moved & (before > 1) & (before < 13)].mean() == pytest.approx(0.5, 0.05)
    assert np.array_equal(learner.state["table"], table)


def test_larger_changes_move_the_fractions_further_and_the_seed_decides(reference):
    learner = expert_learner("interva5")
    inputs = indicator_inputs(reference / "interva5" / "allages.csv")
    first, again, other = (run_experiment(learner, inputs, 2, seed) for seed in (0, 0, 1))
    assert np.array_equal(first.runs, again.runs)
    assert not np.array_equal(first.runs, other.runs)
    distances = np.abs(first.runs - first.original).sum(axis=2).mean(axis=1)
    assert 0 < distances[0] < distances[-1]


def test_each_run_is_ranked_alone_and_undetermined_is_no_cause():
    causes = (*"ABCDEFGHIJKL", "Undetermined")
    original = np.array([20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 2, 1, 90]) / 248
    runs = np.tile(original, (6, 2, 1))
    runs[:, 0, [9, 10]] = original[[10, 9]] + [0.02, -0.01]  # K overtakes J
    runs[:, 1, [8, 11]] = original[[11, 8]] + [0.025, -0.015]  # L overtakes I
    experiment = Experiment(causes, 100, original, runs)
    table = experiment.table().set_index("cause")
    assert table.loc[list("ABCDEFGHIJ"), "rank"].max() == 10  # the means hide every change
    assert table.loc["Undetermined", "original_rank"].isna().all()
    assert experiment.kept.tolist() == [[9, 9]] * 6
    assert experiment.run_table().loc[0, ["left", "entered"]].tolist() == ["J", "K"]
    page = robustness_page("interva5", {"all": experiment}, 0)
    assert "kept 9 of the top 10 causes" in page
    assert "10 of 10" not in page
    assert "I (50% of runs); J (50% of runs)." in page
    assert "K (50% of runs); L (50% of runs)." in page


def check_report(folder):
    table = pd.read_csv(folder / "robustness.csv")
    totals = table.groupby(["share", "steps"])["mean"].sum()
    assert totals.to_numpy() == pytest.approx([1] * 6, abs=1e-4)
    assert (table["minimum"] <= table["mean"]).all()
    assert (table["mean"] <= table["maximum"]).all()
    assert (table["mean"] != table["original"]).any()
    page = (folder / "report.html").read_text("utf-8")
    assert page.count("<svg") == 1
    return page


@pytest.mark.parametrize(
    "model", [(), pytest.param(("--model", "insilicova"), marks=pytest.mark.slow)]
)
def test_the_command_on_an_expert_model(reference, cli, tmp_path, model):
    data, out = reference / "interva5" / "randomva5.csv", tmp_path / "out"
    assert cli("robustness", data, "--out", out, "--repeats", 1, "--workers", 1, *model)[0] == 0
    check_report(out)


def test_the_command_on_trained_models(deaths, cli, tmp_path):
    make_table(60, seed=1).to_csv(tmp_path / "deaths.csv", index=False)
    deaths = deaths.take(np.arange(len(deaths)))  # a copy
    deaths.causes[deaths.causes == "Stroke"] = "<b>Stroke</b>"
    arguments = ("robustness", tmp_path / "deaths.csv", "--out", tmp_path / "out", "--workers", 1)
    for method in ("interva", "naive-bayes"):
        fit_model(deaths, method, TINY).save(tmp_path / method)
    assert cli(*arguments, "--model", tmp_path / "interva")[0] == 0
    assert "<b>" not in check_report(tmp_path / "out")
    code, printed = cli(*arguments, "--model", tmp_path / "naive-bayes")
    assert code == 2
    assert "has none" in printed
