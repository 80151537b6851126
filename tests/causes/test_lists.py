import json

import numpy as np
import pandas as pd
import pytest

from narrative.causes.cause import Cause
from narrative.causes.lists import LISTS, cause_list, read_causes
from narrative.causes.maps import common_classes, translation
from narrative.causes.matching import _key, describe, describe_all
from narrative.records.reader import read
from narrative.runtime.errors import InputError

WHO, PHMRC = cause_list("who"), cause_list("phmrc")


def test_who_list_agrees_with_the_published_one(shared):
    theirs = pd.read_csv(shared / "data/who_causes.csv").query("code != 'VAs-99'")
    ours = {(cause.who_code, cause.name, cause.group) for cause in WHO}
    assert ours == set(zip(theirs["code"], theirs["title"], theirs["group"], strict=True))


def test_phmrc_list_agrees_with_the_release(shared):
    theirs = pd.read_csv(shared / "data/phmrc/causes.csv", keep_default_na=False)
    ours = [[m.title(), c.name, c.icd10, c.group] for c in PHMRC for m in c.modules]
    assert sorted(ours) == sorted(theirs.to_numpy().tolist())


def test_limits_exclude_only_stray_real_deaths(shared):
    records = read(shared / "data/phmrc/narratives.csv")
    causes = [PHMRC[name] for name in records.causes]
    youngest = np.array([cause.youngest for cause in causes], dtype=float)
    oldest = np.array([cause.oldest for cause in causes], dtype=float)
    outside = (records.ages < youngest) | (records.ages > oldest)
    assert outside.sum() < 20, pd.Series(records.causes[outside]).value_counts()


@pytest.mark.parametrize(
    ("name", "size"), [("who", 64), ("phmrc", 48), ("interva5", 61), ("interva4", 60)]
)
def test_every_cause_is_mapped_and_can_be_stored(name, size):
    assert len(cause_list(name)) == size
    for cause in cause_list(name):
        assert cause.who_codes
        assert cause.group
        assert name == "phmrc" or (cause.icd10 and cause.icd11 and cause.strong_cues)
        assert Cause.from_json(json.loads(json.dumps(cause.to_json()))) == cause


def test_an_unknown_list_is_refused():
    with pytest.raises(InputError, match="interva5"):
        cause_list("interva_5")


def test_no_synonym_names_two_things():
    causes = [cause for name in LISTS for cause in cause_list(name)] + list(read_causes("common"))
    for cause in causes:
        for synonym in cause.synonyms:
            assert describe(synonym).who_codes == cause.who_codes, _key(synonym)


@pytest.mark.parametrize(
    ("name", "who_code", "sex"),
    [
        (" pulmonary_TB", "VAs-01.09", ""),
        ("Post-partum hemorrhage", "VAs-09.04", "female"),
        ("VAs-02.06", "VAs-02.06", "male"),
        ("1.07", "VAs-01.07", ""),
        ("01.05 Malaria", "VAs-01.05", ""),
        ("Malaria (B54)", "VAs-01.05", ""),
        ("c539", "VAs-02.05", "female"),
        ("O99.0", "VAs-09.07", "female"),
        ("A33", "VAs-10.05", ""),
        ("BA41.0", "VAs-04.01", ""),
        ("Heat stroke", "VAs-12.10", ""),
        ("Breast Cancer", "VAs-02.04", ""),
        ("Maternal", "", "female"),
        ("P95", "", ""),
        ("Reproductive neoplasms MF", "", ""),
    ],
)
def test_a_users_cause_is_matched(name, who_code, sex):
    cause = describe(name)
    assert (cause.name, cause.who_code, cause.sex) == (name, who_code, sex)
    assert cause.who_codes


@pytest.mark.parametrize(
    "name", ["Cervical spine injury", "Maternal and Neonatal", "B12 deficiency", "98", "R99", ""]
)
def test_any_other_cause_is_left_plain(name):
    assert describe(name) == Cause(name)


def test_a_users_list_gets_one_scheme_of_groups():
    assert {cause.group for cause in describe_all(["Malaria", "Pertussis", "typhoid"])} == {
        "Infectious and parasitic diseases"
    }
    assert {cause.group for cause in describe_all(["Malaria", "Pneumonia", "typhoid"])} == {
        "Other Infectious"
    }


@pytest.mark.parametrize(
    ("module", "who_code", "expected"),
    [
        ("adult", "VAs-01.09", "TB"),
        ("child", "VAs-01.09", "Other Infectious Diseases"),
        ("child", "VAs-01.12", "Hemorrhagic fever"),
        ("adult", "VAs-09.04", "Maternal"),
        ("neonate", "VAs-10.03", "Pneumonia"),
    ],
)
def test_who_causes_map_back_by_module(module, who_code, expected):
    target = PHMRC.of_module(module)
    row = translation(WHO.causes, target.causes, module)[WHO.causes.index(WHO[who_code])]
    assert row[target.names.index(expected)] == 1


@pytest.mark.parametrize("module", ["adult", "child"])
def test_no_probability_is_lost_between_lists(module):
    who, phmrc = WHO.of_module(module).causes, PHMRC.of_module(module).causes
    assert np.allclose(translation(who, phmrc, module).sum(axis=1), 1)
    assert np.allclose(translation(phmrc, who, module).sum(axis=1), 1)
    assert np.array_equal(translation(phmrc, phmrc, module), np.eye(len(phmrc)))


def test_lists_are_compared_on_what_both_tell_apart():
    lists = [PHMRC.of_module("adult").causes, WHO.of_module("adult").causes]
    phmrc, who = common_classes(lists, "adult")
    assert who["Ruptured uterus"] == phmrc["Maternal"] == "Maternal"
    assert who["Digestive neoplasms"] == phmrc["Stomach Cancer"] == phmrc["Colorectal Cancer"]
    assert len(set(phmrc.values())) == 32
