"""The layouts that are recognised with no options, and joins between them."""

import logging
import re

import numpy as np
import pandas as pd
import pytest

from narrative.features.items import ItemRules
from narrative.records.reader import read, read_chunks
from narrative.records.records import Records
from narrative.runtime.errors import InputError

# Model-written submissions: an adult, a neonate whose age was reported, and a refusal.
SUBMISSIONS = {
    "respondent/Id10007": ["PRIVATE-1", "PRIVATE-2", "PRIVATE-3"],
    "respondent/age": ["55", "30", "61"],
    "respondent/Id10013": ["yes", "yes", "no"],
    "consented/who/Id10017": ["PRIVATE-4", "PRIVATE-5", ""],
    "consented/who/Id10019": ["female", "undetermined", ""],
    "consented/who/Id10023": ["May 12, 2017", "2018-01-02", ""],
    "consented/who/ageInDays": ["14,610", "NaN", ""],
    "consented/who/ageInYears2": ["40", "", ""],
    "consented/who/age_neonate_days": ["", "3", ""],
    "consented/who/isAdult": ["1.0", "0", ""],
    "consented/who/isNeonatal2": ["", "1", ""],
    "consented/history/Id10127": ["yes", "", ""],
    "consented/signs/id10147": ["yes", "DK", ""],
    "consented/signs/Id10148": ["21", "99", ""],
    "consented/signs/Id10150": ["severe", "Ref", ""],
    "consented/signs/Id10219": ["no", "no", ""],
    "consented/Id10436": ["PRIVATE cancer", "", ""],
    "consented/narrat/Id10476": ["She had a fever.", "", "PRIVATE words"],
    "consented/narrat/Id10476_note": ["PRIVATE-6", "", ""],
    "consented/narrat/Id10477": ["Fever None", "", ""],
    "meta/instanceID": ["uuid:a", "uuid:b", "uuid:c"],
}
EXPORTERS = {
    "central": lambda name: name.replace("/", "-"),
    "bare": lambda name: name.split("/")[-1],
    "aggregate": lambda name: name.replace("/", ":"),
    "r": lambda name: name.replace("/", "."),
    "kobo": lambda name: name.replace("meta/instanceID", "_uuid"),
    "kobo-labels": lambda name: re.sub(r".*/(.d10\w+)", r"(\1) Did (s)he - or not?", name),
}


def everything_in(records):
    return str([np.asarray(value).tolist() for value in vars(records).values()])


@pytest.mark.parametrize("exporter", EXPORTERS)
def test_who_exports(tmp_path, exporter):
    path = tmp_path / "export.csv"
    table = pd.DataFrame(SUBMISSIONS).rename(columns=EXPORTERS[exporter])
    table.to_csv(path, index=False, sep=";" if "kobo" in exporter else ",")
    records = read(path, keep=["year"])
    assert records.layout == "who2016-v151"
    assert list(records.ids) == ["uuid:a", "uuid:b", "uuid:c"]
    assert list(records.narratives) == ["She had a fever.", "", ""]
    assert list(records.sexes) == ["female", "", ""]
    assert list(records.modules) == ["adult", "neonate", ""]
    assert list(records.statuses) == ["", "", "no_consent"]
    assert list(records.extra["year"]) == ["2017", "2018", ""]
    np.testing.assert_equal(records.ages, [40, 3 / 365.25, np.nan])
    assert records.answers.iloc[0].to_dict() == {"Id10127": 1, "Id10147": 1, "Id10219": 0}
    np.testing.assert_equal(records.quantities["Id10148"].to_numpy(), [21, np.nan, np.nan])
    assert records.choices.iloc[0].to_dict() == {"Id10150": "severe", "Id10477": "fever|none"}
    assert records.questions["Id10147"] == "Fever"
    assert "PRIVATE" not in everything_in(records)
    assert list(read(path, hce=False).answers) == ["Id10147", "Id10219"]


def test_split_choices_are_joined_again():
    table = pd.DataFrame(SUBMISSIONS).drop(columns="consented/narrat/Id10477")
    options = {"Id10477/Fever": [1, 0, 0], "Id10477/None": [1, 0, 0], "Id10477/dk": [0, 1, 0]}
    records = read(table.assign(**options, **{"Id10479/dk": [0, 1, 0]}))
    assert list(records.choices["Id10477"]) == ["fever|none", "", ""]


@pytest.mark.parametrize("option", [{"id": "Id10017"}, {"keep": ["Id10007"]}, {"site": "Id10023"}])
def test_no_option_lets_an_identifier_out(option):
    with pytest.raises(InputError, match="identify a person"):
        read(pd.DataFrame(SUBMISSIONS), **option)


@pytest.mark.parametrize(
    ("file", "layout", "size", "refusals"),
    [
        ("data/exports/who2016_v141_briefcase.csv", "who2016-v141", 21, 5),
        ("data/exports/who2016_v151_aggregate.csv", "who2016-v151", 7, 0),
        ("data/exports/who2022_central_bare_names.csv", "who2022", 23, 5),
        ("data/exports/who2022_central_split_choices.csv", "who2022", 23, 5),
        ("reference/crossva/who2016_v151_export.csv", "who2016-v151", 4, 0),
    ],
)
def test_real_exports(shared, file, layout, size, refusals):
    records = read(shared / file)
    assert (records.layout, len(records)) == (layout, size)
    consented = records.take(records.statuses == "")
    assert len(consented) == size - refusals
    assert all(name.startswith("uuid:") for name in records.ids)
    assert np.isfinite(consented.ages).all()
    assert consented.answered().all()
    assert "PRIVATE" not in everything_in(records)


