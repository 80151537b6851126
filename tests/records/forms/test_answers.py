"""Answers of WHO exports: versions, codes, durations, and what a country adds. All are invented."""

import numpy as np
import pandas as pd
import pytest

from narrative.records.asked import answers_as_asked
from narrative.records.forms.questionnaire import WHO_VERSIONS
from narrative.records.reader import read
from narrative.records.records import DONT_KNOW, REFUSED, UNREADABLE, Records
from narrative.runtime.errors import InputError
from tests.exports import export_of


def read_deaths(layout, *deaths, **options):
    return read(export_of(layout, *deaths), **options)


@pytest.mark.parametrize("layout", WHO_VERSIONS)
def test_the_columns_tell_the_version_whatever_a_country_adds_or_drops(layout):
    table = export_of(layout, {"Id10147": "yes", "Id10999": "yes", "village": "A"})
    assert read(table).layout == layout
    assert read(table.drop(columns=["Id10220", "Id10007", "ageInDays"])).layout == layout


def test_a_type_does_not_depend_on_the_batch():
    few = read_deaths("who2016-v151", {"Id10150": "dk"})
    many = read_deaths("who2016-v151", {"Id10150": "mild", "Id10147": "yes", "Id10183": 1})
    for table in ("answers", "quantities", "choices"):
        assert list(getattr(few, table)) == list(getattr(many, table))


def test_a_question_has_the_type_and_wording_of_its_version():
    old = read_deaths("who2016-v151", {"Id10376": "yes", "Id10173_a": "wheezing"})
    new = read_deaths("who2022", {"Id10376": "before", "Id10173_a": "yes"})
    assert (old.answers["Id10376"][0], new.choices["Id10376"][0]) == (1, "before")
    assert old.answers["Id10173_a"][0] == new.answers["Id10173_a"][0] == 1
    changed = (208, 227, 253, 260, 261, 294, 304, 306, 323, 324, 376, 377, 414)
    assert all(old.questions[f"Id10{n}"] != new.questions[f"Id10{n}"] for n in changed)


@pytest.mark.parametrize(
    "words",
    [
        "yes,no,dk,ref,male,female",
        "1,0,9,8,1,2",
        "1.00,.00,99,88,1.00,2.00",
        "Y,N,DK,Ref,M,F",
        "TRUE,FALSE,Don't know,Refused,Male,Female",
        "Oui,Non,Ne sait pas,Refus de repondre,Masculin,Féminin",
        "Sí,No,No sabe,Rehusó,Hombre,Mujer",
        "S,N,Não sabe,Recusou,Homem,Mulher",
        "Ndiyo,Hapana,Sijui,Amekataa,Mwanaume,Mwanamke",
        "1 - Yes,2 - No,UNK,ref,2 - Male,1 - Female",
        "Checked,Unchecked,ASKU,ref,Male (1),Female (0)",
    ],
)
def test_answers_and_sex_in_other_codes(words):
    *answers, male, female = words.split(",")
    cells = {"Id10147": [*answers, "#NULL!"], "Id10260": [*answers, ""], "Id10476_audio": ""}
    records = read(pd.DataFrame(cells | {"Id10019": [male, female, "", "", ""]}))
    np.testing.assert_equal(records.answers["Id10147"].to_numpy(), [1, 0, *[np.nan] * 3])
    assert list(records.choices["Id10260"]) == ["yes", "no", "", "", ""]
    assert list(records.unknown["Id10147"]) == [0, 0, DONT_KNOW, REFUSED, 0]
    assert list(records.sexes[:2]) == ["male", "female"]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"Id10147": ["1", "2"]}, "1 and 2 can be yes and no in either order"),
        ({"Id10147": ["N", "H"]}, r"N may be yes \(ndiyo\)"),
        ({"Id10147": ["Y", "T"]}, r"T may be no \(tidak\)"),
        ({"Id10019": ["1", "0"]}, "0 and 1 can be male and female"),
        ({"Id10019": ["M", "H"]}, "M may be female"),
        ({"Id10147": ["ja", "nein"] * 10}, "most answers to yes/no questions"),
    ],
)
def test_an_ambiguous_code_names_its_cause(cells, cause):
    with pytest.raises(InputError, match=cause):
        read(pd.DataFrame(cells).assign(Id10476="A fever."))


def test_t_is_true_in_a_plain_table_unless_y_is_its_yes():
    assert list(read(pd.DataFrame({"fever": ["T", "F"]})).answers["fever"]) == [1, 0]
    with pytest.raises(InputError, match="tidak"):
        read(pd.DataFrame({"fever": ["Y", "T"], "cough": ["T", "T"]}))


def test_what_a_country_adds_is_unanswered_and_reported(caplog):
    added = {"Id10147": "maybe", "Id10150": "extreme", "Id10235": "face upper_back", "q_net": "yes"}
    records = read_deaths("who2022", added, {"Id10147": "yes", "Id10235": "dk"})
    np.testing.assert_equal(records.answers["Id10147"].to_numpy(), [np.nan, 1])
    assert records.choices[["Id10150", "Id10235"]].iloc[0].tolist() == ["", "face"]
    assert list(records.unknown["Id10235"]) == [UNREADABLE, DONT_KNOW]
    assert "q_net" not in records.answers
    assert "not used: q_net." in caplog.text
    assert "1 in Id10147, 1 in Id10150, 1 in Id10235" in caplog.text
    assert "maybe" not in caplog.text


