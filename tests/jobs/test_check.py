import pandas as pd
import pytest

from narrative.jobs.check import check
from narrative.jobs.concerns import concerns
from tests.synthetic import make_table


@pytest.fixture
def table():
    table = make_table(80)
    table["narrative"] += [f" Day {number}." for number in range(80)]
    table.loc[:1, "narrative"] = ""
    table.loc[2:4, "narrative"] = "Thanks for the service."
    table.loc[5:6, "narrative"] = "Fever and cough; nursed by Zorblatt."
    table.loc[20:39, "narrative"] += " Had kamchape."
    table.loc[7, ["id", "cause"]] = [table.loc[8, "id"], "Rabies"]
    table["site"] = "North"
    return table.assign(
        phone="PRIVATE",
        chapter=pd.factorize(table["cause"])[0] + 10,
        icd10="",
        ward_nine=table["cause"].eq("Stroke"),
    )


def test_findings(table, model):
    found = check(table, model)
    assert (found.deaths, found.blank, found.filler, found.duplicate_narratives) == (80, 2, 3, 2)
    assert (found.repeats, found.reused_ids) == (0, 1)
    assert found.rare_causes["Rabies"] == 1
    assert "Pneumonia" not in found.rare_causes
    assert found.answers_like_label == ["ward_nine"]
    (file,) = found.files
    assert file.ignored == ["phone", "chapter", "icd10"]
    assert (file.identifiers, file.like_label) == (["phone"], ["chapter", "icd10"])
    assert (found.unreadable, found.unread_words) == (0, ["kamchape"])
    assert "kamchape" in found.model.common_unknown
    assert found.model.unknown_causes == ["Rabies"]


def test_the_command_prints_no_identifier_or_rare_word(cli, table, model_folder, tmp_path):
    table.to_csv(tmp_path / "a.csv", index=False)
    code, printed = cli("check", tmp_path / "a.csv", "--model", model_folder, "--ignore", "ward*")
    assert code == 0
    assert "plain layout" in printed
    assert "ward_nine" not in printed
    assert "PRIVATE" not in printed
    assert "zorblatt" not in printed.lower()


def test_bad_input_exits_with_two(cli, tmp_path):
    code, printed = cli("check", tmp_path / "absent.csv")
    assert (code, "does not exist" in printed) == (2, True)


def test_what_matters_comes_first(cli, tmp_path):
    rows = ["1,,yes,fever and cough,a", "1,,yes,fever and cough,a", "2,0,yes,,b", "3,9,no,rash,c"]
    (path := tmp_path / "a.csv").write_text("\n".join(["id,age,consent,narrative,remark", *rows]))
    assert [(concern.kind, concern.level, concern.deaths) for concern in concerns(check(path))] == [
        ("unknown_module", "warning", 1),
        ("silent", "warning", 1),
        ("unknown_sex", "warning", 2),
        ("no_consent", "note", 1),
        ("repeats", "note", 1),
        ("infants", "note", 1),
    ]
    _, printed = cli("check", path)
    assert printed.startswith("2 of 4 rows are deaths that can be coded")
    assert "--sex" in printed
    assert "remark" not in printed
    assert "remark" in cli("check", path, "--all")[1]


def test_a_file_of_refusals_alone(model):
    found = check(pd.DataFrame({"narrative": ["fever"], "consent": ["no"]}), model)
    assert [concern.kind for concern in concerns(found)] == ["no_deaths", "no_consent"]


@pytest.mark.parametrize("command", [["predict"], ["train"], ["review", "create"]])
def test_help_gives_a_commands_own_options_before_those_for_reading(cli, command):
    _, printed = cli(*command, "--help")
    assert printed.index("--workers") < printed.index("--id") < printed.index("--sheet")
