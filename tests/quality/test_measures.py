import numpy as np
import pandas as pd
import pytest

from narrative.fractions.grouping import categories
from narrative.quality.interviews import InterviewLog
from narrative.quality.measures import MEASURES, quality_by
from narrative.quality.outliers import Margin, stands_out
from narrative.records.reader import read_chunks
from narrative.records.repeats import drop_repeats

QUESTIONS = ["fever", "cough", "rash", "vomiting", "headache"]


def fieldwork(teams=8, interviews=30, seed=0):
    """Model-written interviews, alike for every interviewer but for chance."""
    random, size = np.random.default_rng(seed), teams * interviews
    started = pd.Timestamp("2024-05-01 09:00")
    minutes = pd.to_timedelta(random.integers(25, 55, size), unit="m")
    table = pd.DataFrame(
        {
            "id": [f"D{number}" for number in range(size)],
            "narrative": [
                f"He was ill for {number} days and died at home." for number in range(size)
            ],
            "sex": "male",
            "age": random.integers(20, 80, size),
            "interviewer": [f"Person {number % teams}" for number in range(size)],
            "start": str(started),
            "end": (started + minutes).astype(str),
            "pregnant": "no",
        }
    )
    table.loc[random.random(size) < 0.05, "narrative"] = ""
    for question in QUESTIONS:
        table[question] = random.choice(["yes", "no", "dk"], size, p=[0.3, 0.65, 0.05])
    return table


def logged(table):
    log = InterviewLog()
    list(drop_repeats(read_chunks(table, 70, for_report=True), log.add))
    return log.table()


def quality(table, undetermined=0.0):
    interviews = logged(table).assign(undetermined=undetermined)
    interviews["interviewer"] = categories(interviews["interviewer"].to_numpy(object))
    return quality_by(interviews, "interviewer").set_index("interviewer")


def marked(table):
    return table["outliers"][table["outliers"] != ""].to_dict()


@pytest.mark.parametrize("teams", [2, 4, 8])
@pytest.mark.parametrize(
    ("measure", "cells"),
    [
        ("dont_know", {"fever": "dk", "cough": "Don't know"}),
        ("blank_narratives", {"narrative": " . "}),
        ("copied_narratives", {"narrative": "She had a fever for a week and then she died."}),
        ("median_minutes", {"end": "2024-05-01 09:06"}),
        ("contradictions", {"pregnant": "yes"}),
        ("duplicates", {"id": "D1"}),
    ],
)
def test_the_one_careless_interviewer_is_marked_for_that_alone(measure, cells, teams):
    table = fieldwork(teams)
    table.loc[table["interviewer"] == "Person 1", list(cells)] = list(cells.values())
    assert marked(quality(table)) == {"Interviewer 2": measure}


def test_long_interviews_and_undetermined_deaths_are_marked():
    table = fieldwork()
    table.loc[table["interviewer"] == "Person 0", "end"] = "2024-05-01 12:00"
    found = quality(table, (table["interviewer"] == "Person 4").astype(float))
    assert marked(found) == {"Interviewer 1": "median_minutes", "Interviewer 5": "undetermined"}


@pytest.mark.parametrize(("teams", "interviews"), [(3, 20), (40, 6), (6, 400)])
def test_chance_marks_nobody(teams, interviews):
    assert marked(quality(fieldwork(teams, interviews))) == {}


def test_two_interviews_are_too_few_to_judge():
    table = fieldwork()
    table.loc[:1, ["interviewer", "narrative"]] = ["Newcomer", ""]
    found = quality(table)
    assert found.loc["Interviewer 1", "blank_narratives"] == 1
    assert marked(found) == {}


def test_where_groups_differ_anyway_only_one_far_from_the_rest_is_marked():
    levels = pd.Series([0.1, 0.14, 0.18, 0.2, 0.24, 0.28, 0.7])
    groups = pd.Series(np.repeat(levels.index, 1000))
    values = pd.Series(np.tile(np.arange(1000), 7) < 1000 * levels[groups].to_numpy())
    assert list(stands_out(values, groups, levels, Margin(0.05, 0.25))) == [False] * 6 + [True]


def test_the_shares_are_those_worked_by_hand():
    story = "Bitten by a snake in the field, he died that night."
    table = pd.DataFrame(
        [
            ["1", story, "yes", "dk", "yes", "2024-05-01 09:30"],
            ["1", story, "yes", "dk", "yes", "2024-05-01 09:30"],  # a repeat
            ["2", story.upper().replace(",", " -"), "no", "no", "yes", "2024-05-01 09:10"],
            ["3", "Fever.", "", "refused", "yes", "2024-05-01 09:00"],
            ["4", "Fever.", "dk", "dk", "yes", "2024-05-01 09:50"],
            ["5", "", "no", "yes", "yes", ""],
            ["6", "", "", "", "no", "2024-05-01 09:01"],
        ],
        columns=["id", "narrative", "fever", "cough", "consent", "end"],
    ).assign(start="2024-05-01 09:00")
    (row,) = quality(table).to_dict("records")
    assert (row["interviews"], row["no_consent"]) == (5, 1)
    assert [row[name] for name in MEASURES] == pytest.approx(
        [3 / 9, 1 / 5, 1 / 5, 30, 0, 1 / 6, 0], abs=1e-6
    )


def test_a_form_sent_twice_is_a_duplicate_under_its_new_id():
    table = fieldwork(2, 50).assign(narrative=lambda t: t["narrative"].replace("", "Fever."))
    again = pd.concat([table, table[:1].assign(id="new")], ignore_index=True)
    assert list(logged(again).query("duplicate")["row"]) == [101]
