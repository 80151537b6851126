from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import select

from narrative.ensemble.training import fit_model
from narrative.explain.explanation import Explanation
from narrative.records.reader import from_rows, read
from narrative.runtime.arrays import strings
from narrative.runtime.errors import InputError
from narrative.web.review import people
from narrative.web.review.creation import Design, create_study
from narrative.web.review.export import final_causes, write_export
from narrative.web.review.schema import Death
from narrative.web.review.store import Store
from tests.synthetic import TINY, make_deaths
from tests.web.review.studies import code


def assert_same_deaths(back, records):
    for name in ("ids", "narratives", "sexes", "ages", "modules", "sites"):
        np.testing.assert_array_equal(getattr(back, name), getattr(records, name))
    for name in ("answers", "quantities", "choices"):
        pd.testing.assert_frame_equal(getattr(back, name), getattr(records, name), check_like=True)


@pytest.fixture(scope="module")
def model(deaths):
    """One learner for each source, so that the two can conflict."""
    return fit_model(deaths, "ensemble", TINY.changed(learners=("ngram", "naive-bayes")))


@pytest.fixture
def create(model, tmp_path):
    with Store(tmp_path / "study.db") as store:

        def make(records, **design):
            design = Design("http://127.0.0.1", "Test", coders=1, **design)
            return store, people.identify(
                store, create_study(store, model, records, design, "A")["A"]
            )

        yield make


def test_the_queue_holds_a_sample_and_the_hardest_with_their_explanations(create, model):
    records = make_deaths(60, seed=1)
    narratives = records.narratives.copy()
    contradicted = np.flatnonzero(records.causes == "Stroke")[:4]
    narratives[contradicted] = "Drowned in the river, could not swim, fell into the water."
    records = replace(records, narratives=narratives)
    store, _ = create(records, limit=15)
    predicted = model.predict(records).set_index("id")
    with store.reading() as session:
        queue = session.scalars(select(Death).order_by(Death.position)).all()
        shown = [Explanation.model_validate(death.explanation) for death in queue]
    assert (len(queue), sum(death.sampled for death in queue)) == (15, 3)
    assert [each.cause for each in shown] == predicted["cause"][[e.id for e in shown]].tolist()
    assert all(
        each.words and each.id == records.ids[d.id - 1]
        for d, each in zip(queue, shown, strict=True)
    )
    hard = [
        (not e.conflict, e.certainty) for d, e in zip(queue, shown, strict=True) if not d.sampled
    ]
    assert hard == sorted(hard) and not hard[0][0]
    assert hard[-1][1] <= predicted["prob_1"].drop([each.id for each in shown]).min() + 1e-5
    assert list(store.study.causes[queue[0].cause_list].items())[-1] == ("Stroke", "I64")


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_the_export_reads_back_as_the_same_deaths(create, tmp_path, suffix):
    records = make_deaths(3, seed=1)
    records = replace(
        records,
        ids=np.array(["007", "=1+1", "NA1"], dtype=object),
        narratives=np.array(['=cough, "fever"\nthen died', "", "बुखार"], dtype=object),
        ages=np.array([40, np.nan, 3 / 365.25]),
        answers=records.answers.mask(np.eye(3, 8, dtype=bool)),
        quantities=pd.DataFrame({"days_ill": [0.1, np.nan, 30]}, dtype="float32"),
        choices=pd.DataFrame({"rash": ["trunk", "", "face"]}, dtype=object),
    )
    store, reviewer = create(records, sample=3)
    code(store, reviewer, *["Stroke"] * 3)
    write_export(store, out := tmp_path / f"out.{suffix}")
    back = read(out, keep=["random_sample", "blind"])
    assert_same_deaths(back, records)
    assert set(back.causes) == {"Stroke"} and (back.extra == "yes").all(axis=None)
    assert out.stat().st_mode & 0o777 == 0o600


def test_more_causes_can_be_offered(create, tmp_path):
    (tmp_path / "more.csv").write_text("Cause;ICD10\nGout;M10\nstroke;I63\nUndetermined;R99\n")
    store, _ = create(make_deaths(2), causes=tmp_path / "more.csv")
    causes = store.study.causes[""]
    assert list(causes) == ["Drowning", "Gout", "Maternal", "Pneumonia", "Stroke"]
    assert (causes["Gout"], causes["Stroke"]) == ("M10", "I63")


def test_a_death_without_consent_is_not_stored(create):
    records = replace(make_deaths(2), statuses=np.array(["no_consent", ""], dtype=object))
    stored = create(records)[0].file.read_bytes()
    assert [name.encode() in stored for name in records.ids] == [False, True]


def test_bad_input_makes_no_study(create, tmp_path):
    with pytest.raises(InputError, match="--sample"):
        create(make_deaths(3), sample=4)
    with pytest.raises(InputError, match="`id` option"):
        create(replace(make_deaths(3), ids=np.array(["1", "1", "2"], object), sites=strings(3)))
    assert not (tmp_path / "study.db").exists()


def test_ids_may_start_afresh_in_each_module_and_a_repeat_is_reviewed_once(create, tmp_path):
    rows = [("adult", "40"), ("child", "0"), ("neonate", "0 days"), ("adult", "40")]
    records = from_rows([{"id": 1, "narrative": "fever", "module": m, "age": a} for m, a in rows])
    store, reviewer = create(records)
    code(store, reviewer, *["Stroke"] * 3)
    write_export(store, out := tmp_path / "out.csv")
    back = read(out)
    assert list(back.modules) == ["adult", "child", "neonate"]
    np.testing.assert_equal(back.ages, [40, np.nan, 0])
    assert list(back.infants) == [False, True, False]


def test_narratives_alone_give_an_export_without_answer_columns(create):
    store, reviewer = create(make_deaths(2).without_answers())
    code(store, reviewer, "Stroke")
    columns = "id,narrative,cause,sex,age,module,site,random_sample,blind"
    assert ",".join(final_causes(store).columns) == columns


@pytest.mark.parametrize(
    "file", ["exports/who2022_central_split_choices.csv", "phmrc/neonate_release.csv"]
)
def test_a_real_questionnaire_survives_the_export(create, shared, tmp_path, file):
    records = read(shared / "data" / file)
    several = records.choices.map(lambda text: "|" in text).any(axis=1).to_numpy()
    rows = np.flatnonzero(records.statuses == "")
    records = records.take(np.sort(rows[np.argsort(~several[rows], kind="stable")[:3]]))
    store, reviewer = create(records)
    code(store, reviewer, *["Stroke"] * 3)
    write_export(store, out := tmp_path / "out.csv")
    back = read(out)
    assert_same_deaths(back, records)
    assert set(back.causes) == {"Stroke"} and b"PRIVATE-" not in store.file.read_bytes()
