"""However a table gives the age, a baby is never taken for an adult."""

import numpy as np
import pandas as pd
import pytest

from narrative.records.reader import from_rows, read
from narrative.runtime.errors import InputError

DAY = 1 / 365.25


def death(options=None, **cells):
    return from_rows([{"narrative": "fever", **cells}], **(options or {}))


@pytest.mark.parametrize(
    ("cells", "years"),
    [
        ({"age": 99}, 99),
        ({"age": "85+"}, 85),
        ({"age": "0 days"}, 0),
        ({"age": "1 year, 6 months"}, 1.5),
        ({"age": "3 mois"}, 0.25),
        ({"age_yrs": 3}, 3),
        ({"AgeAtDeath": 3}, 3),
        ({"Age of the deceased (in months)": 18}, 1.5),
        ({"Âge (jours)": 20}, 20 * DAY),
        ({"agedays": 20}, 20 * DAY),
        ({"days_old": 20}, 20 * DAY),
        ({"age_weeks": 2}, 14 * DAY),
        ({"age": 20, "age_unit": "Days"}, 20 * DAY),
        ({"age_value": 18, "unit": "M"}, 1.5),
        ({"age": 45, "age_unit": ""}, 45),
        ({"age": 45, "age_unit": "dk"}, np.nan),
        ({"age": 0, "age_months": 8}, 8 / 12),
        ({"age": "", "age_years": 7}, 7),
        ({"age_years": 1, "age_months": 6}, 1.5),
        ({"age_years": 1, "age_months": 18}, 1.5),
        ({"age_years": 1.5, "age_months": 18}, 1.5),
        ({"age": 0.67, "age_months": 8}, 8 / 12),
        ({"age_years": 8, "age_months": 96, "age_days": 2922}, 8),
        ({"age_years": 1, "age_months": 12, "age_days": 365}, 1),
        ({"age_years": 5, "age_months": 60, "age_days": 1826}, 5),
        ({"dob": "2017-01-01", "dod": "2022-01-01"}, 5),
        ({"age_years": 0, "age_months": 1, "age_days": 30}, 1 / 12),
        ({"age_years": 0, "age_months": 2, "age_days": 10}, 2 / 12 + 10 * DAY),
        ({"age_years": 0, "age_months": 0, "age_days": 45}, 45 * DAY),
        ({"age_years": 0, "age_months": 0, "age_days": 0}, 0),
        ({"age_years": 34, "age_months": 0, "age_days": 0}, 34),
        ({"age_days": 99}, 99 * DAY),
        ({"age_months": 99}, 8.25),
        ({"age_years": 8, "age_months": 99}, 8.25),
        ({"age_years": 0, "age_months": 3, "age_days": 99}, 99 * DAY),
        ({"age_years": 0, "age_months": 0, "age_days": 99}, 99 * DAY),
        ({"age_years": 34, "age_months": 99, "age_days": 99}, 34),
        ({"age_years": 0, "age_months": 99, "age_days": 5}, 5 * DAY),
        ({"age_years": 999, "age_months": 99, "age_days": 99}, np.nan),
        ({"age": 3, "mother_age": 30}, 3),
        ({"dob": "2024-01-02", "dod": "2024-01-12T10:00:00Z"}, 10 * DAY),
        ({"dob": "25/01/2024", "dod": "04/02/2024"}, 10 * DAY),
        ({"dob": "01/25/2024", "dod": "Feb 4, 2024"}, 10 * DAY),
    ],
    ids=str,
)
def test_exact_ages(cells, years):
    records = death(**cells)
    np.testing.assert_allclose(records.ages, [years])
    assert not records.infants[0]


@pytest.mark.parametrize(
    ("cells", "infant", "module"),
    [
        ({"age": 0}, True, ""),
        ({"age": "<1"}, True, ""),
        ({"age_years": 0, "age_months": "", "age_days": ""}, True, ""),
        ({"age": 0, "module": "child"}, True, "child"),
        ({"age_months": 0}, True, "neonate"),
        ({"age": 0, "age_group": "neonate"}, True, "neonate"),
        ({"Id10476": "fever", "ageInYears": 0}, True, ""),
        ({"age_group": "Child"}, False, "child"),
        ({"agegroup": "0-27 days"}, False, "neonate"),
        ({"age_group": "1-59 months"}, False, "child"),
        ({"age_group": "0-11 months"}, True, ""),
        ({"age_band": "15-49"}, False, "adult"),
        ({"age_band": "65+"}, False, "adult"),
        ({"age_band": "<5"}, False, "child"),
    ],
    ids=str,
)
def test_inexact_ages(cells, infant, module):
    records = death(**cells)
    assert np.isnan(records.ages[0])
    assert (records.infants[0], records.known_modules()[0]) == (infant, module)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"age_years": 3, "age_months": 20}, "'age_years' or 'age_months'.*neither add up"),
        ({"age": 3, "age_unit": 2}, "unit in words"),
        ({"age_group": 2}, "'age_group' is not an age group"),
        ({"q5_age": 0}, "may hold it: q5_age.*`age` option"),
        ({"Yrs": 0}, "may hold it: Yrs"),
        ({"dob": "01/02/2024", "dod": "03/04/2024"}, "could be swapped"),
        ({"dob": "2020", "dod": "2024-03-04"}, "whole date"),
    ],
    ids=str,
)
def test_what_is_unclear_is_refused(cells, message):
    with pytest.raises(InputError, match=message):
        death(**cells)


def test_an_unread_age_can_be_named_or_left_out():
    assert death({"age": "q5_age_days"}, q5_age_days=20).ages[0] == pytest.approx(20 * DAY)
    assert death({"age": "q5"}, q5=0, age_months=6, age=50).ages[0] == 0.5
    assert np.isnan(death({"ignore": "q5_age"}, q5_age=3).ages[0])
    assert np.isnan(death(respondent_age=30, age_over_65=1, age_known="no").ages[0])


def test_an_infant_is_kept_as_a_neonate_or_a_child_but_never_as_an_adult():
    table = pd.DataFrame({"narrative": "fever", "age": ["0", "3 days", "4", "40"]})
    kept = [list(read(table, module=module).ids) for module in ("neonate", "child", "adult")]
    assert kept == [["1", "2"], ["1", "3"], ["4"]]


def test_a_joined_file_can_tell_an_infants_age():
    main = pd.DataFrame({"id": [1, 2, 3], "narrative": "fever", "age": [0, 0, None]})
    other = pd.DataFrame({"id": [1, 3], "age": ["6 months", "0"]})
    records = read(main, join=other)
    np.testing.assert_equal(records.ages, [0.5, np.nan, np.nan])
    assert list(records.infants) == [False, True, True]


def test_a_table_without_any_age_is_pointed_out(caplog):
    read(pd.DataFrame({"narrative": ["fever"], "age": [3]}))
    assert "No age was found" not in caplog.text
    read(pd.DataFrame({"narrative": ["fever"], "q5": [3]}))
    assert "No age was found" in caplog.text