@pytest.mark.parametrize(
    ("layout", "cells", "total", "amount", "words"),
    [
        ("who2022", {"Id10148_units": "months", "Id10148_c": 2}, "Id10148", 60, "2 months"),
        ("who2022", {"Id10148_a": 1}, "Id10148", 1, "1 day"),
        ("who2022", {"Id10120": "1.095"}, "Id10120", 1095, "1095 days"),
        ("who2022", {"Id10148": 5}, "Id10148", 5, "5 days"),
        (
            "who2022",
            {"Id10148_units": "days", "Id10148_b": 3, "Id10148_c": 2},
            "Id10148",
            3,
            "3 days",
        ),
        ("who2022", {"Id10148_units": "DK", "Id10148": 0}, "Id10148", np.nan, "Don't know"),
        ("who2022", {"Id10148_a": 88, "Id10148": 88}, "Id10148", np.nan, "Refused"),
        (
            "who2022",
            {"id10196_unit": "hours", "Id10196": 99, "Id10197": 4},
            "Id10197",
            np.nan,
            "Don't know",
        ),
        ("who2022", {"Id10216_units": "days", "Id10216_b": 99}, "Id10216", 2376, "99 days"),
        ("who2022", {"Id10413_a": "months", "Id10413_d": 73}, "Id10413_years", 6, "73 months"),
        (
            "who2016-v151",
            {"Id10266_units": "days", "Id10266_a": 15, "Id10266": 0.5},
            "Id10266_days",
            15,
            "15 days",
        ),
        ("who2016-v141", {"Id10122": 2, "Id10121": 0}, "Id10120", 14, "2 weeks"),
        ("who2016-v151", {"id10120_unit": "years", "Id10122": 2}, "Id10120", 730, "2 years"),
    ],
)
def test_a_duration_has_one_unit_and_is_shown_as_given(layout, cells, total, amount, words):
    records = read_deaths(layout, cells)
    np.testing.assert_allclose(records.quantities[total], [amount], rtol=1e-6)
    assert [(column, answer) for column, _, answer in answers_as_asked(records, 0)] == [
        (total, words)
    ]


def test_answers_as_asked_follow_the_form_and_leave_out_what_was_skipped():
    death = {
        "Id10235": "trunk face",
        "Id10173": "yes",
        "Id10173_a": "yes",
        "Id10153": "no",
        "Id10151": "nightly",
        "Id10150": "Ref",
        "Id10148_units": "months",
        "Id10148_c": 1,
        "Id10147": "yes",
        "Id10125": "dk",
        "Id10436": "They said cancer.",
    }
    records = read(export_of("who2022", {}, death).iloc[:, ::-1], for_physician=True)
    assert answers_as_asked(records, 0) == []
    assert [tuple(asked[1:]) for asked in answers_as_asked(records, 1)] == [
        ("Diagnosed before death: tuberculosis", "Don't know"),
        ("Fever", "Yes"),
        ("Duration of fever", "1 month"),
        ("Severity of the fever", "Refused"),
        ("Pattern of the fever", "Only at night"),
        ("Cough", "No"),
        ("Wheezing", "Yes"),
        ("Site of the rash", "Face; Trunk or abdomen"),
    ]
    assert records.interview[["asked", "dont_know"]].to_numpy().tolist() == [[0, 0], [8, 1]]


def test_deaths_of_two_versions_are_each_shown_in_their_own():
    parts = [read_deaths(layout, {"Id10208": "yes"}) for layout in ("who2016-v151", "who2022")]
    records = Records.concat(parts)
    wordings = [answers_as_asked(records, row)[0].wording for row in (0, 1)]
    assert wordings == ["Stiff neck", "Stiff or painful neck"]


def test_answers_as_asked_in_other_layouts():
    release = read(
        pd.DataFrame({"a2_03": [4], "a2_04": "Mild", "a2_02": "Yes", "a2_07": "Don't Know"})
    )
    assert [asked.answer for asked in answers_as_asked(release, 0)] == [
        "Yes",
        "4",
        "Mild",
        "Don't know",
    ]
    plain = read(pd.DataFrame({"fever": ["yes", "no"], "cough": ["", "yes"]}))
    assert answers_as_asked(plain, 0) == [("fever", "fever", "Yes")]


@pytest.mark.parametrize(
    ("layout", "cells", "days"),
    [
        ("who2016-v141", {"age_child_days": 99}, 99),
        ("who2016-v141", {"age_neonate_minutes": 720}, 0.5),
        ("who2022", {"age_neonate_days": 99}, np.nan),
        ("who2022", {"ageInDays": -3, "age_adult": 40}, 14610),
        ("who2022", {"ageInDays2": 10, "ageInYears2": 1, "age": 55}, 365.25),
    ],
)
def test_the_age_fields(layout, cells, days):
    np.testing.assert_allclose(read_deaths(layout, cells).ages * 365.25, [days])


def test_an_added_question_under_labels_is_reported_and_a_note_is_not(caplog):
    cells = {"(Id10476) The story": ["A fever."], "Slept under a net?": "Yes", "Read this out": ""}
    read(pd.DataFrame(cells))
    assert "not used: Slept under a net?." in caplog.text


def test_an_ignored_duration_is_not_rebuilt_from_its_amounts():
    assert "Id10148" not in read_deaths("who2022", {"Id10148_a": 2}, ignore="Id10148").quantities


@pytest.mark.parametrize("heading", ["Sexe", "sexo", "Jinsia", "Sex of deceased"])
def test_the_heading_of_the_sex_in_other_words(heading):
    table = pd.DataFrame({heading: ["M", "F"], "narrative": "Fever."})
    assert list(read(table).sexes) == ["male", "female"]
