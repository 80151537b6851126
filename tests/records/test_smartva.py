import numpy as np
import pandas as pd
import pytest

from narrative.features.items import ItemRules
from narrative.records.asked import answers_as_asked
from narrative.records.forms.release import as_release
from narrative.records.reader import read
from narrative.runtime.errors import InputError
from tests.exports import export_of

EXPORT = pd.DataFrame(
    {
        "Generalmodule-sid": ["7", "7", "8"],
        "general3-gen_3_1": ["1", "1", "0"],
        "general5-gen_5_0": ["PRIVATE", "PRIVATE", ""],
        "general5-gen_5_2": ["1", "2", "9"],
        "general5-gen_5_4": ["1", "2", ""],
        "general5-gen_5_4a": ["60", "", ""],
        "general5-gen_5_4b": ["", "6", ""],
        "adult-adult_7_1": ["1", "0", ""],
        "adult-adult_7_c": ["chest pain", "", ""],
        "child-child_6_c": ["", "fever and cough", ""],
        "meta-instanceID": ["uuid:a", "uuid:b", "uuid:c"],
    }
)


def test_the_shortened_export_needs_no_options():
    records = read(EXPORT)
    assert records.layout == "phmrc-shortened"
    assert list(records.ids) == ["uuid:a", "uuid:b", "uuid:c"]
    assert list(records.narratives) == ["chest pain", "fever and cough", ""]
    assert list(records.sexes) == ["male", "female", ""]
    assert list(records.known_modules()) == ["adult", "child", ""]
    assert list(records.statuses) == ["", "", "no_consent"]
    assert list(records.answers) == ["adult_7_1"]


def test_its_general_section_is_private():
    assert read(EXPORT, symptoms="*").choices.columns.empty
    with pytest.raises(InputError, match="can identify a person"):
        read(EXPORT, keep="gen_5_0")


def test_the_age_group_gives_the_module_where_the_age_is_not_known():
    deaths = [{"gen_5_4": 9, "gen_5_4d": group} for group in (1, 2, 3, 9)]
    assert list(read(export_of("phmrc-shortened", *deaths)).modules) == [
        "neonate",
        "child",
        "adult",
        "",
    ]


@pytest.mark.parametrize("injuries", [["1", ""], ["3", "1 7"]])
def test_a_list_of_injuries_is_a_choice_in_every_batch(injuries):
    records = read(export_of("phmrc-shortened", *({"adult_5_2": cell} for cell in injuries)))
    assert list(records.choices["adult_5_2"]) == [cell.replace(" ", "|") for cell in injuries]


def test_health_care_experience_can_be_left_out():
    records = read(export_of("phmrc-shortened", {}), hce=False)
    assert "adult_2_2" in records.answers
    assert not {"adult_1_1a", "adult_6_1", "adult_7_1", "child_5_1"} & set(records.answers)


def test_the_same_deaths_in_the_columns_of_the_release():
    adult = {"adult_2_4": 3, "adult_2_22": 2, "adult_2_22b": 1, "adult_5_1": 1, "adult_5_2": "2"}
    child = {"child_1_8": 2, "child_1_8b": 1.5, "child_4_2": 1, "child_4_1": 9}
    records = read(export_of("phmrc-shortened", adult, child))
    release = as_release(records)
    assert list(release.choices["a2_04"]) == ["severe", ""]
    np.testing.assert_equal(
        release.quantities[["a2_22", "c1_08b", "c4_02"]].to_numpy(),
        [[30, np.nan, np.nan], [np.nan, 1500, 0]],
    )
    assert release.answers[["a5_01_1", "a5_01_2", "a5_01_8"]].iloc[0].tolist() == [0, 1, 0]
    assert list(release.unknown["c4_01"]) == [0, 1]
    assert answers_as_asked(records, 1)[0][1:] == ("Birth weight", "1.5 kilograms")


def test_the_date_of_death_is_put_together():
    dates = [{"gen_5_3a": 2016, "gen_5_3b": 2, "gen_5_3c": day} for day in (9, 99)]
    found = read(export_of("phmrc-shortened", *dates)).interview["date_of_death"]
    assert (found[0], pd.isna(found[1])) == (pd.Timestamp("2016-02-09"), True)


def test_a_stored_model_that_took_a_choice_for_yes_or_no_still_reads_it():
    records = read(export_of("phmrc-shortened", *({"adult_5_2": code} for code in (1, 3, ""))))
    items = ItemRules.of_names(["adult_5_2"]).items(records)
    np.testing.assert_equal(items[:, 0], [1, np.nan, np.nan])
