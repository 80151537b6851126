import pandas as pd
import pytest

from narrative.jobs.check import check
from tests.synthetic import make_table


@pytest.fixture
def table():
    table = make_table(80)
    table["narrative"] += [f" Day {number}." for number in range(80)]
    table.loc[:1, "narrative"] = ""
    table.loc[2:4, "narrative"] = "Thanks for the service."
    table.loc[5:6, "narrative"] = "Fever and cough; nursed by Zorblatt."
    table.loc[20:39, "narrative"] += " Had dialysis."
    table.loc[7, ["id", "cause"]] = [table.loc[8, "id"], "Rabies"]
    return table.assign(
        phone="PRIVATE",
        chapter=pd.factorize(table["cause"])[0] + 10,
        icd10="",
        ward_nine=table["cause"].eq("Stroke"),
    )


def test_findings(table, model):
    found = check(table, model)
    assert (found.deaths, found.blank, found.filler, found.duplicate_narratives) == (80, 2, 3, 2)
    assert found.duplicate_ids == ["D0-0008"]
    assert found.rare_causes["Rabies"] == 1
    assert "Pneumonia" not in found.rare_causes
    assert found.answers_like_label == ["ward_nine"]
    (file,) = found.files
    assert file.ignored == ["phone", "chapter", "icd10"]
    assert (file.identifiers, file.like_label) == (["phone"], ["chapter", "icd10"])
    assert "dialysis" in found.model.common_unknown
    assert found.model.unknown_causes == ["Rabies"]


def test_the_command_prints_no_identifier_or_rare_word(cli, table, model_folder, tmp_path):
    table.to_csv(tmp_path / "a.csv", index=False)
    code, printed = cli("check", tmp_path / "a.csv", "--model", model_folder, "--ignore", "ward*")
    assert code == 0
    assert "plain layout" in printed
    assert "Answers that look like the label: none" in printed
    assert "PRIVATE" not in printed
    assert "zorblatt" not in printed.lower()


def test_bad_input_exits_with_two(cli, tmp_path):
    code, printed = cli("check", tmp_path / "absent.csv")
    assert (code, "does not exist" in printed) == (2, True)
