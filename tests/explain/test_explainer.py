from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import narrative
from narrative.ensemble.training import fit_model
from narrative.explain.explainer import explain_records
from narrative.explain.explanation import Explanation
from narrative.explain.verdicts import verdicts
from narrative.model.model import as_records
from narrative.records.asked import answers_as_asked, answers_by_column
from narrative.records.records import Records
from tests.expert import reference_folder  # noqa: F401
from tests.synthetic import QUESTIONS, TINY, make_deaths


def explain(model, deaths, seed=0):
    return list(explain_records(model, as_records(deaths), seed))


def with_answers(text, cause):
    row = {name: float(owner == cause) for owner, names in QUESTIONS.items() for name in names}
    answers = pd.DataFrame([row], dtype="float32")
    return Records.of(1, narratives=[text], answers=answers, sexes=["female"], ages=[30])


def test_the_explained_cause_is_the_predicted_one(model):
    deaths = make_deaths(12, 5)
    table = model.predict(deaths)
    assert table["cause"].nunique() > 2
    for found in (explain(model, deaths), list(verdicts(model, deaths))):
        assert [death.cause for death in found] == list(table["cause"])
        assert [death.certainty for death in found] == pytest.approx(table["prob_1"], abs=1e-5)


def test_the_telling_word_leads_as_it_was_written(model):
    [death] = explain(model, ["The family called a doctor. He DROWNED."])
    first, weights = death.words[0], [abs(word.weight) for word in death.words]
    assert (death.cause, first.word, first.term) == ("Drowning", "DROWNED", "drown")
    assert death.narrative[slice(*first.spans[0])] == "DROWNED"
    assert first.contrast > first.weight > 0.1
    assert weights == sorted(weights, reverse=True)
    assert Explanation.from_json(death.to_json()) == death


def test_baseline_and_fit_belong_to_the_explained_cause(model):
    [death] = explain(model, ["Paralysis"])
    empty, whole = model.predict_proba(["", "Paralysis"])[:, model.causes.index("Stroke")]
    assert death.word_fit.baseline == pytest.approx(empty, abs=1e-4)
    assert death.word_fit.estimate == pytest.approx(whole, abs=1e-4)
    assert death.words[0].weight == pytest.approx(whole - empty, abs=1e-4)


def test_a_denied_symptom_is_not_weighed_as_the_symptom(model):
    [death] = explain(model, ["Pain in the chest, no fever."])
    texts = ["Pain in the chest, no fever.", "Pain in the chest, fever."]
    denied, affirmed = model.predict_proba(texts)[:, model.causes.index(death.cause)]
    weights = {word.word: word.weight for word in death.words}
    assert "fever" not in weights
    assert np.sign(weights["no"]) == np.sign(denied - affirmed)
    assert all("fever" not in text or "no fever" in text for text, *_ in death.passages())


def test_an_explanation_does_not_depend_on_the_other_rows(model):
    deaths = make_deaths(6, 3)
    together = explain(model, deaths)
    assert not all(death.word_fit.exact for death in together)
    assert together == [explain(model, deaths.take([row]))[0] for row in range(6)]
    assert together != explain(model, deaths, seed=1)


def test_an_undetermined_death_has_a_reason_and_no_evidence(model):
    [death] = explain(model, [""])
    assert (death.cause, death.status, death.words) == ("Undetermined", "no_information", [])
    assert "blank" in death.note


def test_answers_are_weighed_and_worded(model):
    [death] = explain(model, with_answers("", "Stroke"))
    assert (death.cause, death.words, death.from_narrative) == ("Stroke", [], None)
    assert {(item.column, item.answer) for item in death.answers[:2]} == {
        ("paralysis", "Yes"),
        ("hypertension", "Yes"),
    }


@pytest.mark.parametrize(("cause", "conflict"), [("Drowning", False), ("Stroke", True)])
def test_a_narrative_that_contradicts_the_answers_is_flagged(model, cause, conflict):
    [death] = explain(model, with_answers("She fell into the water and drowned.", cause))
    assert (death.from_narrative.cause, death.from_answers.cause) == ("Drowning", cause)
    assert death.conflict == conflict


