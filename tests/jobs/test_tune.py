import math

import pytest

import narrative
from narrative.jobs.tune import tune
from narrative.runtime.parallel import SERIAL
from narrative.validation import search
from narrative.validation.protocols import splits
from tests.jobs.test_tracking import client, runs  # noqa: F401
from tests.synthetic import TINY, make_table

SEARCHED = {"learning_rate", "batch_size", "dropout", "width", "optimiser", "initialisation"}


def test_the_search_minimises_and_resumes(deaths, tmp_path_factory, monkeypatch):
    asked = []

    def loss(records, settings, compute):
        asked.append(settings.network)
        return math.inf if len(asked) == 2 else abs(settings.network.dropout - 0.1)

    monkeypatch.setattr(search, "out_of_fold_loss", loss)
    unbroken = search.search(deaths, TINY, 10, SERIAL, tmp_path_factory.mktemp("unbroken"))
    assert asked[0] == TINY.network
    assert all(len({trial.network[name] for trial in unbroken}) > 1 for name in SEARCHED)
    asked.clear()
    work = tmp_path_factory.mktemp("resumed")
    search.search(deaths, TINY, 7, SERIAL, work)
    assert search.search(deaths, TINY, 10, SERIAL, work) == unbroken
    assert len(asked) == 10


@pytest.mark.slow
def test_tuning_sees_no_test_death_and_ends_in_a_config(deaths, client, tmp_path, monkeypatch):  # noqa: F811
    seen, fit = set(), search.fit_model
    monkeypatch.setattr(
        search, "fit_model", lambda *given: seen.update(given[0].ids) or fit(*given)
    )
    start = TINY.changed(network={"learning_rate": 1e-5})
    tuned = tune(deaths, tmp_path / "tuned.yaml", start, ["cnn"], trials=3, compute=SERIAL)
    assert seen == set(deaths.ids[splits(deaths, "holdout")[0].train])
    best = min(tuned.trials, key=lambda trial: trial.loss)
    assert best.loss < tuned.trials[0].loss
    assert narrative.load_settings(tmp_path / "tuned.yaml") == start.changed(network=best.network)
    logged = runs(client)
    parent = logged[f"tune on {deaths.digest()[:7]} (240 deaths)"]
    assert parent.data.metrics["held_out.tuned.accuracy"] == tuned.held_out["tuned"]["accuracy"]
    for number, trial in enumerate(tuned.trials, 1):
        child = logged[f"trial {number}"].data
        assert child.tags["mlflow.parentRunId"] == parent.info.run_id
        assert child.metrics["log_loss"] == trial.loss


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--learner", "tariff"], "Only networks"), (["--out", "deaths.csv"], ".yaml")],
)
def test_bad_choices_are_refused(cli, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    make_table(40).to_csv("deaths.csv", index=False)
    code, printed = cli("tune", "deaths.csv", "--out", "tuned.yaml", *options)
    assert code == 2
    assert message in printed
