"""The plain layout, as people save it."""

import csv
import json
import logging
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from narrative.records import limits, values
from narrative.records.reader import count_rows, from_rows, read, read_chunks, read_table
from narrative.records.records import Records
from narrative.records.writing import write_table
from narrative.runtime.errors import InputError
from tests.synthetic import make_deaths, make_table

ROWS = [
    ["id", "narrative", "cause", "sex", "age", "fever"],
    ["007", 'Fièvre, "très" forte;\nshe couldn\u2019t eat', "Malaria", "female", "0.5", "yes"],
    ["NA", "None", "Old age", "male", "81", "no"],
    ["3", "", "Old age", "", "", ""],
]
SEEDED = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def save(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def assert_is_rows(records):
    assert list(records.ids) == ["007", "NA", "3"]
    assert list(records.narratives) == [row[1] for row in ROWS[1:]]
    assert list(records.causes) == ["Malaria", "Old age", "Old age"]
    assert list(records.sexes) == ["female", "male", ""]
    np.testing.assert_equal(records.ages, [0.5, 81, np.nan])
    np.testing.assert_equal(records.answers.to_numpy(), [[1], [0], [np.nan]])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|"])
def test_encodings_and_separators(tmp_path, encoding, delimiter):
    assert_is_rows(read(save(tmp_path / "a.csv", ROWS, encoding, delimiter=delimiter)))


@pytest.mark.parametrize("start", ["拦慌焚尖" * 5, "coding: cp1252 é", "é<<<>>>???!!!"])
def test_utf8_is_never_taken_for_another_encoding(text, start):
    assert read(text(f"Éé,narrative\n1,{start}\n")).narratives[0] == start


def test_another_encoding_can_be_named(tmp_path):
    path = save(tmp_path / "a.csv", [["narrative"], ["жар"]], "cp1251")
    assert read(path, encoding="cp1251").narratives[0] == "жар"
    with pytest.raises(InputError, match="`encoding` option"):
        read(path, encoding="utf-8")


@pytest.mark.parametrize(
    "rows",
    [
        [["Deaths of 2024, by site"], [], *ROWS],
        [["Narrative", "", "", "", "", ""], ["Site:", "North", "", "", "", ""], *ROWS],
        [ROWS[0], [], ROWS[1], [""] * 6, ROWS[2], [" "], ROWS[3], []],
        [*ROWS[:2], ROWS[0], *ROWS[2:]],
        [[*row, ""] for row in ROWS],
        [ROWS[0], *([*row, ""] for row in ROWS[1:])],
        [[str(number or ""), *row] for number, row in enumerate(ROWS)],
        [row[::-1] for row in ROWS],
        [
            [" ID", "Narrative ", "CAUSE", " Sex ", "Age", "Fever"],
            [" 007 ", ROWS[1][1].replace("\n", "_x000D_\n"), " Malaria", "F", "0,5", " Y "],
            ["NA", "None", "Old age", "1", "81 years", "FALSE"],
            ["3", "n/a", "old\xa0 AGE ", "9", "999", "Don\u2019t know"],
        ],
    ],
    ids=["title", "padded", "empty", "header", "end", "row-end", "index", "order", "typed"],
)
@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_untidy_files_read_like_tidy_ones(tmp_path, rows, suffix):
    path = tmp_path / f"a{suffix}"
    if suffix == ".csv":
        save(path, rows, delimiter=";")
    else:
        padded = [row + [""] * (7 - len(row)) for row in rows]
        pd.DataFrame(padded).to_excel(path, header=False, index=False, engine="xlsxwriter")
    assert_is_rows(read(path))


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".jsonl", ".dta", "frame", "rows"])
def test_typed_formats(tmp_path, suffix):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0]).assign(age=[0.5, 81, None], fever=[1, 0, None])
    path = tmp_path / f"a{suffix}"
    writers = {
        ".xlsx": lambda: frame.to_excel(path, index=False),
        ".parquet": lambda: frame.to_parquet(path),
        ".jsonl": lambda: frame.to_json(path, orient="records", lines=True),
        ".dta": lambda: frame.astype({"cause": "category"}).to_stata(
            path, write_index=False, version=118
        ),
    }
    if suffix in writers:
        writers[suffix]()
        assert_is_rows(read(path))
        assert count_rows(path) == 3
    else:
        assert_is_rows(read(frame) if suffix == "frame" else from_rows(frame.to_dict("records")))


