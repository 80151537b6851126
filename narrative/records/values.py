"""One cell's text to its value. A parser raises ValueError with what it expected."""

import math
import re
import unicodedata
from datetime import date, datetime, time
from typing import Any

import numpy as np
import pandas as pd


def _without_accents(text: str) -> str:
    if text.isascii():
        return text
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))


def _spellings(text: str) -> frozenset[str]:
    return frozenset(f"{text},{_without_accents(text)}".split(","))


# English, French, Spanish, Portuguese and Swahili, with and without accents; then what SPSS and
# REDCap write.
BLANK = _spellings(",.,-,--,\u2013,\u2014,?,na,n/a,n.a,#n/a,<na>,nan,null,#null!,sysmis")
NOT_ASKED = _spellings("not applicable,not asked,nask,ni,sans objet,no aplica,não se aplica")
REFUSALS = _spellings(
    "ref,refused,refused to answer,refus,refus de répondre,refusé,se negó a responder,rehusó,"
    "no responde,recusou,recusou-se a responder,recusa,amekataa,amekataa kujibu,alikataa kujibu"
)
MISSING = (BLANK | NOT_ASKED | REFUSALS) | _spellings(
    "dk,unk,asku,unknown,not known,missing,don't know,dont know,doesn't know,does not know,"
    "do not know,ne sait pas,nsp,inconnu,no sabe,no sé,desconocido,não sabe,não sei,"
    "desconhecido,ignorado,sijui,hajui,haijulikani"
)
YES = _spellings("y,yes,1,true,t,checked,o,oui,vrai,s,sí,verdadero,sim,verdadeiro,ndiyo,ndio,ya")
NO = _spellings("n,no,0,false,f,unchecked,non,faux,falso,não,hapana,siyo,sio,tidak")
# Each of these changes what another code means, so the table cannot be read without it.
AMBIGUOUS_ANSWERS = {
    "2": "a clear answer: 1 and 2 can be yes and no in either order. Write yes and no, or 1 and 0",
    "h": "a clear answer: beside H (hapana), N may be yes (ndiyo). Write yes and no",
}
_UNKNOWN_CODES = _spellings("8,9,88,99,888,999,9999,-1,-9,-99,-999")
_MALE = "m,male,1,man,boy,masculin,homme,garçon,masculino,hombre,varón,homem,mwanaume,mwanamume,"
_FEMALE = "f,female,2,woman,girl,féminin,femme,fille,femenino,mujer,feminino,mulher,mwanamke,"
_SEXES = {
    **dict.fromkeys(_spellings(_MALE + "mume,kiume,me"), "male"),
    **dict.fromkeys(_spellings(_FEMALE + "mke,kike,ke"), "female"),
    **dict.fromkeys(
        _spellings(
            "u,3,x,other,undetermined,indeterminate,ambiguous,intersex,ambiguous/intersex,"
            "indéterminé,indeterminado"
        ),
        "",
    ),
    **dict.fromkeys(MISSING | _UNKNOWN_CODES, ""),
}
UNDETERMINED_SEX = "undetermined"  # from a column that must stop later ones from giving a sex
_AMBIGUOUS_SEXES = {
    "0": "a clear sex: 0 and 1 can be male and female in either order. Write male and female",
    "h": "a clear sex: beside H (hombre, homem), M may be female. Write male and female",
}
_MODULES = {
    **dict.fromkeys(_spellings("adult,adults,adulte,adulto,mtu mzima"), "adult"),
    **dict.fromkeys(_spellings("child,children,enfant,niño,criança,mtoto"), "child"),
    **dict.fromkeys(
        _spellings(
            "neonate,neonates,neonatal,newborn,nouveau-né,neonato,recién nacido,recém-nascido,"
            "mtoto mchanga"
        ),
        "neonate",
    ),
    **dict.fromkeys(MISSING, ""),
}
# A value with its label, as SPSS, Stata and REDCap can write both: "2 - No", "[1] Yes", "Yes (1)".
_NUMBERED_LABEL = re.compile(r"\[?\d{1,2}\]? ?[-.,:=)]? ?([^\W\d]\D+)|([^\W\d]\D+) \(\d{1,2}\)")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?")
_GROUPED = re.compile(r"([1-9]\d{0,2}([., '])\d{3}(?:\2\d{3})*)((?!\2)[.,]\d+)?")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\u200b\ufeff]")
_ZERO_DECIMALS = re.compile(r"(-?\d*)[.,]0{1,2}")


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
    if cell.isascii() and cell.isalnum():  # as nearly all are
        return cell.lower()
    folded = unicodedata.normalize("NFKC", tidy(cell)).casefold().replace("\u2019", "'")
    folded = folded.removesuffix(".")
    whole = _ZERO_DECIMALS.fullmatch(folded)
    return (whole[1] or "0") if whole else folded  # SPSS writes zero as .00


def code(cell: str) -> str:
    """A folded code without its accents. Of a number with a known label, the label."""
    folded = _without_accents(fold(cell))
    if numbered := _NUMBERED_LABEL.fullmatch(folded):
        words = numbered[1] or numbered[2]
        if words in YES or words in NO or words in _SEXES:
            return words
    return folded


def label(cell: str) -> str:
    return "" if fold(cell) in BLANK else tidy(cell)


def answer(cell: str) -> float:
    written = code(cell)
    if written in YES:
        return 1.0
    if written in NO:
        return 0.0
    if written in MISSING or written in _UNKNOWN_CODES:
        return math.nan
    if written in AMBIGUOUS_ANSWERS:
        raise ValueError(AMBIGUOUS_ANSWERS[written])
    raise ValueError("an answer code (yes, no, y, n, 1, 0, or blank, '.', '-' or dk for missing)")


def answer_or_no(cell: str) -> float:
    """An answer in openVA's WHO 2012 coding, where a blank means no."""
    return answer(cell) if cell.strip() else 0.0


def number(cell: str, decimal_comma: bool = True, whole: bool = False) -> float:
    """A number with either decimal mark. In a `whole` number, 1,234 and 1.234 are thousands."""
    folded = fold(cell)
    if folded in MISSING:
        return math.nan
    if grouped := _GROUPED.fullmatch(folded):
        digits, mark, decimals = grouped.groups("")
        if whole or decimals or mark not in ".," or digits.count(mark) > 1:
            folded = digits.replace(mark, "") + decimals
        elif mark == "," and not decimal_comma:
            raise ValueError("a clear number: the comma may mark thousands or decimals")
    if not _NUMBER.fullmatch(folded) or len(folded) > 30:
        raise ValueError("a number")
    return float(folded.replace(",", "."))


def mentioned(cell: str) -> float:
    """A count of mentions as yes or no."""
    return float(np.sign(number(cell))) if fold(cell) not in YES | NO else answer(cell)


def choice(cell: str) -> str:
    folded = fold(cell)
    return "" if folded in MISSING else folded


def sex(cell: str) -> str:
    if (written := code(cell)) in _AMBIGUOUS_SEXES:
        raise ValueError(_AMBIGUOUS_SEXES[written])
    if written not in _SEXES:
        raise ValueError("a sex (male, female, m, f, 1 for male, 2 for female, or blank)")
    return _SEXES[written]


def module(cell: str) -> str:
    if (written := code(cell)) not in _MODULES:
        raise ValueError("a module (adult, child, neonate, or blank)")
    return _MODULES[written]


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
