import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import select

from narrative.ensemble.training import fit_model
from narrative.explain.explanation import Explanation
from narrative.explain.verdicts import verdicts
from narrative.features.findings import findings_of
from narrative.model.loading import load
from narrative.records.reader import from_rows, read
from narrative.records.records import Records
from narrative.records.repeats import without_repeats
from narrative.runtime.arrays import strings
from narrative.runtime.errors import InputError
from narrative.web.review import people
from narrative.web.review.additions import added_causes
from narrative.web.review.creation import Design, create_study
from narrative.web.review.export import final_causes, history, write_export
from narrative.web.review.offer import causes_offered
from narrative.web.review.schema import StudyDeath
from narrative.web.review.store import Store
from narrative.web.review.views import death_view
from tests.synthetic import TINY, make_deaths
from tests.web.review.studies import code, sign_in, submit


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
            design = Design(coders=1, **design)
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
        queue = session.scalars(select(StudyDeath).order_by(StudyDeath.position)).all()
        shown = [Explanation.model_validate(death.explanation) for death in queue]
    assert (len(queue), sum(death.sampled for death in queue)) == (15, 3)
    assert [page.cause for page in shown] == predicted["cause"][[e.id for e in shown]].tolist()
    assert all(
        page.words and page.id == records.ids[d.id - 1]
        for d, page in zip(queue, shown, strict=True)
    )
    hard = [
        (not e.conflict, e.certainty) for d, e in zip(queue, shown, strict=True) if not d.sampled
    ]
    assert hard == sorted(hard) and not hard[0][0]
    assert hard[-1][1] <= predicted["prob_1"].drop([page.id for page in shown]).min() + 1e-5
    assert store.study.causes[queue[0].cause_list]["Stroke"] == "I64"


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
    rows = "Cause;ICD10\nGout;M10\nstroke;I63\nUndetermined;R99\nStillborn;\nDrowned;\n"
    (tmp_path / "more.csv").write_text(rows)
    store, _ = create(make_deaths(2), causes=tmp_path / "more.csv", who_list=False)
    with store.reading() as session:
        offered = causes_offered(store.study, added_causes(session))
    assert list(offered) == ["Drowning", "Maternal", "Pneumonia", "Stroke", "Gout", "Stillborn"]
    assert [offered[name].icd10 for name in ("Gout", "Stroke", "Drowning")] == ["M10", "I63", "W74"]


def test_an_interrupted_creation_resumes(create, tmp_path, monkeypatch):
    explained = []

    def explain(model, records, seed):
        if len(explained) == 2 and not resumed:
            raise KeyboardInterrupt
        explained.extend(records.ids)
        return list(verdicts(model, records))

    monkeypatch.setattr("narrative.jobs.explain.CHUNK", 2)
    monkeypatch.setattr("narrative.jobs.explain.explain_chunk", explain)
    records, resumed = make_deaths(5), False
    with pytest.raises(KeyboardInterrupt):
        create(records)
    assert not (tmp_path / "study.db").exists()
    resumed = True
    store, _ = create(records)
    assert sorted(explained) == list(records.ids)
    with store.reading() as session:
        deaths = session.scalars(select(StudyDeath)).all()
        assert [death.explanation["id"] for death in deaths] == [d.record["id"] for d in deaths]
    assert [path.name for path in tmp_path.iterdir()] == ["study.db"]


def test_a_death_without_consent_is_not_stored(create):
    records = replace(make_deaths(2), statuses=np.array(["no_consent", ""], dtype=object))
    stored = create(records)[0].file.read_bytes()
    assert [name.encode() in stored for name in records.ids] == [False, True]


def test_bad_input_makes_no_study(create, tmp_path):
    with pytest.raises(InputError, match="`sample` option"):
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


@pytest.fixture
def unweighed(monkeypatch):
    """Skip the slow weighing of evidence. Give the records that the model was handed."""
    handed = []

    def explain(model, records, seed):
        handed.append(records)
        return list(verdicts(model, records))

    monkeypatch.setattr("narrative.jobs.explain.explain_chunk", explain)
    return handed


def some_deaths(source, most=40, **options):
    records = read(source, **options)
    records = without_repeats(records.take(records.statuses == ""))
    return records.take(np.unique(np.linspace(0, len(records) - 1, most).astype(int)))


def exported(create, records, out):
    store, reviewer = create(records)
    code(store, reviewer, *["Stroke"] * store.study.population)
    write_export(store, out)
    assert b"PRIVATE-" not in store.file.read_bytes()
    return out


def assert_same_findings(back, records):
    np.testing.assert_array_equal(back.known_layouts(), records.known_layouts())
    findings = findings_of(records)
    assert (findings == 1).any(axis=None)
    pd.testing.assert_frame_equal(findings_of(back), findings)


