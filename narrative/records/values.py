"""One cell's text to its value. A parser raises ValueError with what it expected."""

import math
import re
import unicodedata
from datetime import date, datetime, time
from typing import Any

import numpy as np
import pandas as pd


def _spellings(text: str) -> frozenset[str]:
    return frozenset(text.split(","))


BLANK = _spellings(",.,-,--,\u2013,\u2014,?,na,n/a,n.a,#n/a,<na>,nan,null")
MISSING = BLANK | _spellings(
    "dk,ref,unk,unknown,not known,missing,refused,refused to answer,don't know,dont know,"
    "doesn't know,does not know,do not know,not applicable"
)
YES = _spellings("y,yes,1,true,t,oui,si,sí,sim")
NO = _spellings("n,no,0,false,f,non,não,nao")
_UNKNOWN_CODES = _spellings("8,9,88,99,888,999,9999,-1,-9,-99,-999")
_SEXES = {
    **dict.fromkeys(_spellings("m,male,1,man,boy,masculin,masculino,homme"), "male"),
    **dict.fromkeys(_spellings("f,female,2,woman,girl,féminin,femenino,feminino,femme"), "female"),
    **dict.fromkeys(
        _spellings("u,3,x,other,undetermined,indeterminate,ambiguous,intersex,ambiguous/intersex"),
        "",
    ),
    **dict.fromkeys(MISSING | _UNKNOWN_CODES, ""),
}
_MODULES = {
    **dict.fromkeys(_spellings("adult,adults"), "adult"),
    **dict.fromkeys(_spellings("child,children"), "child"),
    **dict.fromkeys(_spellings("neonate,neonates,neonatal,newborn"), "neonate"),
    **dict.fromkeys(MISSING, ""),
}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?")
_GROUPED = re.compile(r"([1-9]\d{0,2}([., '])\d{3}(?:\2\d{3})*)((?!\2)[.,]\d+)?")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\u200b\ufeff]")
_ZERO_DECIMALS = re.compile(r"(-?\d+)[.,]0{1,2}")


def text_of(value: Any) -> str:
    """A typed cell as the text that a CSV file would hold."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | tuple | np.ndarray):
        return " ".join(map(text_of, value))
    return text_of(str(value))


def tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).split())


def fold(cell: str) -> str:
    """A code without the differences of case, spacing, apostrophes and a trailing ".0"."""
    code = unicodedata.normalize("NFKC", tidy(cell)).casefold().replace("\u2019", "'")
    code = code.removesuffix(".")
    whole = _ZERO_DECIMALS.fullmatch(code)
    return whole[1] if whole else code


def label(cell: str) -> str:
    return "" if fold(cell) in BLANK else tidy(cell)


def answer(cell: str) -> float:
    code = fold(cell)
    if code in YES or code in NO:
        return float(code in YES)
    if code in MISSING or code in _UNKNOWN_CODES:
        return math.nan
    raise ValueError("an answer code (yes, no, y, n, 1, 0, or blank, '.', '-' or dk for missing)")


def answer_or_no(cell: str) -> float:
    """An answer in openVA's WHO 2012 coding, where a blank means no."""
    return answer(cell) if cell.strip() else 0.0


def number(cell: str, decimal_comma: bool = True, whole: bool = False) -> float:
    """A number with either decimal mark. In a `whole` number, 1,234 and 1.234 are thousands."""
    code = fold(cell)
    if code in MISSING:
        return math.nan
    if grouped := _GROUPED.fullmatch(code):
        digits, mark, decimals = grouped.groups("")
        if whole or decimals or mark not in ".," or digits.count(mark) > 1:
            code = digits.replace(mark, "") + decimals
        elif mark == "," and not decimal_comma:
            raise ValueError("a clear number: the comma may mark thousands or decimals")
    if not _NUMBER.fullmatch(code) or len(code) > 30:
        raise ValueError("a number")
    return float(code.replace(",", "."))


def mentioned(cell: str) -> float:
    """A count of mentions as yes or no."""
    return float(np.sign(number(cell))) if fold(cell) not in YES | NO else answer(cell)


def choice(cell: str) -> str:
    code = fold(cell)
    return "" if code in MISSING else code


def sex(cell: str) -> str:
    if (code := fold(cell)) not in _SEXES:
        raise ValueError("a sex (male, female, m, f, 1 for male, 2 for female, or blank)")
    return _SEXES[code]


def module(cell: str) -> str:
    if (code := fold(cell)) not in _MODULES:
        raise ValueError("a module (adult, child, neonate, or blank)")
    return _MODULES[code]


def year(cell: str) -> str:
    """The year of a date, however its day and month are written."""
    if found := re.search(r"(?<!\d)(19|20)\d\d(?=(\d{4})?(?!\d))", cell):
        return found[0]
    if fold(cell) in MISSING | _UNKNOWN_CODES:
        return ""
    raise ValueError("a date with a four-digit year")


def narrative(cell: str) -> str:
    """The text as written, with plain line ends. Excel spells a carriage return _x000D_."""
    if "\r" in cell or "_x000D_" in cell:
        cell = re.sub(r"(\r|_x000D_)+\n?", "\n", cell)
    cell = cell.strip()
    return "" if len(cell) < 5 and cell.casefold() in BLANK else cell
