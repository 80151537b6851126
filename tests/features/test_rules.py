"""The rule language, against truth tables worked by hand."""

import numpy as np
import pandas as pd
import pytest

from narrative.features import rules
from narrative.features.scope import AnswerColumns, MapScope
from narrative.records.records import Records

NAN = np.nan
DEATHS = Records.of(
    9,
    answers=pd.DataFrame({"a": np.repeat([1, NAN, 0], 3), "b": np.tile([1, NAN, 0], 3)}),
    quantities=pd.DataFrame({"days": [0, 0.5, 1, 2, NAN, NAN, 14, 15, 0], "spare": [20.0] * 9}),
    choices=pd.DataFrame({"site": ["face", "face|trunk", "trunk", "surface", *[""] * 5]}),
)


def value_of(text):
    scope = MapScope(AnswerColumns(DEATHS), np.arange(9), {}, implies_no=False)
    return "".join("?yn"[truth] for truth in rules.truth(rules.parse(text).tree, scope))


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("not a", "nnn???yyy"),
        ("a and b", "y?n??nnnn"),
        ("a or b", "yyyy??y?n"),
        ("any(a, b)", "yyyy?nynn"),
        ("first(a, b)", "yyyy?nnnn"),
        ("when(a, b)", "y?n??????"),
        ("yes_if(a)", "yyy??????"),
        ("no_if(a)", "nnn??????"),
        ("known(a)", "yyynnnyyy"),
        ("first(a, True)", "yyyyyynnn"),
        ("absent", "?????????"),
        ("days >= 14", "nnnn??yyn"),
        ("days * 24 < 24", "yynn??nny"),
        ("positive(days) < 2", "?yyn??nn?"),
        ("first(days, spare) > 14", "nnnnyynyn"),
        ("when(a, days) > 0", "nyy??????"),
        ('site == "face"', "yynn?????"),
        ('site in ("trunk", "surface")', "nyyy?????"),
    ],
)
def test_a_rule_gives_yes_no_or_unknown(rule, expected):
    assert value_of(rule) == expected


@pytest.mark.parametrize("rule", ["a + b", "open(a)", "when(a)", "a.real", "max(days) > 1"])
def test_what_is_not_in_the_language_is_refused(rule):
    with pytest.raises(ValueError, match=r"is not a|no function"):
        value_of(rule)


def test_a_rule_lists_its_names_as_written():
    assert rules.parse("first(any(c, a), b, no_if(a))").names == ("c", "a", "b")
