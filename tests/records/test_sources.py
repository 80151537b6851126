"""Folders, archives, sheets and stray rows: no death is dropped or made up in silence."""

import gzip
import shutil
import zipfile

import pandas as pd
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from narrative.records import delimited, limits
from narrative.records.reader import count_rows, read, read_table
from narrative.runtime.errors import InputError

HEADER = "id,sex,age,narrative\n"
CENTRAL = "g-Id10013,g-Id10019,g-Id10476,meta-instanceID\nyes,male,fever,uuid:1\n"
AUDIT = "instance ID,event,node,start,end\nuuid:1,form start,,1704189600000,\n"


def table(name):
    return f"{HEADER}{name},male,30,fièvre\n"


def test_a_folder_is_read_at_any_depth_and_what_is_left_is_named(text, tmp_path, caplog):
    caplog.set_level("INFO")
    text(table("a"), "a.csv")
    text(table("b").replace(",", "\t"), "b.txt")
    text(table("c"), "c/deep/c.csv")
    (tmp_path / "d.csv.gz").write_bytes(gzip.compress(table("d").encode("cp1252")))
    pd.DataFrame({"id": ["f"], "narrative": "fever"}).to_excel(tmp_path / "f.xlsx", index=False)
    with zipfile.ZipFile(tmp_path / "e.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("e.csv", table("e"))
        archive.writestr("__MACOSX/._e.csv", b"\0\5")
        archive.write(tmp_path / "f.xlsx", "f.xlsx")
    (tmp_path / "f.xlsx").unlink()
    text("These are the deaths of 2024, by site.\n", "README.txt")
    text("id,cause,icd10,status,note\na,TB,A16,coded,\n", "earlier.csv")
    text("{}", "model/.narrative-files"), text("{}", "model/model.json")
    text("", "media/Maria.m4a")
    assert list(read(tmp_path).ids) == list("abcdef")
    assert count_rows(tmp_path) == 6
    assert "Read 6 rows from 6 tables" in caplog.text
    for name in ("README.txt", "earlier.csv", "model (results)", "1 .m4a files"):
        assert name in caplog.text
    assert "Maria" not in caplog.text
    text("", "more.sav")
    with pytest.raises(InputError, match=r"may hold deaths.*more\.sav"):
        read(tmp_path)


def test_a_download_from_central_zipped_or_unpacked(text, tmp_path):
    text(CENTRAL, "form/va.csv"), text(AUDIT, "form/va - audit.csv")
    text("sibling,alive,PARENT_KEY,KEY\n1,yes,uuid:1,uuid:1/s[1]\n", "form/va-siblings.csv")
    archive = shutil.make_archive(tmp_path / "va", "zip", tmp_path / "form")
    for source in (tmp_path / "form", archive):
        assert list(read(source).ids) == ["uuid:1"]


def test_a_download_that_was_cut_short(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(table("a").encode())[:-12])
    with pytest.raises(InputError, match=r"a\.csv\.gz is damaged"):
        read(tmp_path / "a.csv.gz")


def test_a_second_sheet_of_deaths_with_fewer_columns(tmp_path, caplog):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        first = pd.DataFrame({"id": ["a"], "sex": "m", "age": 3, "narrative": "fever"})
        first.to_excel(book, sheet_name="2022", index=False)
        first[["id", "narrative"]].assign(id="b").to_excel(book, sheet_name="2023", index=False)
        pd.DataFrame({"variable": ["id", "narrative"]}).to_excel(book, sheet_name="codebook")
    with pytest.raises(InputError, match=r"\(2022, 2023\)"):
        read(path)
    assert list(read(path, sheet="*").ids) == ["a", "b"]
    assert "Not read as deaths: a.xlsx (sheet codebook)" in caplog.text


@pytest.mark.parametrize(
    ("above", "below", "said"),
    [
        ("(number),M/F,years,(free text)\n", "", "line 2 (units)"),
        (",,[yrs],\n", "", "line 2 (units)"),
        (",,-,\n", "", "line 2 (units)"),
        ("Record ID,Gender,Age in years,Narrative text\n", "", "line 2 (units)"),
        ("", "Total,,30,\n", "line 3 (totals)"),
        ("", ",mean:,30.5,\n", "line 3 (totals)"),
        ("", "Source: the district office, 2024\n", "line 3 (a note)"),
        ("", "Checked by the district office,,,\n", "line 3 (a note)"),
        ("", "\n* Ages are as reported\n", "line 4 (a note)"),
        ("", "1 rows,,,\n", "line 3 (a note)"),
    ],
)
def test_rows_that_are_no_deaths_are_left_out_and_named(text, caplog, above, below, said):
    assert list(read(text(f"{HEADER}{above}a,male,30,fever\n{below}")).ids) == ["a"]
    assert said in caplog.text


def test_rows_that_only_look_like_notes_are_deaths(text):
    assert len(read(text("narrative\n[PATIENT]\ntext\nNote: he had a fever\n"))) == 3
    assert len(read(text("narrative,age\n[PATIENT],\nHe had a high fever,\n"))) == 2
    assert list(read(text(f"{HEADER}a,,,\nMean,male,30,fever\n")).ids) == ["a", "Mean"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (",,(months),\na,male,3,fever\n", "line 2 holds units.*age_months"),
        ("a,male,3,fever and\nthen he died at home\n", "line 3.*wrong columns"),
        ("a,male,3,fever\nID,age,sex,narrative\n", "line 3 starts another table"),
        ('a,male,3,"fever\nb,male,4,"cough"\nc,male,5,"rash\n', "line 2.*quoted"),
        ('a,male,3,"two\nlines"\nb,man?,4,cough\n', "line 4.*'sex'"),
    ],
)
def test_rows_that_cannot_be_settled_are_refused(text, rows, message):
    with pytest.raises(InputError, match=message):
        read(text(HEADER + rows))