def test_a_key_that_first_appears_late_is_read(text):
    path = text(
        "\n".join(map(json.dumps, [{"narrative": "a"}, {"narrative": "b", "age": 4}])), "a.jsonl"
    )
    np.testing.assert_equal(read(path).ages, [np.nan, 4])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("id,narrative\n", "header but no rows"),
        ("id,story\n1,fever\n", "id, story.*`text` option"),
        ("id,narrative,cause\n1,a,TB\n2,fever, cough,TB\n", "line 3.*wrong columns"),
        ("id,narrative,cause\n1,a,TB\n2,fever, cough,\n", "line 3.*wrong columns"),
        ("id,narrative,cause,\n1,a,TB,\n2,fever, cough,TB\n", "line 3.*wrong columns"),
        ("id,narrative,cause\n1,TB\n", "line 2.*wrong columns"),
        ('id,narrative\n1,"open\n2,"fever"\n', "line 2.*quoted"),
        ("id,narrative,Narrative\n1,a,b\n", "2 columns called"),
        ("id,narrative,sex\n1,a,0\n", "line 2: the cell in column 'sex'"),
        ("id,narrative,age\n1,a,250\n", "possible age"),
        ("id,narrative,age\n1,a,15-49\n", "not an age"),
        ("id,fever\n1,y\n2,n\n3,maybe\n", "line 4: the cell in column 'fever'"),
    ],
)
def test_bad_files_name_their_fault(text, content, message):
    with pytest.raises(InputError, match=message):
        read(text(content))


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".dta", ".jsonl", ".zip"])
def test_a_file_that_is_not_what_its_suffix_says(text, suffix):
    with pytest.raises(InputError, match=f"a{suffix}"):
        read(text("id,narrative\n1,fever\n", f"a{suffix}"))


def test_columns_can_be_named(text):
    path = text("Report\nNr;Story;Dx;G;Yrs\n1;fever;TB;m;3\n")
    records = read(path, id="nr", text="story", label="Dx", sex="G", age="Yrs")
    assert (records.narratives[0], records.causes[0], records.ages[0]) == ("fever", "TB", 3)
    with pytest.raises(InputError, match=r"`label`.*Did you mean 'Dx'"):
        read(path, text="Story", label="Dxx")


@pytest.mark.parametrize(
    ("cell", "options", "expected"),
    [
        ("1,5", {}, 1.5),
        ("2,500.5", {}, 2500.5),
        ("2.500,5", {}, 2500.5),
        ("2\xa0500", {}, 2500),
        ("1.125", {}, 1.125),
        ("1,125", {}, 1.125),
        ("9,051", {"whole": True}, 9051),
        ("0,125", {"decimal_comma": False}, 0.125),
    ],
)
def test_numbers(cell, options, expected):
    assert values.number(cell, **options) == expected


def test_an_ambiguous_number_is_refused(text):
    with pytest.raises(InputError, match="thousands or decimals"):
        read(text('id,weight\n1,"2,500"\n'), symptoms="weight")


def test_only_yes_no_columns_about_the_death_are_answers(caplog):
    table = make_table(30)
    unwanted = ["random_sample", "blind", "decided_by", "gs_tb", "site_a", "interviewer_2", "test"]
    table = table.assign(
        **dict.fromkeys([*unwanted, "tb_contact", "urine_prob"], table["fever"]),
        parity=np.arange(30) % 4,
        name="PRIVATE",
    ).drop(columns="blind")
    with caplog.at_level(logging.INFO):
        records = read(table)
    assert list(records.answers) == [*make_deaths(1).answers, "tb_contact", "urine_prob"]
    assert "Ignored columns: random_sample" in caplog.text
    everything = read(table, symptoms="*")
    assert list(everything.answers) == list(records.answers)
    assert (list(everything.quantities), list(everything.choices)) == (["parity"], [])


