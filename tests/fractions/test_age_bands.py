import numpy as np
import pytest

from narrative import InputError, Records
from narrative.fractions.age_bands import BROAD, FIVE_YEAR, age_bands, band_names, parse_bands


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("0,5,15", ["0-4 years", "5-14 years", "15+ years"]),
        ("0-4, 5-14, 15+", ["0-4 years", "5-14 years", "15+ years"]),
        ([1, 2, 60], ["under 1", "1 year", "2-59 years", "60+ years"]),
        ("7d,28 days,6m,5", ["0-6 days", "7-27 days", "1-5 months", "6-59 months", "5+ years"]),
        ("7d;5", ["0-6 days", "7 days to under 5 years", "5+ years"]),
        ("28d,5", ["0-27 days", "1-59 months", "5+ years"]),
    ],
)
def test_bands_are_named_as_they_are_published(typed, names):
    assert band_names(parse_bands(typed)) == names


@pytest.mark.parametrize("typed", ["5,1", "5,5", "12m,1", "0", "old", "1.5", "-1,5", "5,0", []])
def test_bad_bands_are_refused(typed):
    with pytest.raises(InputError, match="`ages`"):
        parse_bands(typed)


def test_a_band_holds_its_start_and_not_its_end():
    ages = [27 / 365.25, 28 / 365.25, 0.999, 1, 4.99, 5, 120]
    assert list(age_bands(Records.of(7, ages=ages), FIVE_YEAR)) == [
        *("0-27 days", "1-11 months", "1-11 months", "1-4 years", "1-4 years"),
        *("5-9 years", "80+ years"),
    ]


def test_a_rough_age_has_a_band_only_if_it_lies_wholly_in_it():
    records = Records.of(
        6,
        modules=["", "child", "neonate", "child", "adult", "adult"],
        infants=[True, True, False, False, False, False],
        band_starts=np.array([np.nan] * 5 + [15]),
    )
    assert list(age_bands(records)) == [
        *("under 1", "1-11 months", "0-27 days", "unknown", "unknown", "15-49 years")
    ]
    assert list(age_bands(records, BROAD)) == [
        *["0-4 years"] * 3,
        "unknown",
        "unknown",
        "15+ years",
    ]
    assert age_bands(records, FIVE_YEAR)[5] == "unknown"
