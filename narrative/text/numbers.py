"""The value of a number written in digits."""

import re

import numpy as np

_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_DECIMAL = re.compile(r"\d{1,9}([.,]\d{1,6})?")
_BLOOD_PRESSURE = re.compile(r"(\d{2,3})/(\d{2,3})")
_FRACTIONS = {"1/2": 0.5, "1/4": 0.25, "3/4": 0.75}


def number_value(digits: str) -> float:
    """NaN for a date or a time of day. A blood pressure gives its upper figure."""
    if _THOUSANDS.fullmatch(digits):
        return float(digits.replace(",", ""))
    if _DECIMAL.fullmatch(digits):
        return float(digits.replace(",", "."))
    if is_blood_pressure(digits):
        return float(digits.partition("/")[0])
    return _FRACTIONS.get(digits, np.nan)


def is_blood_pressure(digits: str) -> bool:
    match = _BLOOD_PRESSURE.fullmatch(digits)
    return bool(match and 20 <= int(match[2]) < int(match[1]) and 50 <= int(match[1]) <= 300)
