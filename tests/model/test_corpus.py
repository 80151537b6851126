from narrative.causes.lists import cause_list
from narrative.causes.matching import describe_all
from narrative.ensemble.training import fit_model
from narrative.model.corpus import corpus_table, written_deaths
from narrative.records.records import Records
from tests.synthetic import TINY, make_deaths

ADULT = Records.of(1, ages=[40], sexes=["male"])


def test_a_pooled_who_cause_is_split_by_detail():
    table = corpus_table().set_index("narrative")
    written = written_deaths(describe_all(["Stomach Cancer", "Road Traffic", "Old age"]), ADULT)
    assert set(written.causes) == {"Stomach Cancer", "Road Traffic"}
    assert set(table.loc[written.narratives[written.causes == "Stomach Cancer"], "detail"]) == {
        "Stomach Cancer"
    }
    assert written.ages.min() >= 12


def test_every_adult_phmrc_cause_gets_narratives():
    causes = cause_list("phmrc").of_module("adult")
    assert set(written_deaths(causes.causes, ADULT).causes) == set(causes.names)


def test_it_teaches_words_that_the_real_deaths_lack_and_is_never_scored():
    deaths, settings = make_deaths(40).without_answers(), TINY.changed(learners=["ngram"])
    story = ["They found him floating in the canal."]
    assert fit_model(deaths, "ensemble", settings).predict(story)["cause"][0] == "Undetermined"
    model = fit_model(deaths, "ensemble", settings.changed(corpus=True))
    assert model.predict(story)["cause"][0] == "Drowning"
    assert len(model.history["all"].labels) == model.submodels["all"].counts.sum() == 40
