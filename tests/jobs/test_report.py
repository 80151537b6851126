"""The report, on model-written deaths."""

import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest

import narrative
from narrative import InputError
from narrative.ensemble.training import fit_model
from narrative.model.stacked import StackedSubModel
from tests.exports import export_of
from tests.records.test_privacy import contents
from tests.synthetic import TINY, make_deaths, make_table

STORIES = {
    ("adult", "age_adult", 40): "He was hit by a lorry on the road and died at once",
    ("adult", "age_adult", 70): "Sudden paralysis of one side, could not speak, it was a stroke",
    ("child", "age_child_years", 3): "The child had diarrhea and vomiting for three days",
    ("neonate", "age_neonate_days", 0): "The baby was born dead, a stillbirth, and never cried",
    ("neonate", "age_neonate_days", 2): "The baby was born premature at seven months, very small",
}


def who_export(size=300):
    random, deaths = np.random.default_rng(0), []
    for number in range(size):
        (module, field, age), story = list(STORIES.items())[number % 5]
        deaths.append(
            {
                "instanceID": f"uuid:{number}",
                "Id10013": "no" if number in (5, 6) else "yes",
                "ReviewState": "rejected" if number == 7 else "",
                "Id10010": random.choice(["PRIVATE-A", "PRIVATE-B", "PRIVATE-C"]),
                "Id10017": "PRIVATE-NAME",
                "Id10019": random.choice(["male", "female"]),
                "Id10023": f"{random.choice([2022, 2023])}-06-15",
                "Id10057": random.choice(["North", "North", "north ", "South", "South"]),
                "Id10476": "" if number % 11 == 0 else f"{story}. Zorblatt {number}.",
                "age_group": module,
                field: str(age),
            }
        )
    deaths[1]["Id10057"] = "PRIVATE-STREET 12"
    return export_of("who2022", *deaths, *deaths[20:24])


@pytest.fixture(scope="module")
def who():
    return narrative.load("who")


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "export.csv"
    who_export().to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def out(export):
    return export.parent / "report"


@pytest.fixture(scope="module")
def made(who, export, out):
    return narrative.report(who, export, out)


def sheet_rows(folder, name):
    return list(openpyxl.load_workbook(folder / "report.xlsx")[name].values)


def test_every_record_is_counted_or_left_out_with_a_reason(made):
    left_out, deaths = made.tables["left_out"], made.tables["deaths"]
    assert dict(zip(left_out["row"], left_out["reason"], strict=True)) == {
        **{6: "no_consent", 7: "no_consent", 8: "rejected"},
        **dict.fromkeys(range(301, 305), "repeated"),
    }
    assert sorted([*deaths["row"], *left_out["row"]]) == list(range(1, 305))
    for column in ("listed", "estimated"):
        source, *dropped, counted, stillborn, unknown, caused = made.tables["records"][column]
        assert (source, dropped, counted) == (304, [2, 1, 4], 297)
        assert stillborn + unknown + caused == pytest.approx(297, abs=0.01)


def test_the_list_has_the_causes_of_predict(made, who, export):
    deaths = made.tables["deaths"]
    predicted = who.predict(narrative.read(export)).iloc[deaths["row"] - 1]
    for column in ("id", "cause", "who_code", "icd10", "status", "age", "sex"):
        assert list(deaths[column]) == list(predicted[column]), column
    assert "Undetermined" in set(deaths["cause"])


@pytest.mark.parametrize("by", [[], ["year"], ["sex", "age"]])
def test_the_figures_are_those_of_csmf(made, who, export, by):
    table = made.tables["_by_".join(["causes", "_and_".join(by)]) if by else "causes"]
    fractions = narrative.csmf(who, export, by=by).astype(dict.fromkeys(by, str))
    both = table.merge(fractions, on=[*by, "cause"], suffixes=("", "_csmf")).dropna()
    assert len(both) == table["fraction"].count() > 30
    np.testing.assert_allclose(both["fraction_of_all"], both["fraction_csmf"], atol=1e-6)
    np.testing.assert_allclose(both["deaths"], both["deaths_csmf"], atol=0.051)


