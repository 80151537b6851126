import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest

from narrative.records.writing import write_table, write_tables
from narrative.runtime.errors import InputError

TEXTS = ["007", "=SUM(A1)", "+1", "-2+3", "@x", " =1", "\t=1", "a;=1", "<r><t>x</t></r>", "-5"]
TABLE = pd.DataFrame({"id": TEXTS, "=p": [-0.25, np.nan] * 5})


def test_no_csv_cell_starts_a_formula(tmp_path):
    write_tables([TABLE[:4], TABLE[:0], TABLE[4:]], tmp_path / "a.csv")
    text = (tmp_path / "a.csv").read_text()
    rows = list(csv.reader(text.splitlines()))
    assert rows[:3] == [["id", "'=p"], ["007", "-0.25"], ["'=SUM(A1)", ""]]
    assert [row[0] for row in rows[3:8]] == [f"'{text}" for text in TEXTS[2:7]]
    assert '"a;=1"' in text
    assert rows[-1] == ["-5", ""]


def test_excel_text_stays_text(tmp_path):
    write_table(TABLE, tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [(t, "s") for t in TEXTS]
    assert [cell.value for cell in sheet["B"][:3]] == ["=p", -0.25, None]


def test_parquet_keeps_values_and_types(tmp_path):
    write_tables([TABLE[:1], TABLE[1:]], tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "a.parquet"), TABLE)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, suffix):
    def failing():
        yield TABLE[:2]
        raise InputError("bad row")

    path = tmp_path / f"a{suffix}"
    write_table(TABLE, path)
    before, files = path.read_bytes(), set(tmp_path.iterdir())
    with pytest.raises(InputError, match="bad row"):
        write_tables(failing(), path)
    assert (path.read_bytes(), set(tmp_path.iterdir())) == (before, files)
    write_table(TABLE, path)
    assert path.read_bytes() == before


def test_what_a_format_cannot_hold_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.csv, \.tsv, \.xlsx, \.parquet"):
        write_table(TABLE, tmp_path / "a.dta")
    with pytest.raises(InputError, match="32,767"):
        write_table(pd.DataFrame({"narrative": ["a" * 40_000]}), tmp_path / "a.xlsx")


def test_csv_is_marked_for_excel_wherever_its_first_accent_comes(tmp_path):
    plain, accented = pd.DataFrame({"id": ["a"]}), pd.DataFrame({"id": ["é"]})
    write_tables([plain, accented, plain], tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == b"\xef\xbb\xbfid\na\n\xc3\xa9\na\n"
    write_table(plain, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == b"id\na\n"
