import pandas as pd
import pytest

import narrative
from tests.synthetic import TINY, make_table


@pytest.fixture
def run(cli, model_folder, tmp_path):
    def csmf(table, *options, model=model_folder):
        table.to_csv(tmp_path / "deaths.csv", index=False)
        out = tmp_path / "out"
        code, printed = cli(
            "csmf", tmp_path / "deaths.csv", "--model", model, "--out", out, *options
        )
        return printed if code else pd.read_csv(out / "csmf.csv")

    return csmf


TABLE = make_table(200, seed=1)


def test_fractions_by_sex_age_and_any_column(run, tmp_path):
    found = run(
        TABLE.assign(district=["<North>", "South"] * 100),
        "--by",
        "sex",
        "--by",
        "district",
        "--by",
        "age",
    )
    assert list(found)[:7] == ["sex", "district", "age", "cause", "fraction", "lower", "upper"]
    assert set(found["age"]) == {"15-49 years", "50-64 years", "65+ years"}
    assert found.groupby(["sex", "district", "age"])["fraction"].sum().to_numpy() == pytest.approx(
        1
    )
    assert ((found["lower"] <= found["fraction"]) & (found["fraction"] <= found["upper"])).all()
    assert found.query("sex == 'male' and cause == 'Maternal'")["upper"].max() == 0
    overall = pd.read_csv(tmp_path / "out/overall.csv").set_index("cause")["fraction"]
    assert overall.to_dict() == pytest.approx(
        TABLE["cause"].value_counts(normalize=True).to_dict(), abs=0.03
    )
    assert "&lt;North&gt;" in (tmp_path / "out/report.html").read_text()


def test_causes_are_pooled_by_a_table(run, tmp_path):
    (file := tmp_path / "groups.csv").write_text("Cause,Group\nstroke,Illness\nPneumonia,Illness\n")
    apart, pooled = (
        run(TABLE, *own).set_index("cause")["fraction"] for own in ([], ["--groups", file])
    )
    assert set(pooled.index) == {"Illness", "Drowning", "Maternal"}
    assert pooled["Illness"] == pytest.approx(apart["Stroke"] + apart["Pneumonia"])


def test_undetermined_deaths_are_counted_and_reported(run, tmp_path):
    table = TABLE.iloc[:, :5].copy()
    table.loc[:49, "narrative"] = ""
    assert run(table)["deaths"].sum() == pytest.approx(200, abs=0.3)
    assert (
        '<th>No information</th><td class="num">50</td>'
        in (tmp_path / "out/report.html").read_text()
    )
    assert "can code none of these deaths" in run(table[:50].assign(narrative="thanks"))


def test_only_the_random_sample_of_a_review_calibrates(run, tmp_path):
    review = TABLE[:80].assign(random_sample=["yes"] * 40 + ["no"] * 40, blind="yes")
    review.loc[:3, "cause"] = "Malaria"
    review.loc[40:, "cause"] = "Drowning"
    review.to_csv(every := tmp_path / "review.csv", index=False)
    review[:40].drop(columns=["random_sample", "blind"]).to_csv(
        sample := tmp_path / "sample.csv", index=False
    )
    found = run(TABLE, "--labelled", every)
    assert found.equals(run(TABLE, "--labelled", sample))
    assert 0.02 <= found.set_index("cause")["fraction"]["Malaria"] < 0.12
    review[40:].to_csv(every, index=False)
    assert "random_sample = yes" in run(TABLE, "--labelled", every)


@pytest.mark.parametrize("method", ["naive-bayes", "tariff", "king-lu", "insilicova"])
def test_published_methods_give_their_own_fractions_with_intervals(run, deaths, tmp_path, method):
    settings = TINY.changed(classic={"king_lu": {"subset_size": 4, "subsets": 20}})
    narrative.train(deaths, tmp_path / "model", method, settings)
    found = run(TABLE, model=tmp_path / "model").set_index("cause")
    assert found["fraction"].sum() == pytest.approx(1)
    assert found["fraction"]["Pneumonia"] == pytest.approx(
        (TABLE["cause"] == "Pneumonia").mean(), abs=0.12
    )
    assert 0 < (found["upper"] - found["lower"])["Pneumonia"] < 0.35


def test_groups_are_in_natural_order_and_must_exist(run):
    found = run(TABLE.assign(round=["10", "2", "", "1"] * 50), "--by", "round")
    assert list(found["round"].unique()) == ["1", "2", "10", "unknown"]
    assert "with --site" in run(TABLE.drop(columns="site", errors="ignore"), "--by", "site")


def test_the_labelled_file_may_name_its_columns_differently(run, tmp_path):
    TABLE[:40].to_csv(sample := tmp_path / "sample.csv", index=False)
    expected = run(TABLE, "--labelled", sample)
    TABLE[:40].rename(columns={"cause": "verdict"}).to_csv(sample, index=False)
    deaths = TABLE.drop(columns="cause").rename(columns={"narrative": "story"})
    found = run(deaths, "--labelled", sample, "--text", "story", "--label", "verdict")
    assert found.equals(expected)


def test_repeated_and_unusable_records_count_nowhere(run, tmp_path, monkeypatch):
    monkeypatch.setattr("narrative.jobs.reading.CHUNK", 64)
    table = TABLE.assign(consent="yes")
    refused = make_table(30, seed=2).assign(consent="no")
    assert run(pd.concat([table, refused, table[:90]])).equals(run(table))
    run(pd.concat([table, refused]))
    assert '<th>No consent</th><td class="num">30<' in (tmp_path / "out/report.html").read_text()


def test_a_published_method_takes_no_estimator_and_gives_the_same_in_chunks(deaths, monkeypatch):
    model = narrative.train(deaths, None, "tariff", TINY)
    with pytest.raises(narrative.InputError, match="fractions of its own"):
        narrative.csmf(model, deaths, estimator="em")
    whole = narrative.csmf(model, deaths, by="sex")
    monkeypatch.setattr("narrative.jobs.reading.CHUNK", 50)
    assert narrative.csmf(model, deaths, by="sex").equals(whole)


def test_stillbirths_and_undetermined_deaths_stand_apart_on_the_page(run, tmp_path):
    stories = ["The baby was stillborn, born dead."] * 30 + ["Born too early and tiny."] * 10
    table = pd.DataFrame({"narrative": stories + [""] * 10, "module": "neonate"})
    table.loc[40:, "module"] = "adult"
    found = run(table, model="phmrc").set_index("cause")["fraction"]
    assert found[["Stillbirth", "Undetermined"]].tolist() == pytest.approx([0.6, 0.2], abs=0.03)
    causes, apart = (tmp_path / "out/report.html").read_text().split("<h2>Apart from")
    assert "Stillbirth<" not in causes
    assert "Fractions of the 10 deaths that are neither" in causes
    assert "<th>Stillbirths</th>" in apart
    assert "<th>Undetermined</th>" in apart


def test_workers_give_the_fractions_of_one_process(run, monkeypatch):
    monkeypatch.setattr("narrative.jobs.csmf.DEATHS_AT_ONCE", 50)
    alone, shared = (run(TABLE, "--by", "sex", "--workers", workers) for workers in (1, 2))
    pd.testing.assert_frame_equal(shared, alone, check_exact=True)