@pytest.mark.parametrize(
    "content",
    [
        '1,Zorblatt,0712345678,female,34,"She had HIV"\n2,b,07,male,3,fever\n',
        "Zorblatt,She had HIV\nb,fever\n",
        "a,Zorblatt,yes,no\nb,c,no,no\n",
        f"{HEADER}a,Zorblatt,3,fever\n",
        f"{HEADER}a,male,Zorblatt,fever\n",
        "narrative,consent\nfever,Zorblatt\n",
    ],
)
@pytest.mark.parametrize("options", [{}, {"label": "dx"}, {"symptoms": "q*"}])
def test_no_message_quotes_a_cell(text, caplog, content, options):
    caplog.set_level("INFO")
    with pytest.raises(InputError) as refusal:
        read(text(content), **options)
    assert "zorblatt" not in f"{refusal.value} {caplog.text}".lower()


def test_a_side_table_without_its_header_is_not_quoted(text):
    with pytest.raises(InputError, match=r"needs a header with the columns cause, group\.$"):
        read_table(text("Zorblatt,x\nb,y\n"), ["cause", "group"])


@pytest.mark.parametrize("last", ["b,male,3,fever", "b,male,old,fever", "b,male", 'b,male,3,"'])
def test_files_are_closed_even_while_an_error_is_held(text, last):
    path = text(f"{table('a')}{last}\n")
    try:
        held = read(path)
    except InputError as error:
        held = error
    assert str(path) not in [file.path for file in psutil.Process().open_files()], held


CELLS = st.sampled_from(
    ["a", "b", "", " ", '"c,\n"', '"d""e"', 'f"', '"', ' "g"', "Total", "ID", "\r"]
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.tuples(CELLS, CELLS, CELLS).map(",".join), min_size=1, max_size=4),
    st.sampled_from([1, 12, 1000]),
)
def test_the_quick_parser_agrees_with_the_careful_one(tmp_path_factory, lines, piece):
    path = tmp_path_factory.getbasetemp() / "both.csv"
    path.write_text("id,narrative,site\n" + "\n".join(lines), newline="")

    def outcome():
        try:
            return read(path).digest()
        except InputError as error:
            return str(error)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "PIECE_CHARACTERS", piece)
        quick = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_row_ends", lambda *_: None)
        assert quick == outcome()
