"""Only a known yes, or a blank, lets a death be coded or written out."""

import numpy as np
import pandas as pd
import pytest

from narrative.records.reader import from_rows, read
from narrative.runtime.errors import InputError


def status(options=None, **cells):
    return from_rows([{"narrative": "fever", **cells}], **(options or {})).statuses[0]


@pytest.mark.parametrize("cell", ["yes", "Y", "1.0", True, "Oui", "Given", "verbal", "", "NA"])
def test_a_yes_or_a_blank_passes(cell):
    assert status(consent=cell) == ""


@pytest.mark.parametrize(
    "cell",
    ["no", 0, False, "ref", "dk", "?", 9, "Declined", "No - refused", "not given", "no_consent",
     "did not consent", "Consent withdrawn", "denied", "non", "None"],
)  # fmt: skip
def test_refusals(cell):
    assert status(consent=cell) == "no_consent"


@pytest.mark.parametrize("cell", ["2", "T", "pending", "yes, then withdrew"])
def test_any_other_word_stops_the_run_and_is_not_to_be_ignored(cell):
    with pytest.raises(InputError, match=r"record 1.*'consent'.*Write yes or no\.$"):
        status(consent=cell)


@pytest.mark.parametrize(
    "cells",
    [
        {"Informed consent obtained?": "no"},
        {"consentement": "non"},
        {"consent": "yes", "consent_withdrawn": "yes"},
        {"grp-Id10013": "no"},
        {"Id10476": "fever", "Id10013": "yes", "consent": "no"},
        {"gen_5_2": 1, "gen_5_4": 1, "gen_3_1": 8},
        {"i004a": "y", "i019a": "y", "i022a": "y", "consent": "n"},
        {"a2_02": "Yes", "a2_07": "No", "a2_13": "No", "g3_01": "No"},
    ],
    ids=str,
)
def test_under_any_heading_in_any_layout_even_if_ignored(cells):
    assert status(**cells) == "no_consent"
    assert status({"ignore": "*consent*,*Id10013,g*3_*1"}, **cells) == "no_consent"


def test_consent_to_something_else():
    assert status(consent_audio="no", consent_date="none", consent_refused="no") == ""
    assert status(consent_uncle="yes") == ""
    with pytest.raises(InputError, match="leaves open what was refused"):
        status(consent_uncle="no")
    assert status({"ignore": "consent_uncle"}, consent_uncle="no") == ""


@pytest.mark.parametrize("joined", [False, True])
def test_nothing_is_kept_but_the_id(joined):
    facts = {"sex": "f", "age": 0, "site": "N", "cause": "TB", "fever": "yes", "district": "A"}
    table = pd.DataFrame({"id": [1, 2], "narrative": ["a" * 60_000, "fever"], **facts})
    consent = pd.DataFrame({"id": [1, 2], "consent": ["no", "yes"]})
    if joined:
        records = read(table, join=consent, keep="district")
    else:
        records = read(table.merge(consent), keep="district")
    assert (list(records.ids), list(records.statuses)) == (["1", "2"], ["no_consent", ""])
    for kept in (records.narratives, records.sexes, records.sites, records.causes):
        assert list(kept != "") == [False, True]
    assert list(records.infants) == list(records.answered()) == [False, True]
    assert list(records.extra["district"]) == ["", "A"]
    assert np.isnan(records.ages[0])
    assert "consent" in records.notes[0]


def test_no_command_writes_anything_of_a_refusal(cli, text, model_folder, tmp_path):
    path = text(
        "id,sex,age,consent,narrative\n1,f,77.7,declined,Zorblatt\n2,m,30,yes,fever cough\n"
    )
    out = tmp_path / "out"
    out.mkdir()
    for command, name in (("predict", "causes.csv"), ("explain", "pages"), ("csmf", "fractions")):
        code, printed = cli(command, path, "--model", model_folder, "--out", out / name)
        assert code == 0, printed
    assert not [file for file in out.rglob("*.*") if b"zorblatt" in file.read_bytes().lower()]
    refused = pd.read_csv(out / "causes.csv").iloc[0]
    assert refused["status"] == "no_consent"
    assert refused[["sex", "age"]].isna().all()