def test_every_table_adds_up_to_the_same_total(made):
    overall = made.tables["causes"].set_index("cause")
    assert overall["fraction"].sum() == pytest.approx(1)
    split = {name: table for name, table in made.tables.items() if name.startswith("causes_by")}
    assert len(split) == 9
    for name, table in split.items():
        sums = table.groupby("cause")[["deaths", "listed"]].sum().reindex(overall.index).fillna(0)
        np.testing.assert_allclose(sums, overall[["deaths", "listed"]], atol=0.05, err_msg=name)
    groups = made.tables["groups"]
    assert set(groups.groupby("by")["counted"].sum()) == {297}
    parts = groups[["deaths", "stillbirths", "undetermined"]].sum(axis=1)
    np.testing.assert_allclose(parts, groups["counted"], atol=0.01)
    broad = made.tables["broad_groups"].query("by == 'all'")
    np.testing.assert_allclose(broad.groupby("level")["fraction"].sum(), 1)


def test_stillbirths_and_undetermined_deaths_are_no_cause_of_death(made):
    for name in ("causes", "causes_by_age", "leading_causes"):
        assert not made.tables[name]["cause"].str.contains("stillbirth|Undetermined").any()
    assert made.tables["groups"].loc[0, "stillbirths"] > 40
    assert "deaths, without stillbirths." in made.highlights[0]


def test_it_names_the_source_period_and_model_and_what_was_checked(made, out):
    assert made.about["Source"] == "export.csv: 304 records, WHO 2022 form"
    assert made.about["Period"] == "Deaths from 15 June 2022 to 15 June 2023"
    assert made.about["Model"].startswith("who ")
    assert made.tables["causes"].loc[0, "cause"] in made.highlights[0]
    basis = made.tables["causes"].set_index("cause")["basis"]
    assert (basis["Stroke"], basis["Pertussis"]) == ("checked on real deaths", "knowledge alone")
    page, summary = (out / "report.html").read_text("utf-8"), str(sheet_rows(out, "Summary"))
    for text in (*made.about.values(), made.highlights[0]):
        assert text in page
        assert text in summary


def test_the_workbook_and_the_files_hold_the_same_figures(made, out):
    causes = pd.read_csv(out / "causes.csv").set_index("cause")
    rows = {row[1]: row for row in sheet_rows(out, "All causes")}
    for cause, figures in causes[["deaths", "fraction", "lower", "upper"]].iterrows():
        assert rows[cause][4:8] == pytest.approx(list(figures), abs=1e-3)
    assert [row[0] for row in sheet_rows(out, "Deaths")[1:]] == list(made.tables["deaths"]["row"])
    assert {path.stem for path in out.glob("*.csv")} == set(made.tables)


def test_no_name_address_or_narrative_reaches_any_output(made, out):
    assert [path for path, data in contents(out) if b"PRIVATE" in data or b"Zorblatt" in data] == []
    assert b"uuid:" not in (out / "report.html").read_bytes()
    assert list(made.tables["quality_by_interviewer"]["interviewer"]) == [
        *("all", "Interviewer 1", "Interviewer 2", "Interviewer 3")
    ]
    assert list(made.tables["causes_by_area"]["area"].unique()) == ["North", "South", "other areas"]


def test_a_place_that_is_compared_with_no_other_is_not_named(who, tmp_path):
    made = narrative.report(who, who_export(30).assign(Id10057="PRIVATE-1"), tmp_path / "out")
    assert set(made.tables["deaths"]["area"]) == {"unknown"}


def test_small_and_unread_groups_say_so(model, tmp_path):
    table = make_table(150)[["id", "narrative", "sex", "age"]]
    table["district"] = ["Large"] * 120 + ["Small"] * 20 + ["Silent"] * 10
    table.loc[140:, "narrative"] = ""
    made = narrative.report(model, table, tmp_path / "out")
    areas = made.tables["causes_by_area"]
    assert dict(zip(areas["area"], areas["caution"], strict=True)) == {
        "Large": "",
        "Silent": "nothing could be read",
        "Small": "too few deaths to trust",
    }
    assert areas.query("area == 'Silent'")["fraction"].isna().all()
    assert areas["deaths"].sum() == pytest.approx(150, abs=0.05)
    assert "Silent" not in set(made.tables["leading_causes"]["group"])


def test_a_real_change_is_named_and_chance_is_not(model, tmp_path):
    table = make_table(600).assign(year=[2021, 2022] * 300)
    steady = narrative.report(model, table, tmp_path / "steady").highlights
    assert "No cause's share changed clearly between 2021 and 2022." in steady
    assert not any("stands out" in sentence for sentence in steady)
    table.loc[table["cause"] == "Drowning", ["year", "site"]] = [2022, "Site B"]
    changed = " ".join(narrative.report(model, table, tmp_path / "changed").highlights)
    assert "Drowning, which rose" in changed
    assert "Site B stands out for Drowning" in changed