def test_a_narrative_under_another_name_is_pointed_out(caplog):
    read(make_table(10).rename(columns={"narrative": "story"}))
    assert "Column 'story' reads like a narrative" in caplog.text


def test_a_category_that_is_mostly_no_is_not_a_yes_no_column():
    table = pd.DataFrame({"pain": ["no"] * 6 + ["Mild", "mild", "severe"]})
    assert set(read(table, symptoms="pain").choices["pain"]) == {"no", "mild", "severe"}


def test_the_review_export_reads_back_with_every_kind_of_answer(text):
    path = text("id,narrative,random_sample,blind,fever,days,rash\n1,a,yes,no,yes,14,face|trunk\n")
    records = read(path, keep=["random_sample"])
    assert records.answers.to_dict("list") == {"fever": [1]}
    assert records.quantities.to_dict("list") == {"days": [14]}
    assert records.choices.to_dict("list") == {"rash": ["face|trunk"]}
    assert records.extra.to_dict("list") == {"random_sample": ["yes"]}


def test_a_module_is_kept_by_name_or_by_age(text):
    path = text("id,narrative,module,age\n1,a,Child,30\n2,a,,3\n3,a,,3 days\n4,a,,\n5,a,,12\n")
    kept = {module: list(read(path, module=module).ids) for module in ("adult", "child", "neonate")}
    assert kept == {"adult": ["4", "5"], "child": ["1", "2"], "neonate": ["3"]}


def test_kept_columns_are_cleaned_and_never_identifiers(text):
    path = text("id,narrative,Sex,District,dod,phone\n1,a,M,North,3/4/2021,5\n2,a,2,north ,,6\n")
    extra = read(path, keep=["sex", "district", "year"]).extra
    assert extra.to_dict("list") == {
        "district": ["North", "North"],
        "sex": ["male", "female"],
        "year": ["2021", ""],
    }
    for column in ("phone", "id", "narrative"):
        with pytest.raises(InputError, match="identify a person"):
            read(path, keep=[column])


def test_a_folder_is_read_in_order_of_name(tmp_path):
    save(tmp_path / "b.csv", [["narrative"], ["third"]])
    save(
        tmp_path / "a.tsv",
        [["narrative", "fever"], ["first", "yes"], ["second", "no"]],
        delimiter="\t",
    )
    save(tmp_path / ".hidden.csv", [["narrative"], ["never"]])
    records = read(tmp_path)
    assert list(records.ids) == ["1", "2", "3"]
    assert list(records.narratives) == ["first", "second", "third"]
    np.testing.assert_equal(records.answers["fever"].to_numpy(), [1, 0, np.nan])


def test_a_column_is_judged_on_the_whole_file(text, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_ROWS", 2)
    path = text("narrative,fever,remark\n" + "a,,\n" * 5 + "b,yes,call again\n")
    chunks = list(read_chunks(path, 2))
    assert [list(chunk.answers) for chunk in chunks] == [["fever"]] * 3


def test_rows_that_cannot_be_coded_stay(text):
    long = "fever " * limits.NARRATIVE_CHARACTERS
    records = read(text(f"narrative,consent,fever\n{long},yes,yes\nsecret,no,yes\ncough,,no\n"))
    assert list(records.statuses) == ["too_long", "no_consent", ""]
    assert list(records.narratives) == ["", "", "cough"]
    assert list(records.answered()) == [True, False, True]
    assert "50,000" in records.notes[0]


def test_limits_on_columns_rows_and_workbooks(tmp_path, text, monkeypatch):
    import xlsxwriter

    with pytest.raises(InputError, match="5,000 columns"):
        read(text(",".join(f"c{n}" for n in range(6000)) + "\n"))
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["narrative", "fever"])
        sheet.write(1_000_000, 4000, "stray")
    with pytest.raises(InputError, match="10,000,000 cells"):
        read(tmp_path / "far.xlsx")
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to"):
        read(tmp_path / "far.xlsx")
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 10_000)
    with pytest.raises(InputError, match="10,000 characters"):
        read(text("narrative\n" + "a" * 30_000))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="sets a memory limit")