def test_only_the_learners_that_can_notice_are_run_again(model, monkeypatch):
    submodel, rows = next(iter(model.submodels.values())), {}
    for name, learner in submodel.learners.items():

        def count(inputs, name=name, original=learner.predict_proba):
            rows[name] = rows.get(name, 0) + len(inputs)
            return original(inputs)

        monkeypatch.setattr(learner, "predict_proba", count)
    explain(model, with_answers("Drowned in the river", "Drowning"))
    assert {rows[name] for name in submodel.ensemble.narrative_team} == {3 + 2**2}
    assert {rows[name] for name in submodel.ensemble.answer_team} == {3 + 2**8}


def test_a_published_method_is_explained_in_the_question_s_words(deaths):
    worded = replace(deaths, questions={"in_water": "Was the person found in water?"})
    model = fit_model(worded, "naive-bayes", TINY)
    [death] = explain(model, with_answers("Paralysis", "Drowning"))
    assert (death.cause, death.words) == ("Drowning", [])
    assert "Was the person found in water?" in [item.question for item in death.answers[:2]]


def test_interva_is_explained_by_symptoms_and_not_by_age_or_sex(reference):
    model = narrative.load("interva5", hiv="h", malaria="h")
    [death] = explain(model, narrative.read(reference / "interva5" / "randomva5.csv").take([0]))
    assert (death.cause, death.answers[0].column) == ("Stroke", "i263b")
    assert "swallowing liquids" in death.answers[0].question.lower()
    assert not [item for item in death.answers if item.column.startswith(("i019", "i022"))]


@pytest.mark.parametrize(
    ("method", "reason"), [("king-lu", "fractions only"), ("symptom-pattern", "deaths together")]
)
def test_a_method_defined_on_a_population_is_refused(deaths, method, reason):
    with pytest.raises(narrative.InputError, match=reason):
        explain(fit_model(deaths, method, TINY), deaths)


def test_answers_of_every_kind_are_put_in_words():
    records = Records.of(
        1,
        answers=pd.DataFrame({"a": [1.0], "b": [0.0], "c": [np.nan]}),
        quantities=pd.DataFrame({"days": [14.0], "kg": [2.3]}, dtype="float32"),
        choices=pd.DataFrame({"rash": ["face|trunk"], "place": [""]}),
    )
    expected = {"a": "Yes", "b": "No", "days": "14", "kg": "2.3", "rash": "Face; Trunk"}
    assert {name: asked.answer for name, asked in answers_by_column(records, 0).items()} == expected


@pytest.mark.parametrize("form", ["who2016", "who2022"])
def test_an_export_s_answers_are_shown_as_they_were_asked(shared, form):
    export = pd.read_csv(shared / f"data/phmrc/as_who/{form}.csv", dtype=str)
    deaths = narrative.read(export.iloc[:: len(export) // 5]).without_narratives()
    shown = set()
    for row, death in enumerate(explain(narrative.load(), deaths)):
        answers = [(answer.column, answer.question, answer.answer) for answer in death.answers]
        assert set(answers) <= set(answers_as_asked(deaths, row))
        assert len({question for _, question, _ in answers}) == len(answers)
        assert all(vote.title != vote.name for vote in death.votes)
        shown |= {answer for _, _, answer in answers}
    assert any(answer.endswith((" days", " months")) for answer in shown)
    assert not [answer for answer in shown if "_" in answer or "333" in answer]


def test_a_learner_of_the_original_text_is_explained_by_words_that_only_it_knows(
    model, monkeypatch
):
    submodel = next(iter(model.submodels.values()))
    learner = submodel.learners[submodel.ensemble.narrative_team[0]]

    def spanish(inputs):
        drowned = np.array(["ahogó" in text for text in inputs.narratives])
        return np.where(drowned[:, None], [0.97, 0.01, 0.01, 0.01], 0.25)

    monkeypatch.setattr(type(learner), "reads_original", True)
    monkeypatch.setattr(learner, "predict_proba", spanish)
    [death] = explain(model, ["Ayer se ahogó pescando"])
    assert (death.cause, death.words[0].word) == ("Drowning", "ahogó")
