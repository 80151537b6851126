import numpy as np
import pandas as pd
import pytest

from narrative.records.crossva import who_indicators
from narrative.records.reader import read
from narrative.runtime.downloads import FOLDER_VARIABLE
from narrative.runtime.errors import InputError
from tests.expert import indicator_inputs, reference_folder, text_table  # noqa: F401


@pytest.fixture
def form(reference):
    return read(reference / "crossva" / "who2016_v151_export.csv").form


def test_indicators_equal_the_reference(reference, form):
    expected, found = reference / "crossva" / "who2016_v151_indicators.csv", who_indicators(form)
    assert list(found) == list(text_table(expected))[1:]
    np.testing.assert_array_equal(found.to_numpy(), indicator_inputs(expected).items)


@pytest.mark.parametrize(
    ("export", "mapping"), [("who2016_v141_briefcase", "141"), ("who2016_v151_aggregate", "151")]
)
def test_the_reader_keeps_every_field_that_the_mapping_reads(reference, shared, export, mapping):
    path = shared / "data" / "exports" / f"{export}.csv"
    table = pd.read_csv(reference / "upstream" / f"2016WHOv{mapping}_to_InterVA5.csv")
    raw = text_table(path)
    fields = {
        source: raw[name]
        for source in table["Source Column ID"]
        for name in raw
        if name.endswith(source)
    }
    records = read(path)
    consented = records.statuses == ""
    pd.testing.assert_frame_equal(
        who_indicators(records.form)[consented], who_indicators(pd.DataFrame(fields))[consented]
    )


def test_prerequisites_and_unanswered_questions(form):
    form = form.assign(
        Id10019=["female", "male", "dk", "dk"], ageInYears=["25", "25", "25", "70"], age_adult=""
    )
    np.testing.assert_array_equal(who_indicators(form)["i022m"], [1, 0, np.nan, 0])


def test_a_cut_down_export_is_refused(form):
    with pytest.raises(InputError, match="Export every field"):
        who_indicators(form.iloc[:, :60])


def test_offline_the_mapping_is_found_beside_the_probbase(reference, form, tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    assert who_indicators(form, reference / "upstream").shape == (4, 353)
    with pytest.raises(InputError, match=f"2016WHOv151_to_InterVA5.csv.*{FOLDER_VARIABLE}"):
        who_indicators(form)
