"""What made-up deaths on each form come to as findings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from narrative.features.findings import findings_of, reported_by, sources, wording
from narrative.records.records import Records

WHO_2016, WHO_2022 = "who2016-v151", "who2022"
RELEASE, INDICATORS = "phmrc-release", "phmrc-indicators"
ODK = "phmrc-shortened"
YES, NO, UNKNOWN = True, False, None


def death(layout, cells, module="adult", sex="female", age=np.nan):
    """One death. In `cells`, True and False are yes and no, and text is a choice."""

    def table(kinds, dtype):
        kept = {name: [cell] for name, cell in cells.items() if type(cell) in kinds}
        return pd.DataFrame(kept, index=range(1), dtype=dtype)

    return Records.of(
        1,
        layout=layout,
        modules=[module],
        sexes=[sex],
        ages=[age],
        answers=table([bool], np.float32),
        quantities=table([int, float], np.float32),
        choices=table([str], object),
    )


def found(finding, *arguments, **options):
    value = findings_of(death(*arguments, **options))[finding].item()
    return None if np.isnan(value) else bool(value)


@pytest.mark.parametrize(
    ("layout", "cough", "long_cough"),
    [
        (WHO_2016, "Id10153", {"Id10154": 150}),
        (WHO_2022, "Id10153", {"Id10154": 150}),
        (RELEASE, "a2_32", {"a2_33": 150}),
        (INDICATORS, "a2_32", {"a2_33": YES}),
    ],
)
def test_a_follow_up_is_no_after_a_no_and_unknown_after_a_dont_know(layout, cough, long_cough):
    finding = "cough_4_months_or_more"
    assert found(finding, layout, {cough: YES, **long_cough}) is YES
    assert found(finding, layout, {cough: YES}) is UNKNOWN
    assert found(finding, layout, {cough: NO}) is NO
    assert found(finding, layout, {}) is UNKNOWN


def test_the_releases_filler_after_a_dont_know_is_not_a_no():
    assert found("coughed_blood", RELEASE, {"a2_35": NO}) is UNKNOWN
    assert found("cough_3_weeks_or_more", RELEASE, {"a2_32": YES, "a2_33": 0}) is UNKNOWN


@pytest.mark.parametrize(
    ("layout", "cells", "finding", "expected"),
    [
        (WHO_2016, {"Id10077": NO}, "drowning", NO),
        (WHO_2016, {"Id10077": NO}, "violence", NO),
        (WHO_2022, {"Id10077": NO}, "self_inflicted", NO),
        (WHO_2022, {"Id10085": YES}, "injury", YES),
        (WHO_2022, {"Id10077": YES, "Id10083": YES}, "drowning", NO),
        (WHO_2022, {"Id10077": YES}, "drowning", UNKNOWN),
        (WHO_2022, {"Id10077": YES, "Id10077_a": "less"}, "fever", UNKNOWN),
        (WHO_2022, {"Id10077": YES, "Id10084": YES, "Id10099": YES}, "self_inflicted", YES),
        (WHO_2022, {"Id10077": YES, "Id10098": YES}, "inflicted_by_other", NO),
        (WHO_2022, {"Id10077": YES, "Id10092": YES}, "violence", YES),
        (INDICATORS, {"a5_01_2": YES, "a5_02": NO, "a5_04": NO}, "fall", YES),
        (INDICATORS, {"a5_01_2": YES, "a5_02": NO, "a5_04": NO}, "burns", NO),
        (INDICATORS, {"a5_01_2": YES, "a5_02": NO, "a5_04": YES}, "fall", UNKNOWN),
        (RELEASE, {"a5_01_2": YES, "a5_02": NO, "a5_04": 3650}, "injury", UNKNOWN),
        (RELEASE, {"a5_01_8": NO, "a5_02": NO, "a5_04": 0}, "injury", NO),
        (RELEASE, {"a5_01_9a": NO, "a5_02": NO}, "other_injury", YES),
        (RELEASE, {"a5_01_1": NO, "a5_01_9a": NO, "a5_02": NO}, "other_injury", NO),
        (RELEASE, {"a5_01_5": YES, "a5_02": YES}, "self_inflicted", UNKNOWN),
        (RELEASE, {"a5_01_7": YES, "a5_02": YES}, "self_inflicted", YES),
        (ODK, {"adult_5_1": NO}, "drowning", NO),
        (ODK, {"adult_5_1": YES, "adult_5_2": "4", "adult_5_3": YES}, "self_inflicted", YES),
        (ODK, {"adult_5_1": YES, "adult_5_2": "2", "adult_5_5_days": 30}, "fall", YES),
        ("openva2016", {"i077o": NO}, "drowning", NO),
        ("openva2012", {"injury": YES, "suicide": YES}, "self_inflicted", YES),
    ],
)
def test_injuries(layout, cells, finding, expected):
    assert found(finding, layout, cells) is expected


@pytest.mark.parametrize(
    ("layout", "cells", "expected"),
    [
        (WHO_2016, {"Id10305": YES}, YES),
        (WHO_2016, {"Id10305": NO, "Id10306": YES}, YES),
        (WHO_2016, {"Id10305": NO, "Id10306": NO}, NO),
        (WHO_2016, {"Id10305": NO}, UNKNOWN),
        (WHO_2016, {"Id10310": YES}, NO),
        (WHO_2016, {"Id10299": YES}, NO),
        (WHO_2022, {"Id10305": NO, "Id10312": YES}, YES),
        (WHO_2022, {"Id10305": NO, "Id10313": YES, "Id10314": YES}, YES),
        (WHO_2022, {"Id10305": NO, "Id10313": NO, "Id10334": YES}, YES),
        (WHO_2022, {"Id10305": NO, "Id10313": YES, "Id10306": NO, "Id10308": YES}, NO),
        (WHO_2022, {"Id10299": YES, "Id10305": YES}, YES),
        (WHO_2022, {"Id10310": YES}, NO),
        (WHO_2022, {"Id10147": YES}, UNKNOWN),
        (RELEASE, {"a3_10": NO, "a3_18": YES}, YES),
        (RELEASE, {"a3_10": NO, "a3_18": NO}, NO),
        (ODK, {"adult_3_10": NO, "adult_3_17": YES}, YES),
        (ODK, {"adult_3_10": NO, "adult_3_18": NO}, NO),
        ("openva2016", {"i310o": YES}, NO),
        ("openva2012", {"del_6wks": YES}, YES),
    ],
)
def test_pregnant_or_recently(layout, cells, expected):
    assert found("pregnant_or_recently", layout, cells) is expected


def test_a_man_was_not_pregnant_but_sex_alone_gives_no_findings():
    assert found("retained_placenta", WHO_2022, {"Id10147": YES}, sex="male") is NO
    assert findings_of(death(WHO_2022, {}, sex="male")).isna().all(axis=None)


@pytest.mark.parametrize(
    ("layout", "cells", "days", "expected"),
    [
        (WHO_2022, {"Id10114": YES}, 0, YES),
        (WHO_2022, {"Id10114": NO}, 0, NO),
        (WHO_2022, {"Id10104": NO, "Id10109": YES}, 0, NO),
        (WHO_2022, {"Id10104": NO, "Id10109": NO, "Id10110": NO}, 0, YES),
        (WHO_2022, {"Id10104": NO}, 0, UNKNOWN),
        (WHO_2016, {"Id10147": NO}, 1, NO),
        (WHO_2016, {}, 1, UNKNOWN),
        (RELEASE, {"c1_11": "dead"}, 0, YES),
        (RELEASE, {"c1_11": "dead", "c1_12": YES}, 0, NO),
        (ODK, {"child_1_11": "2"}, 0, YES),
        ("openva2016", {"i022j": YES, "i147o": NO}, np.nan, NO),
        ("openva2012", {"no_life": YES}, np.nan, YES),
    ],
)
def test_born_dead(layout, cells, days, expected):
    assert found("born_dead", layout, cells, "neonate", age=days / 365.25) is expected


def test_a_stillborn_baby_had_no_illness_on_any_form():
    filler = {"c1_15": YES, "c3_12": YES, "c1_20": 0}
    for layout, cells in [(WHO_2022, {"Id10114": YES}), (RELEASE, filler)]:
        for finding in ("fever", "ever_suckled", "illness_began_on_first_day"):
            assert found(finding, layout, cells, "neonate") is NO


def test_a_question_keeps_its_own_forms_meaning_in_a_mixed_table():
    pain, neck = {"Id10304": YES}, {"Id10208": YES}
    parts = [death(WHO_2022, pain | neck), death(WHO_2016, pain | neck)]
    parts += [death(INDICATORS, {"a2_02": YES, "a2_03": YES}), death(WHO_2022, {}, "child")]
    parts += [death(RELEASE, {"a2_02": YES, "a2_03": 1})]
    findings = findings_of(Records.concat(parts)).fillna(-1)
    assert list(findings.sharp_pain_in_early_pregnancy) == [1, -1, -1, -1, -1]
    assert list(findings.sharp_abdominal_pain_before_death) == [-1, 1, -1, -1, -1]
    assert list(findings.stiff_neck) == [-1, 1, -1, -1, -1]
    assert list(findings.stiff_or_painful_neck) == [1, 1, -1, -1, -1]
    assert list(findings.fever_9_days_or_more) == [-1, -1, 1, -1, 0]


def test_only_a_deaths_own_module_is_read_and_an_unknown_one_may_be_any():
    cells = {"c4_01": YES, "c3_32": NO}
    assert found("lethargy", RELEASE, cells, "child") is UNKNOWN
    assert found("lethargy", RELEASE, cells, "") is NO
    assert found("fever", RELEASE, cells, "") is YES


def test_a_plain_table_passes_on_the_columns_that_are_named_as_findings():
    findings = findings_of(death("plain", {"cough": NO, "fever": YES, "febrile": YES}, ""))
    assert findings.to_dict("list") == {"fever": [1], "cough": [0]}
    assert findings_of(death("plain", {"febrile": YES})).shape == (1, 0)
    assert sources("plain")["fever"] == ("fever",)


def test_the_columns_are_the_layouts_even_with_no_deaths_or_no_answers():
    one = death(WHO_2022, {})
    for records in (one, one.take([]), replace(one, modules=np.array([""], object))):
        findings = findings_of(records)
        assert set(findings) == reported_by(WHO_2022, "")
        assert len(findings) == len(records)
        assert set(findings.dtypes) == {np.dtype(np.float32)}


def test_what_a_form_reports_and_from_which_questions():
    assert "diagnosed_covid" in reported_by(WHO_2022, "adult") - reported_by(WHO_2016, "adult")
    assert "born_dead" in reported_by(RELEASE, "neonate") - reported_by(RELEASE, "adult")
    assert "cough_3_weeks_or_more" not in reported_by(INDICATORS, "adult")
    assert sources(WHO_2022)["cough_3_weeks_or_more"] == ("Id10154",)
    assert sources(WHO_2022)["born_dead"] == ("Id10114", "Id10104", "Id10109", "Id10110")
    assert sources(RELEASE)["fever"] == ("a2_02", "c4_01", "c3_26")
    assert sources(RELEASE, "child")["fever"] == ("c4_01",)
    assert sources(INDICATORS, "adult")["coughed_blood"] == ("a2_35", "a2_32")
    assert sources(ODK, "adult")["fever"] == ("adult_2_2",)
    assert wording("cough_3_weeks_or_more") == "Cough for three weeks or more"


@pytest.mark.parametrize(
    ("layout", "cells"),
    [
        (WHO_2022, {}),
        ("openva2016", {"i019a": YES, "i022c": YES}),
    ],
)
def test_sex_and_age_alone_give_no_finding(layout, cells):
    assert findings_of(death(layout, cells, sex="male", age=25)).isna().all(axis=None)
