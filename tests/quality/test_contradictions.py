import pandas as pd
import pytest

from narrative import read
from narrative.quality.contradictions import CHECKS, contradictions
from tests.exports import export_of

WOMAN = {"Id10013": "yes", "Id10019": "female", "age_group": "adult", "age_adult": "30"}
NEWBORN = {"Id10013": "yes", "Id10019": "male", "age_group": "neonate", "age_neonate_days": "0"}
ILL_3_DAYS = {"id10120_unit": "days", "Id10120_1": "3"}
FEVER = {"Id10147": "yes", "Id10148_units": "days"}
# The start of each check's wording, a death that passes it, and the answers that make it fail.
CASES = [
    ("Male", WOMAN | {"Id10305": "yes"}, {"Id10019": "male"}),
    ("Pregnant, and aged", WOMAN | {"Id10305": "yes"}, {"age_adult": "75"}),
    ("Pregnant after", WOMAN | {"Id10305": "yes"}, {"Id10299": "yes"}),
    ("Born dead", NEWBORN | {"Id10114": "yes", "Id10104": "no"}, {"Id10104": "yes"}),
    ("Both small", NEWBORN | {"Id10363": "yes", "Id10365": "dk"}, {"Id10365": "yes"}),
    ("An injury", WOMAN | {"Id10077": "yes", "Id10098": "yes"}, {"Id10099": "yes"}),
    ("A symptom", WOMAN | {"Id10153": "dk", "Id10157": "yes"}, {"Id10153": "no"}),
    ("Fever or", WOMAN | ILL_3_DAYS | FEVER | {"Id10148_b": "4"}, {"Id10148_b": "21"}),
    ("Ill for", NEWBORN | {"Id10120_0": "1"}, {"Id10120_0": "20"}),
    ("An age far", WOMAN | {"ageInDays": "11000"}, {"ageInDays": "400"}),
    (
        "Interviewed",
        WOMAN | {"Id10023": "2024-03-01", "Id10011": "2024-03-01T09:00:00"},
        {"Id10023": "2024-03-02"},
    ),
]


@pytest.mark.parametrize(("check", "sound", "fault"), CASES, ids=[case[0] for case in CASES])
def test_each_contradiction_is_found_and_no_other(check, sound, fault):
    found = contradictions(read(export_of("who2022", sound, sound | fault)))
    assert not found.iloc[0].any()
    assert [name[: len(check)] for name in found.columns[found.iloc[1]]] == [check]


def test_every_check_has_a_case():
    assert len(CASES) == len(CHECKS)


def test_a_plain_table_is_checked_by_its_headings():
    table = pd.DataFrame({"sex": ["m", "f", "m"], "age": 30, "Pregnant": ["yes", "yes", "no"]})
    assert list(contradictions(read(table)).any(axis=1)) == [True, False, False]


def test_real_answers_seldom_contradict_each_other(shared):
    found = contradictions(read(shared / "data/phmrc/as_who/who2016.csv")).any(axis=1)
    assert 0 < found.mean() < 0.01
