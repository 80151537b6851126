"""The demo, and the file from which deaths are searched and explained."""

from dataclasses import fields

import numpy as np
import pandas as pd
import pytest

import narrative
from narrative.records.reader import read_chunks
from narrative.web.app import deaths
from narrative.web.app.demo import demo_export


@pytest.fixture(scope="module")
def export():
    table = demo_export()
    table.loc[9, "Id10476"] = "Elle avait de la FIÈVRE, 100% du temps, comme DEMO-300."
    return table


@pytest.fixture(scope="module")
def report(export, tmp_path_factory):
    return narrative.report(narrative.load(), export, tmp_path_factory.mktemp("made") / "report")


@pytest.fixture(scope="module")
def folder(export, report, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deaths #1 é")
    deaths.write_deaths(folder, report.tables["deaths"], read_chunks(export, 70, for_report=True))
    return folder


def test_the_demo_is_always_the_same_and_shows_what_a_report_finds(report):
    assert demo_export().equals(demo_export())
    assert "WHO 2022 form" in report.about["Source"]
    assert report.tables["deaths"]["cause"].nunique() >= 20
    assert {"causes_by_area", "causes_by_year"} <= set(report.tables)
    assert any("interviewer" in sentence for sentence in report.highlights)


@pytest.mark.parametrize("row", [1, 70, 71, 600])
def test_a_death_comes_back_as_it_was_read(export, folder, row):
    stored, read = deaths.fetch(folder, row), narrative.read(export).take([row - 1])
    for name in {field.name for field in fields(read)} - {"interview"}:
        found, expected = getattr(stored, name), getattr(read, name)
        if isinstance(expected, pd.DataFrame):
            pd.testing.assert_frame_equal(found, expected, check_column_type=False)
        else:
            np.testing.assert_equal(found, expected)


def test_what_the_report_leaves_out_cannot_be_opened(report, folder):
    left_out = report.tables["left_out"]["row"].tolist()
    assert len(left_out) == 5
    assert [deaths.fetch(folder, row) for row in (*left_out, 10**9)] == [None] * 6


def test_search_ignores_case_and_accents_and_takes_signs_as_text(report, folder):
    def ids(words, cause=""):
        return [death["id"] for death in deaths.search(folder, words, cause).deaths]

    assert ids("fievre  ELLE") == ids("%") == ["DEMO-010"]
    assert ids("DEMO-300") == ["DEMO-300", "DEMO-010"]
    assert ids("' OR 1=1 --") == ids("fievre", "No such cause") == []
    listed = report.tables["deaths"].query("cause == 'Stroke' and area == 'Coast'")
    assert ids("coast", "Stroke") == listed["id"].tolist()


def test_pages_hold_every_death_once(report, folder):
    pages = [deaths.search(folder, page=number) for number in range(1, 14)]
    rows = [death["row"] for page in pages for death in page.deaths]
    assert rows == report.tables["deaths"]["row"].tolist()
    assert pages[0].total == sum(pages[0].causes.values()) == len(rows)