def test_a_plain_table_gives_its_dates_areas_and_interviewers(model, tmp_path):
    table = make_table(6).drop(columns="site")
    table["Date"] = ["03/04/2021", "2022-01-05", "", "3/4/21", "5 May 2022", "2021"]
    table["Area"] = ["Lake", "LAKE", "Lake", "Hill", "", "Hill"]
    table["Interviewer name"] = ["PRIVATE-A", "PRIVATE-B", "private-a", "", "PRIVATE-B", ""]
    made = narrative.report(model, table, tmp_path / "out", by=["interviewer"])
    deaths = made.tables["deaths"]
    assert list(deaths["year"]) == ["2021", "2022", "unknown", "unknown", "2022", "2021"]
    assert list(deaths["area"]) == ["Lake", "Lake", "Lake", "Hill", "unknown", "Hill"]
    assert list(deaths["interviewer"].str[-1]) == list("121n2n")
    assert made.about["Period"] == "Deaths from 2021 to 2022; the year is unknown for 2"
    assert "causes_by_interviewer" in made.tables
    assert [path for path, data in contents(tmp_path) if b"private-" in data.lower()] == []


def test_interviewers_cannot_be_named_through_another_option(model, tmp_path):
    table = make_table(6).assign(agent="PRIVATE-A")
    for options in ({"by": ["agent"]}, {"site": "agent"}):
        with pytest.raises(InputError, match="names the interviewers"):
            narrative.report(model, table, tmp_path / "out", interviewer="agent", **options)
    with pytest.raises(InputError, match="no column 'agnt'"):
        narrative.report(model, table, tmp_path / "out", interviewer="agnt")


@pytest.mark.parametrize("narratives", [["He drowned in the river."], ["", " "]])
def test_narratives_alone_give_a_report_however_few(model, tmp_path, narratives):
    table = pd.DataFrame({"id": range(len(narratives)), "narrative": narratives})
    made = narrative.report(model, table, tmp_path / "out")
    assert made.about["Period"] == "The source gives no dates of death"
    assert made.highlights[0].startswith(("There are too few", "No death has a cause"))
    assert not any(name.startswith("causes_by") for name in made.tables)
    assert "nan" not in (tmp_path / "out/report.html").read_text("utf-8").split("</style>")[1]


def test_records_are_taken_as_they_were_read(model, deaths, tmp_path):
    made = narrative.report(model, deaths, tmp_path / "out")
    assert list(made.tables["deaths"]["row"]) == list(range(1, 241))
    assert set(made.tables["causes_by_area"]["area"]) == {"Site A", "Site B", "Site C"}


def test_rows_are_those_of_the_source_when_one_module_is_kept_or_a_table_joined(who, tmp_path):
    export = who_export(20)[:20]
    made = narrative.report(who, export, tmp_path / "children", module="child")
    assert list(made.tables["deaths"]["row"]) == [3, 13, 18]
    stories = pd.DataFrame({"id": ["uuid:3", "uuid:0"], "narrative": "He drowned."})
    deaths = narrative.report(who, stories, tmp_path / "joined", join=export).tables["deaths"]
    assert list(deaths["row"]) == [1, 2]
    assert deaths["interviewer"].str.startswith("Interviewer").all()


def test_users_text_stays_text(model, tmp_path):
    texts = ["=1+1", "<script>x</script>", "<r><t>x</t></r>", "007 & é"]
    table = make_table(8).assign(id=texts * 2, site=texts * 2, **{"../a:[b]": texts * 2})
    out = tmp_path / "out"
    narrative.report(model, table, out, by=["../a:[b]"], title="=<i>T</i>")
    page = (out / "report.html").read_text("utf-8")
    assert "<script>" not in page
    assert "<i>" not in page
    book = openpyxl.load_workbook(out / "report.xlsx")
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    assert [row[1] for row in sheet_rows(out, "Deaths")[1:5]] == texts
    assert pd.read_csv(out / "causes_by_a_b.csv")["../a:[b]"].str.startswith("=").sum() == 0


