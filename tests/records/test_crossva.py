"""WHO 2016 exports to InterVA-5's indicators, and the departures from the published mapping."""

import numpy as np
import pytest

from narrative.records.crossva import who_indicators
from narrative.records.reader import read
from narrative.runtime.downloads import FOLDER_VARIABLE
from narrative.runtime.errors import InputError
from tests.expert import indicator_inputs, reference_folder, text_table  # noqa: F401
from tests.exports import export_of

pytestmark = pytest.mark.usefixtures("reference")


@pytest.fixture
def export(reference):
    return text_table(reference / "crossva" / "who2016_v151_export.csv")


def ticked(layout, death):
    indicators = who_indicators(read(export_of(layout, death))).iloc[0]
    return set(indicators.index[indicators == 1])


def test_indicators_equal_the_reference_but_for_the_departures(reference, export):
    path = reference / "crossva" / "who2016_v151_indicators.csv"
    found, expected = who_indicators(read(export)), indicator_inputs(path).items.copy()
    assert list(found) == list(text_table(path))[1:]
    # These adults are not in a child's band, and one's legs were swollen for three days or more.
    expected[:, found.columns.str.match("i022[e-k]")] = 0
    expected[2, found.columns.get_loc("i250a")] = 1
    np.testing.assert_array_equal(found.to_numpy(), expected)


@pytest.mark.parametrize(
    ("death", "expected"),
    [
        ({"age_child_months": 54}, "i022e"),
        ({"age_child_months": 12}, "i022e"),
        ({"age_child_months": 11}, "i022f"),
        ({"age_child_years": 0, "isChild": 1}, "i022f"),
        ({"ageInYears2": 50}, "i022b"),
        ({"ageInDays": 28}, "i022f"),
        ({"ageInDays": 1}, "i022g i022i"),
        ({"age_neonate_days": 99, "age_group": "neonate"}, "i022g"),
        ({"age_adult": 20, "Id10019": "F"}, "i019b i022c i022m"),
        ({"age_adult": 20, "Id10019": "dk"}, "i022c"),
        ({"Id10235": "face trunk"}, "i235a i235b"),
        ({"Id10260": "left_side one_arm_only"}, "i260b i260f"),
        ({"Id10173_a": "wheezing"}, "i173a"),
        ({"Id10173_nc": "stridor grunting"}, "i173a"),
        ({"Id10147": "1", "Id10148_units": "days", "Id10148_b": 14}, "i147o i148c"),
        ({"Id10147": "oui", "Id10148_a": 99, "Id10148": 99}, "i147o"),
        ({"Id10182_units": "days", "Id10182_a": 28}, "i182c"),
        ({"Id10266_units": "months", "Id10266_b": 2, "Id10266": 2}, "i266a"),
        ({"Id10184_a": 4}, "i184a"),
        ({"Id10358_units": "weeks", "Id10359_a": 2}, "i358a"),
        ({"Id10367": 99}, ""),
    ],
)
def test_what_an_answer_ticks(death, expected):
    assert ticked("who2016-v151", death) == set(expected.split())


def test_the_first_version_gives_a_duration_in_several_columns():
    assert ticked("who2016-v141", {"Id10120": 25, "Id10121": 0}) == {"i120b"}
    assert ticked("who2016-v141", {"Id10122": 2}) == {"i120a"}


def test_a_cut_down_export_is_refused(export):
    with pytest.raises(InputError, match="Export every field"):
        who_indicators(read(export.iloc[:, :120]))


def test_offline_the_mapping_is_found_beside_the_probbase(reference, export, tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    records = read(export)
    assert who_indicators(records, reference / "upstream").shape == (4, 353)
    with pytest.raises(InputError, match=f"2016WHOv151_to_InterVA5.csv.*{FOLDER_VARIABLE}"):
        who_indicators(records)
