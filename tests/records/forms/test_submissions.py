"""What a submission holds besides answers: its review, the interview and the stated diagnosis."""

import pickle

import numpy as np
import pandas as pd
import pytest

from narrative.records.reader import read, read_chunks
from narrative.records.records import Records
from narrative.runtime.errors import InputError
from tests.exports import export_of

DROWNED = {"Id10476": "She drowned in the river.", "Id10019": "female", "age_adult": 30}


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("ReviewState", ["approved", "rejected", "hasIssues", ""]),
        ("system_review_state", ["edited", "Rejected", "", ""]),
        ("_validation_status", ["Approved", "Not Approved", "On Hold", ""]),
        (
            "_validation_status",
            ["validation_status_approved", "validation_status_not_approved", "{}", ""],
        ),
    ],
)
@pytest.mark.parametrize("death", [DROWNED | {"Id10085": "yes"}, {"narrative": "She drowned."}])
def test_a_rejected_submission_keeps_only_its_row(death, heading, cells):
    records = read(pd.DataFrame([death] * 4).assign(**{heading: cells}))
    assert list(records.statuses) == ["", "rejected", "", ""]
    assert (records.narratives[1], records.answered()[1]) == ("", False)


def test_a_rejected_submission_is_not_coded(cli, tmp_path):
    data, out = tmp_path / "export.csv", tmp_path / "causes.csv"
    pd.DataFrame([DROWNED] * 2).assign(ReviewState=["", "rejected"]).to_csv(data, index=False)
    code, printed = cli("predict", data, "--out", out, "--workers", 1)
    assert code == 0, printed
    assert list(pd.read_csv(out)["status"]) == ["coded", "rejected"]


def test_a_stated_diagnosis_is_read_only_for_a_physician():
    stated = {"Id10436": "PRIVATE cancer", "Id10464": "PRIVATE sepsis", "Id10147": "yes"}
    table = export_of("who2016-v151", stated, stated | {"Id10013": "no"})
    assert b"PRIVATE" not in pickle.dumps(read(table, symptoms="*"))
    records = read(table, for_physician=True)
    assert records.for_physician[["Id10436", "Id10464"]].to_numpy().tolist() == [
        ["PRIVATE cancer", "PRIVATE sepsis"],
        ["", ""],
    ]
    assert records.questions["Id10464"] == "Certificate, line 1a: immediate cause"
    assert records.digest() == read(table).digest()


def test_interviewers_and_areas_are_numbered_and_never_named():
    names = ["PRIVATE A", "PRIVATE B", "private  a", ""]
    table = export_of("who2022", *({"Id10010": name, "Id10057": name} for name in names))
    records = Records.concat(list(read_chunks(table, 1)))
    assert list(records.interview["interviewer"]) == [*(f"Interviewer {n}" for n in "121"), ""]
    assert list(records.interview["area"]) == ["Area 1", "Area 2", "Area 1", ""]
    assert b"PRIVATE" not in pickle.dumps(records)
    assert set(read(table.assign(site="North")).interview["area"]) == {"North"}


@pytest.mark.parametrize(
    ("died", "day", "started"),
    [
        ("2018-03-02", "", "2018-03-27T17:53:00.120+03:00"),
        ("Mar 2, 2018", "Mar 27, 2018", "5:53:00 PM"),
        ("2018-03-02T00:00:00.000Z", "2018-03-27", "17:53:00.000-05:00"),
        ("Fri Mar 02 00:00:00 UTC 2018", "", "Tue Mar 27 17:53:00 EAT 2018"),
    ],
)
def test_dates_and_times_as_the_exporters_write_them(died, day, started):
    death = {"Id10023": died, "Id10012": day, "Id10011": started}
    interview = read(export_of("who2016-v141", death, {"Id10023": "02/03/2018"})).interview
    assert interview["date_of_death"][0] == pd.Timestamp("2018-03-02")
    assert interview["started"][0] == pd.Timestamp("2018-03-27 17:53")
    assert interview[["date_of_death", "started", "ended"]].iloc[1].isna().all()


def test_a_join_brings_the_interview_and_the_reasons():
    answers = export_of("who2022", {"instanceID": "b", "Id10010": "A", "Id10147": "dk"})
    records = read(pd.DataFrame({"id": ["a", "b"], "narrative": "A fever."}), join=answers)
    assert list(records.interview["interviewer"]) == ["", "Interviewer 1"]
    assert list(records.unknown["Id10147"]) == [0, 1]


@pytest.mark.parametrize(
    "headings",
    [
        ["deceased-id1A110", "respondent-id2A140", "signs-id3B100"],
        ["person-isNeonatal", "person-isAdult", "person-q4"],
    ],
)
def test_an_unknown_who_form_is_not_read_as_a_plain_table(headings):
    table = pd.DataFrame([["male", "no", "yes"]], columns=headings).assign(story="A fever.", days=2)
    with pytest.raises(InputError, match="WHO 2014"):
        read(table, text="story")
    named = table.set_axis(["sex", "consent", *table.columns[2:]], axis=1).assign(
        id1A200=1, id1A210=1
    )
    assert list(read(named, text="story", age="days").statuses) == ["no_consent"]


@pytest.mark.parametrize(
    "bands", [("i022a", "i022d", "i022f", "i022g"), ("elder", "child", "infant", "neonate")]
)
def test_openva_bands_give_the_module(bands):
    table = pd.DataFrame(np.where(np.eye(4), "Y", ""), columns=bands).assign(midage="")
    records = read(table)
    assert list(records.known_modules()) == ["adult", "child", "child", "neonate"]
    np.testing.assert_allclose(records.band_starts, [65, 5, 28 / 365.25, 0])
    assert np.isnan(records.ages).all()
    assert list(read(table, module="neonate").ids) == ["4"]


def test_the_indicators_of_2022_have_a_layout_of_their_own():
    records = read(pd.DataFrame({"i019b": list("ynn."), "i019c": list("nny."), "i147o": "y"}))
    assert records.layout == "openva2022"
    assert list(records.sexes) == ["female", "male", "", ""]