def test_any_id_survives_the_long_sheet(model, tmp_path):
    ids = ["_x0041_", "bell\a", "007", "last"]
    narrative.report(model, make_table(4).assign(id=ids, age=[30, None, 1.5, 2]), tmp_path / "out")
    sheet = pd.read_excel(tmp_path / "out/report.xlsx", "Deaths", engine="calamine", dtype=object)
    assert list(sheet["ID"]) == ["_x0041_", "bell\N{REPLACEMENT CHARACTER}", "007", "last"]
    assert list(sheet["Age in years"].fillna(-1)) == [30, -1, 1.5, 2]


@pytest.mark.parametrize("method", ["tariff", "king-lu"])
def test_published_methods_give_a_report(method, deaths, tmp_path, monkeypatch):
    monkeypatch.setattr("narrative.learners.published.BOOTSTRAPS", 3)
    made = narrative.report(fit_model(deaths, method, TINY), deaths.take(slice(60)), tmp_path / "o")
    assert made.tables["causes"]["fraction"].sum() == pytest.approx(1)
    codes_deaths = made.tables["quality_by_area"]["undetermined"].notna().all()
    assert codes_deaths == ("causes_by_age" in made.tables) == (method == "tariff")


def test_a_labelled_sample_calibrates_the_report(model, tmp_path):
    table, sample = make_table(60), make_deaths(30, seed=1)
    made = narrative.report(model, table, tmp_path / "out", labelled=sample)
    expected = narrative.csmf(model, table, labelled=sample)
    assert made.about["Calibrated on"] == "30 deaths with known causes"
    assert list(made.tables["causes"]["upper"]) == list(expected["upper"])


def test_each_death_is_scored_once(model, tmp_path, monkeypatch):
    scored, score = [], StackedSubModel.score
    monkeypatch.setattr(
        StackedSubModel, "score", lambda self, some: scored.append(len(some)) or score(self, some)
    )
    narrative.report(model, make_table(40), tmp_path / "out")
    assert sum(scored) == 40


@pytest.mark.parametrize("last", ["Scoring", "Estimating", "Writing"])
def test_cancelling_at_any_stage_leaves_nothing(model, tmp_path, last):
    def follow(stage, done, total):
        assert 0 <= done <= total
        if stage == last:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        narrative.report(model, make_table(10), tmp_path / "out", on_progress=follow)
    assert list(tmp_path.iterdir()) == []


def test_the_command_takes_bands_and_columns_and_repeats_itself(cli, model_folder, tmp_path):
    data, out = tmp_path / "deaths.csv", tmp_path / "out"
    make_table(40).assign(round=[1, 2] * 20).to_csv(data, index=False)
    command = ["report", data, "--out", out, "--model", model_folder]
    options = ["--ages", "0,30,60", "--by", "round", "--by", "Sex"]
    assert cli(*command, *options)[0] == 0
    first = dict(contents(out))
    assert set(pd.read_csv(out / "causes_by_age.csv")["age"]) == {
        *("0-29 years", "30-59 years", "60+ years")
    }
    assert {out / "causes_by_round.csv", out / "causes_by_round_and_sex.csv"} <= set(first)
    assert cli(*command, *options)[0] == 0
    assert dict(contents(out)) == first
    for wrong, advice in (("--ages=old", "--ages"), ("--by=rnd", "round"), ("--by=cause", "--by")):
        code, printed = cli(*command, wrong)
        assert (code, advice in printed) == (2, True)


def test_interva_keeps_its_own_fractions_and_its_undetermined_share(shared, tmp_path):
    data = pd.read_csv(shared / "data/phmrc/as_who/who2016.csv", dtype=str, nrows=120)
    model = narrative.load("interva5", probbase=shared / "reference/upstream/probbaseV5_19.csv")
    made = narrative.report(model, data, tmp_path / "out")
    fractions = narrative.csmf(model, data).set_index("cause")["deaths"]
    causes = made.tables["causes"].set_index("cause")
    np.testing.assert_allclose(causes["deaths"], fractions[causes.index], atol=0.051)
    assert made.tables["groups"].loc[0, "undetermined"] >= fractions["Undetermined"] - 0.051 > 0
    assert set(causes["basis"]) == {"knowledge alone"}
    by_sex = made.tables["causes_by_sex"]["deaths"].sum()
    assert by_sex == pytest.approx(causes["deaths"].sum(), abs=0.1)


@pytest.mark.slow
def test_the_page_fits_a_phone_and_paper(made, out):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto((out / "report.html").as_uri())
        for media, width in (("screen", 360), ("print", 688)):  # A4 within its margins
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