@pytest.mark.parametrize(
    "file",
    [
        "data/exports/who2016_v141_briefcase.csv",
        "data/exports/who2016_v151_aggregate.csv",
        "data/exports/who2022_central_split_choices.csv",
        "data/exports/phmrc_shortened.csv",
        "data/phmrc/as_who/who2016.csv",
        "data/phmrc/as_who/who2022.csv",
        "data/phmrc/adult_indicators.csv",
        "data/phmrc/adult_release_dar.csv",
        "data/phmrc/neonate_release.csv",
        "reference/crossva/who2022_indicators.csv",
    ],
)
def test_a_real_questionnaire_survives_the_export(create, unweighed, shared, tmp_path, file):
    records = some_deaths(shared / file)
    back = read(exported(create, records, tmp_path / "out.csv"))
    assert_same_deaths(back, records)
    assert_same_findings(back, records)
    np.testing.assert_array_equal(back.band_starts, records.band_starts)
    assert set(back.causes) == {"Stroke"}


def test_each_death_of_a_study_of_several_forms_keeps_its_own(create, unweighed, shared, tmp_path):
    files = [
        "exports/who2016_v151_aggregate.csv",
        "exports/who2022_central_split_choices.csv",
        "phmrc/adult_indicators.csv",
        "phmrc/adult_release_dar.csv",
    ]
    records = Records.concat([some_deaths(shared / "data" / file, 8) for file in files])
    records = replace(records, ids=np.arange(len(records)).astype(str).astype(object))
    assert_same_findings(read(exported(create, records, tmp_path / "out.xlsx")), records)


@pytest.fixture
def who_export(tmp_path):
    """A baby who never breathed and a man with a certificate, on the WHO 2022 form."""
    baby = {"isNeonatal": 1, "ageInDays": 0, "Id10104": "no", "Id10110": "no"}
    man = {
        "isAdult": 1,
        "ageInYears": 50,
        "Id10147": "yes",
        "Id10151": "on_and_off",
        "Id10148_units": "months",
        "Id10148_c": 2,
        "Id10153": "dk",
        "Id10125": "yes",
        "Id10436": "A nurse said zoster",
        "Id10464": "Certified zygomycosis",
    }
    common = {"Id10019": "male", "Id10476": "He was taken to hospital and died at night."}
    pd.DataFrame([common | baby, common | man]).to_csv(tmp_path / "who.csv", index=False)
    return tmp_path / "who.csv"


def test_the_physician_sees_the_interview_as_asked(create, unweighed, who_export):
    store, reviewer = create(who_export, sample=2)
    code(store, reviewer, "Undetermined", "Undetermined")
    baby, man = (dict(death_view(store, reviewer, n)["interview"]["asked"]) for n in (1, 2))
    assert [answer for question, answer in baby.items() if "Breathed" in question] == ["No"]
    assert sorted(man.values()) == ["2 months", "Don't know", "On and off", "Yes", "Yes"]


def test_stated_causes_reach_the_physician_and_no_model(create, unweighed, who_export, tmp_path):
    store, _ = create(who_export, sample=2)
    client = sign_in(store, "B")
    pages = [client.get("/next")]
    pages.append(submit(client, pages[0], cause="Undetermined"))
    submit(client, pages[1], cause="Undetermined")
    for words in ("A nurse said zoster", "Certified zygomycosis"):
        assert sum(words in page.text for page in pages) == 1
    assert [records.for_physician.size for records in unweighed] == [0]
    table = final_causes(store)
    assert not re.search("zoster|zygo|Id10436|Id10464", table.to_csv() + history(store).to_csv())

    back = read(table.assign(Id10436="malaria", Id10464="yes"))  # pasted in by hand
    features = {*back.answers, *back.quantities, *back.choices}
    assert "Id10125" in features and not features & {"Id10436", "Id10464"}
    assert "Id10125" not in read(table, hce=False).answers


@pytest.mark.parametrize("name", ["who", "phmrc"])
def test_a_built_in_model_offers_each_age_its_causes(unweighed, tmp_path, name):
    story = "Had fever and a stiff neck, then fits, and died in the hospital."
    records = from_rows([{"narrative": story, "age": age} for age in ("40", "under 1", "3 days")])
    with Store(tmp_path / "study.db") as store:
        tokens = create_study(store, load(name), records, Design(coders=1, sample=0), ["A"])
        reviewer = people.identify(store, tokens["A"])
        code(store, reviewer, *["Undetermined"] * 3)
        adult, infant, newborn = (death_view(store, reviewer, number) for number in (1, 2, 3))
        assert "under one year" in sign_in(store, token=tokens["A"]).get("/deaths/2").text
    for view in (adult, infant, newborn):
        assert view["likeliest"] == [rank.cause for rank in view["explanation"].top]
    offered = [
        [cause in view["offered"] for view in (adult, infant, newborn)]
        for cause in ("Obstetric haemorrhage", "Sickle cell with crisis", "Birth asphyxia")
    ]
    assert offered == [[True, False, False], [True, True, False], [False, True, True]]