@pytest.mark.parametrize(("megabytes", "said"), [(60, "['too_long' '']"), (70, "is the limit")])
def test_a_huge_narrative_under_a_memory_cap(tmp_path, megabytes, said):
    path = tmp_path / "huge.csv"
    path.write_text("id,narrative\n1," + "fever and " * 100_000 * megabytes + "\n2,cough\n")
    script = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))\n"
        "from narrative.records.reader import read; print(read(sys.argv[1]).statuses)"
    )
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert said in done.stdout + done.stderr


def test_two_sheets_of_deaths_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"variable": ["id", "narrative"]}).to_excel(book, sheet_name="codebook")
        for year in ("2023", "2024"):
            pd.DataFrame({"id": [year], "narrative": "a"}).to_excel(book, sheet_name=year)
    with pytest.raises(InputError, match=r"2023, 2024.*`sheet` option"):
        read(tmp_path / "a.xlsx")
    assert list(read(tmp_path / "a.xlsx", sheet="2024").ids) == ["2024"]


def test_a_side_table(text):
    table = read_table(text("Shares\nCause ;FRACTION\n TB;0,5\n"), ["cause", "fraction"])
    assert table.to_dict("list") == {"cause": ["TB"], "fraction": ["0,5"]}


def test_traps(shared):
    records = read(shared / "data/traps.csv")
    assert list(records.ids[8:11]) == ["007", "NA", "../T11"]
    assert records.narratives[9] == "Snake bite.\nHe died on the way to [HOSPITAL]."
    assert records.narratives[6].startswith("उसे तीन")
    assert np.isnan(records.ages[11])
    assert not records.answered().any()


TEXT = st.text(st.sampled_from("ab1 ,;|\t\n\"'=+-@<>é字\\"), max_size=12).map(str.strip)
DEATHS = st.lists(
    st.tuples(
        TEXT.filter(bool),
        TEXT.filter(lambda text: text not in values.BLANK),
        st.integers(1, 120),
        st.sampled_from(["yes", "no", "dk"]),
    ),
    min_size=1,
    max_size=8,
)


@SEEDED
@given(DEATHS, st.sampled_from([".csv", ".tsv", ".xlsx", ".parquet"]), st.integers(1, 4))
def test_what_is_written_reads_back_in_any_chunks(tmp_path_factory, deaths, suffix, size):
    path = tmp_path_factory.getbasetemp() / f"round{suffix}"
    write_table(pd.DataFrame(deaths, columns=["id", "narrative", "age", "fever"]), path)
    records = read(path)
    read_back = zip(records.ids, records.narratives, records.ages, strict=True)
    assert list(read_back) == [death[:3] for death in deaths]
    assert Records.concat(list(read_chunks(path, size))).digest() == records.digest()


@SEEDED
@given(DEATHS, st.sampled_from(",;\t"), st.data())
def test_a_lost_or_gained_cell_is_always_refused(tmp_path_factory, deaths, delimiter, data):
    rows = [["id", "narrative", "age", "fever"], *map(list, deaths)]
    row, place = data.draw(st.sampled_from(rows[1:])), data.draw(st.integers(0, 3))
    row[place : place + 1] = data.draw(st.sampled_from([[], ["x", row[place]]]))
    with pytest.raises(InputError, match="wrong columns"):
        read(save(tmp_path_factory.getbasetemp() / "ragged.csv", rows, delimiter=delimiter))


@settings(SEEDED, max_examples=200)
@given(
    st.sampled_from([b"", b"id,narrative,age\n", b'{"narrative": ', b"\xff\xfe"]),
    st.lists(st.sampled_from([*(bytes([b]) for b in b'1a,;"\n\r\0\xe9 }[]'), b"yes"]), max_size=30),
    st.sampled_from([".csv", ".jsonl"]),
)
def test_any_bytes_give_deaths_or_a_message(tmp_path_factory, start, rest, suffix):
    path = tmp_path_factory.getbasetemp() / f"noise{suffix}"
    path.write_bytes(start + b"".join(rest))
    try:
        assert len(read(path)) > 0
    except InputError as error:
        assert "noise" in str(error)
        assert "\n" not in str(error)
