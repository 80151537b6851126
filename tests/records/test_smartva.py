import pandas as pd
import pytest

from narrative.records.reader import read
from narrative.runtime.errors import InputError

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
