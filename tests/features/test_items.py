import json

import numpy as np
import pandas as pd
import pytest

from narrative.features.items import ItemRules
from narrative.records.reader import read
from narrative.records.records import Records
from narrative.runtime.errors import InputError

NAN = np.nan


@pytest.fixture
def training():
    """Five causes whose mean days are 0, 2, 4, 6 and 30: median 4, deviation 2, cut-off 8."""
    return Records.of(
        25,
        causes=np.repeat(list("ABCDE"), 5),
        sexes=["male", "female"] * 12 + [""],
        ages=[30] * 10 + [70] * 15,
        answers=pd.DataFrame({"fever": [1] * 7 + [0] * 18, "never": 0.0, "unasked": NAN}),
        quantities=pd.DataFrame({"days": np.repeat([0.0, 2, 4, 6, 30], 5)}),
        choices=pd.DataFrame({"rash": ["face"] * 6 + ["face|trunk"] * 5 + ["rare"] + [""] * 13}),
        questions={"fever": "Had a fever", "never": "Unused"},
    )


def test_items_and_their_values(training):
    rules = ItemRules.from_json(json.loads(json.dumps(ItemRules.fit(training).to_json())))
    assert rules.names == [
        *("fever", "days>=6", "days>=30", "rash=face", "rash=trunk"),
        *("sex=female", "sex=male", "age=20-34 years", "age=65 years or more"),
    ]
    assert rules.sources[:4] == ["fever", "days", "days", "rash"]
    assert (rules.wording("fever"), rules.wording("days")) == ("Had a fever", "days")
    new = Records.of(
        3,
        sexes=["male", "", "female"],
        ages=[70, NAN, 30],
        answers=pd.DataFrame({"Fever ": [1, NAN, NAN]}),
        quantities=pd.DataFrame({"days": [900, 0, NAN]}),
        choices=pd.DataFrame({"rash": ["trunk", "unseen", ""]}),
    )
    np.testing.assert_equal(
        rules.items(new),
        [[1, 1, 1, 0, 1, 0, 1, 0, 1], [NAN, 0, 0, 0, 0, NAN, NAN, NAN, NAN], [NAN] * 9],
    )
    np.testing.assert_equal(rules.quantities(new), [[1], [0], [NAN]])
    np.testing.assert_equal(rules.items(new.take([1])), rules.items(new)[[1]])


def test_no_answers_give_no_items(training):
    bare = training.without_answers()
    assert ItemRules.fit(bare).items(bare).shape == (25, 0)
    rules = ItemRules.fit(training)
    rules.check(bare)
    assert np.isnan(rules.items(bare)).all()


def test_a_table_that_lacks_many_items_is_refused(training, caplog):
    ItemRules.of_names(["fever", "never", "unasked", "cough"]).check(training)
    with pytest.raises(InputError, match=r"lacks 2 of the 3 items.*cough, rigors"):
        ItemRules.of_names(["fever", "cough", "rigors"]).check(training, required=False)
    foreign = ItemRules.of_names(["cough"])
    foreign.check(training, required=False)
    with pytest.raises(InputError, match="lacks 1 of the 1"):
        foreign.check(training)


def test_the_label_in_disguise_is_no_item():
    causes = np.array(["TB", "Stroke"] * 5)
    answers = pd.DataFrame({"is_tb": causes == "TB", "cough": causes == "TB"}, dtype="float32")
    assert ItemRules.fit(Records.of(10, causes=causes, answers=answers)).names == ["cough"]


def test_the_two_codings_of_phmrc_are_never_confused(shared):
    indicators = read(shared / "data/phmrc/adult_indicators.csv")
    release = read(shared / "data/phmrc/adult_release_dar.csv")
    rules = ItemRules.fit(indicators)
    assert "sex" not in rules.sources
    with pytest.raises(InputError, match="trained with yes/no answers in a2_01"):
        rules.items(release)
    with pytest.raises(InputError, match="trained with numbers in a2_01"):
        ItemRules.fit(release).items(indicators)
