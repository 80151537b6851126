"""A record with the ID and content of an earlier one counts once."""

import pandas as pd

from narrative.jobs.csmf import csmf
from narrative.jobs.train import train
from narrative.records.reader import from_rows, read, read_chunks
from narrative.records.records import Records
from narrative.records.repeats import drop_repeats, without_repeats
from narrative.validation.protocols import splits, usable
from tests.synthetic import TINY, make_deaths

DEATH = {"id": "1", "narrative": "fever", "sex": "m", "age": 30, "cough": "yes", "rash": "no"}


def test_cumulative_files_in_any_chunks(text, tmp_path, caplog):
    text("id,narrative,cough\n1,fever,yes\n2,rash,no\n", "1.csv")
    text("cough,ID,rash,narrative,cause\nY,1.0,,fever,TB\nN,2,,rash,\nN,3,Y,fell,\n", "2.csv")
    assert list(without_repeats(read(tmp_path)).ids) == ["1", "2", "3"]
    assert "left out 2" in caplog.text
    chunks = drop_repeats(read_chunks(tmp_path, 1))
    assert [list(chunk.ids) for chunk in chunks] == [["1"], ["2"], ["3"]]


def test_any_difference_makes_another_death(caplog):
    changes = [{}, {"id": "2"}, {"module": "adult"}, {"site": "N"}, {"narrative": "rash"},
               {"age": 31}, {"sex": "f"}, {"cough": "no", "rash": "yes"}, {"rash": ""}]  # fmt: skip
    assert len(without_repeats(from_rows([DEATH | change for change in changes]))) == 9
    assert "5 records have the ID of an earlier one but other content" in caplog.text


def test_deaths_without_ids_all_count_and_likely_copies_are_pointed_out(caplog):
    table = pd.DataFrame({"narrative": ["fever", "fever", "cough " * 50, "cough " * 50]})
    assert len(without_repeats(read(table))) == 4
    assert "1 records have the long narrative" in caplog.text


def test_a_doubled_file_gives_the_same_fractions(model):
    deaths = make_deaths(30)
    pd.testing.assert_frame_equal(csmf(model, Records.concat([deaths] * 2)), csmf(model, deaths))


def test_a_doubled_file_trains_the_same_model():
    deaths = make_deaths(60)
    once, twice = (train(Records.concat([deaths] * n), None, "ngram", TINY) for n in (1, 2))
    pd.testing.assert_frame_equal(once.predict(deaths), twice.predict(deaths))


def test_no_record_lies_on_both_sides_of_a_split():
    records = usable(Records.concat([make_deaths(60)] * 2))
    (split,) = splits(records, "holdout")
    assert len(records) == 60
    assert not set(records.ids[split.train]) & set(records.ids[split.test])
