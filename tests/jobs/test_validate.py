import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import narrative
from narrative.runtime.parallel import SERIAL, Compute
from narrative.validation import runner
from narrative.validation.runner import make_plan
from tests.synthetic import TINY, make_table

CHEAP = ["naive-bayes", "tariff"]
ANSWERS = {"symptoms": list(make_table(1).columns[6:])}


@pytest.fixture(autouse=True)
def _untracked(monkeypatch):
    monkeypatch.setenv("NARRATIVE_TRACKING", "off")


@pytest.fixture
def fits(monkeypatch):
    """The method and training IDs of every fit."""
    made, fit = [], runner.fit_model

    def recording(records, method, *rest):
        made.append((method, set(records.ids)))
        return fit(records, method, *rest)

    monkeypatch.setattr(runner, "fit_model", recording)
    return made


def files(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_the_command_compares_methods_on_each_module(cli, tmp_path):
    table = make_table(240).assign(module=["adult", "child"] * 120)
    table.loc[0, "cause"], table.loc[1, "cause"] = "<b>Rare</b>", ""
    table.to_csv(tmp_path / "deaths.csv", index=False)
    options = [f"--symptoms={name}" for name in ANSWERS["symptoms"]]
    options += ["--method=tariff", "--method=naive-bayes", "--splits=3", "--draws=2", "--workers=1"]
    code, printed = cli("validate", tmp_path / "deaths.csv", "--out", tmp_path / "out", *options)
    assert code == 0, printed
    assert "Left out 1 of 240" in printed
    summary = json.loads((tmp_path / "out/metrics.json").read_text())
    assert [list(summary[method]) for method in CHEAP] == [["adult", "child"]] * 2
    splits = pd.read_csv(tmp_path / "out/splits.csv")
    assert len(splits) == 2 * 2 * 3 * 2
    medians = splits.groupby(["method", "module"])["csmf_accuracy"].median()
    assert summary["tariff"]["child"]["csmf_accuracy"] == pytest.approx(medians["tariff", "child"])
    assert summary["naive-bayes"]["adult"]["accuracy"] > 0.6
    assert summary["naive-bayes"]["adult"]["never_predicted"] == ["<b>Rare</b>"]
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "3 splits \N{MULTIPLICATION SIGN} 2 draws" in page
    scores = {method: summary[method]["adult"]["accuracy"] for method in CHEAP}
    worse, better = sorted(CHEAP, key=scores.get)
    assert f"{better} \N{MINUS SIGN} {worse}" in page
    assert page.index(f"<th>{better}</th>") < page.index(f"<th>{worse}</th>")
    assert f"On single deaths, {better} is best: accuracy {scores[better]:.3f}" in page
    assert f"On single deaths, {better} is best" in printed
    assert "never predicted" in page
    assert "<b>" not in page
    assert "<script" not in page


def test_sites_are_tested_by_models_that_never_saw_them(deaths, fits, tmp_path):
    summary = narrative.validate(deaths, tmp_path / "out", CHEAP, protocol="site", compute=SERIAL)
    expected = [set(deaths.ids[deaths.sites != f"Site {site}"]) for site in "ABC"]
    assert fits == [(method, ids) for ids in expected for method in CHEAP]
    assert summary["tariff"]["splits"] == 3
    assert "Site B" in (tmp_path / "out/report.html").read_text("utf-8")


def test_site_mix_resamples_each_left_out_site(deaths, fits, tmp_path):
    out = tmp_path / "out"
    summary = narrative.validate(deaths, out, "tariff", protocol="site-mix", compute=SERIAL)
    assert fits == [("tariff", set(deaths.ids[deaths.sites != f"Site {site}"])) for site in "ABC"]
    assert (summary["tariff"]["splits"], summary["tariff"]["draws"]) == (3, 100)
    true = pd.read_csv(out / "causes.csv")["true_fraction"]
    assert true.to_numpy() == pytest.approx(0.21, abs=0.05)  # the median of Beta(1, 3)
    page = (out / "report.html").read_text("utf-8")
    assert "left out in turn" in page
    assert "then resampled" in page


def test_a_named_learner_scores_the_same_beside_the_ensemble(deaths, fits, tmp_path):
    def run(*methods):
        return narrative.validate(
            deaths, tmp_path / "out", methods, settings, "holdout", 1, compute=SERIAL
        )

    settings = TINY.changed(learners=["ngram", "linear", "naive-bayes"])
    methods = ["ngram", "ensemble", "naive-bayes"]
    deaths = replace(deaths, narratives=np.where(np.arange(len(deaths)) % 3, deaths.narratives, ""))
    summary = run(*methods)
    assert [method for method, _ in fits] == methods
    assert set(summary) == {*methods, "linear", "stacked-naive-bayes"}
    page = (tmp_path / "out/report.html").read_text("utf-8")
    named, _, members = page.partition("</table>")[0].partition("Members of the ensemble")
    assert all(f"<th>{method}</th>" in named for method in methods)
    assert all(f"<th>{method}</th>" in members for method in ("linear", "stacked-naive-bayes"))
    assert summary["ngram"] == run("ngram")["ngram"]
    assert summary["ngram"]["undetermined"] > summary["ensemble"]["undetermined"]


def test_sites_that_share_no_module_are_refused(deaths, tmp_path):
    modules = np.where(np.arange(len(deaths)) % 2, "adult", "child").astype(object)
    apart = replace(deaths, modules=modules, sites=modules)
    with pytest.raises(narrative.InputError, match="nothing can be scored"):
        narrative.validate(apart, tmp_path / "out", "tariff", protocol="site", compute=SERIAL)


def test_a_method_of_fractions_has_no_accuracy(deaths, tmp_path):
    settings = {"classic": {"king_lu": {"subsets": 10, "subset_size": 4}}}
    found = narrative.validate(deaths, tmp_path / "out", "king-lu", settings, splits=1, draws=2)
    assert found["king-lu"]["accuracy"] is None
    assert found["king-lu"]["csmf_accuracy"] > 0.6


def test_an_interrupted_run_resumes_to_the_same_bytes(deaths, fits, tmp_path, monkeypatch):
    def run(name, **choices):
        narrative.validate(deaths, tmp_path / name, "tariff", splits=4, compute=SERIAL, **choices)
        return files(tmp_path / name)

    def interrupted(**choices):
        def failing(*given):
            if given[-1] == "3":
                raise KeyboardInterrupt
            return evaluate(*given)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(runner, "evaluate", failing)
            run("out", **choices)
        fits.clear()

    evaluate, unbroken = runner.evaluate, run("unbroken", draws=2)
    interrupted(draws=2)
    assert run("out", draws=2) == unbroken
    assert len(fits) == 2
    interrupted(draws=2, seed=1)
    assert files(tmp_path / "out") == unbroken
    assert run("out", draws=2) == unbroken
    assert len(fits) == 4


@pytest.mark.parametrize(
    ("methods", "choices", "design"),
    [
        (CHEAP, {}, (500, 1)),
        (CHEAP, {"splits": 20}, (20, 25)),
        (["ensemble", "tariff"], {}, (5, 100)),
        (["insilicova"], {"splits": 3}, (3, 20)),
        (["ensemble"], {"protocol": "holdout", "draws": 9}, (5, 1)),
    ],
)
def test_default_designs(methods, choices, design):
    plan = make_plan(methods, **choices)
    assert (plan.splits, plan.draws) == design


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"methods": "tarif"}, "Did you mean 'tariff'"),
        ({"protocol": "sites"}, "Did you mean 'site'"),
        ({"methods": "tariff", "train_size": 5, "compute": SERIAL}, "on split 1: Only 5 deaths"),
        ({"splits": 0}, "1 or more"),
        ({"protocol": "site", "test_size": 9}, "Leave out the `train_size` option"),
    ],
)
def test_bad_choices_are_refused(deaths, tmp_path, choices, message):
    with pytest.raises(narrative.InputError, match=message):
        narrative.validate(deaths, tmp_path / "out", **choices)
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_workers_change_nothing(deaths, tmp_path):
    for name, compute in [("one", SERIAL), ("two", Compute(2))]:
        narrative.validate(deaths, tmp_path / name, CHEAP, splits=3, draws=2, compute=compute)
    assert files(tmp_path / "one") == files(tmp_path / "two")


@pytest.mark.slow
def test_the_report_fits_a_phone(deaths, tmp_path):
    from playwright.sync_api import sync_playwright

    narrative.validate(deaths, tmp_path / "out", "tariff", splits=2, draws=5, compute=SERIAL)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 360, "height": 700}, color_scheme="dark")
        page.goto((tmp_path / "out/report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.evaluate("getComputedStyle(document.body).backgroundColor").count("255") == 3
        assert page.locator(".panels figure:visible").count() == 4