def test_the_exporter_does_not_change_the_deaths(shared):
    bare = read(shared / "data/exports/who2022_central_bare_names.csv")
    assert read(shared / "data/exports/who2022_central_split_choices.csv").digest() == bare.digest()


def test_a_blank_means_no_only_in_the_2012_coding():
    old = read(pd.DataFrame({"ID": ["a"], "elder": "Y", "midage": "", "male": "Y", "fever": "."}))
    new = read(pd.DataFrame({"ID": ["a"], "i022a": "y", "i022b": "", "i019b": "Y", "i147o": "-"}))
    np.testing.assert_equal(old.answers.to_numpy(), [[1, 0, 1, np.nan]])
    np.testing.assert_equal(new.answers.to_numpy(), [[1, np.nan, 1, np.nan]])
    assert (old.sexes[0], new.sexes[0]) == ("male", "female")


@pytest.mark.parametrize(
    ("file", "answers"),
    [
        ("interva4/randomva1.csv", 245),
        ("interva5/randomva5.csv", 353),
        ("tariff/randomva3.csv", 168),
    ],
)
def test_openva_samples_keep_every_indicator(shared, file, answers):
    records = read(shared / "reference" / file)
    assert records.answers.shape[1] == answers
    assert set(np.unique(records.answers.fillna(2))) == {0, 1, 2}


@pytest.mark.parametrize("file", ["adult_release_dar", "child_release", "neonate_release"])
def test_only_medical_columns_of_the_release_are_features(shared, file):
    path = shared / f"data/phmrc/{file}.csv"
    records = read(path, symptoms="*")
    columns = [*records.answers, *records.quantities, *records.choices]
    assert len(columns) > 100
    assert all(re.fullmatch(r"(a[1-6]|c[1-5])_[\d_]+[ab]?", name) for name in columns)
    assert set(records.questions) == set(columns)
    assert not records.quantities.isin([999, 9999]).any().any()
    assert records.choices.nunique().max() <= 8  # no free text

    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    others = table.filter(regex=r"^(gs_(?!text34)|va\d|site|newid|g[24]_|word_)|\d[dmy]$").columns
    table[others] = table[others].to_numpy()[::-1]
    rules = ItemRules.fit(records)
    np.testing.assert_equal(rules.items(read(table)), rules.items(records))


def test_health_care_and_word_items_are_switches():
    table = pd.DataFrame(
        {"a1_01_1": ["Yes"], "a2_01": 999, "a2_02": "No", "a6_01": "Yes", "word_cough": 3}
    )
    assert list(read(table).answers) == ["a1_01_1", "a2_02", "a6_01"]
    assert read(table).quantities.isna().all().all()
    assert read(table, hce=False, word_items=True).answers.to_dict("list") == {
        "a2_02": [0],
        "word_cough": [1],
    }


def test_the_narrative_release_with_all_its_answers(shared):
    folder = shared / "data/phmrc"
    alone = read(folder / "narratives.csv")
    files = ["adult_indicators.csv", "child_release.csv", "neonate_release.csv"]
    joined = read(folder / "narratives.csv", join=[folder / name for name in files])
    assert (len(alone), alone.layout) == (9600, "phmrc-narratives")
    assert (joined.narratives == alone.narratives).all()
    assert joined.answered().all()
    assert np.nanmax(alone.ages) == 102
    assert np.nanmedian(alone.ages[alone.modules == "neonate"]) < 3 / 365
    drowned = joined.answers["c4_47_3"] == 1
    assert (joined.causes[drowned] == "Drowning").mean() > 0.9
    assert len(read(folder / "narratives_sample.xlsx")) == 300


STORIES = pd.DataFrame(
    {"id": [1, 2, 1, 3], "module": ["child", "adult", "adult", "adult"], "narrative": "a"}
)


def test_a_join_keeps_rows_and_order_and_matches_on_module(caplog):
    adults = pd.DataFrame({"ID": ["1.0", "2", "9"], "module": "Adult", "fever": ["y", "n", "y"]})
    children = pd.DataFrame({"id": [1], "module": "child", "cough": "y", "cause": "TB", "age": 2})
    with caplog.at_level(logging.INFO):
        records = read(STORIES, join=[adults, children])
    np.testing.assert_equal(
        records.answers.to_numpy(), [[np.nan, 1], [0, np.nan], [1, np.nan], [np.nan, np.nan]]
    )
    assert (list(records.causes), records.ages[0]) == (["TB", "", "", ""], 2)
    assert "1 of 4 deaths found no partner" in caplog.text
    chunks = read_chunks(STORIES, 1, join=[adults, children])
    assert Records.concat(list(chunks)).digest() == records.digest()


@pytest.mark.parametrize(
    ("partners", "message"),
    [
        ([{"id": [2, 2], "fever": "yes"}], r"duplicate IDs \(deaths number 2\)"),
        ([{"id": [1], "fever": "yes"}], r"duplicate IDs \(deaths number 3\).*module column"),
        ([{"id": [8], "fever": "yes"}], "would add nothing"),
        ([{"fever": ["yes"]}], "no ID column"),
        ([{"id": [2], "fever": "yes"}, {"id": [2], "fever": "no"}], "other answers.*fever"),
    ],
)
def test_a_join_never_guesses(partners, message):
    with pytest.raises(InputError, match=message):
        read(STORIES, join=[pd.DataFrame(partner) for partner in partners])


def test_a_refusal_withholds_joined_answers():
    stories = pd.DataFrame({"id": [1, 2], "narrative": "a", "consent": ["no", "yes"]})
    records = read(stories, join=pd.DataFrame({"id": [1, 2], "fever": "yes"}))
    assert list(records.answered()) == [False, True]
