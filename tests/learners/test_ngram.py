import pytest

from narrative.ensemble.training import fit_model
from narrative.records.records import Records
from tests.synthetic import TINY, make_deaths


@pytest.mark.parametrize("learner", ["ngram", "joint", "joint-ngram"])
@pytest.mark.parametrize(("holders", "stored"), [(4, False), (5, True)])
def test_a_word_pair_is_stored_only_from_five_distinct_narratives(learner, holders, stored):
    deaths = make_deaths(60)
    # Both words are common. The pair recurs within its narratives, and these are there twice.
    named = [f"Zorblat Kwenti coughed. Zorblat Kwenti died {n}." for n in range(holders)] * 2
    apart = [f"Zorblat had fever, said nurse Kwenti {n}" for n in range(6)]
    more = Records.of(
        len(named) + 6, narratives=named + apart, causes=["Stroke"] * (len(named) + 6)
    )
    both = Records.concat([deaths, more])
    both.answers.fillna(0, inplace=True)
    model = fit_model(both, learner, TINY)
    words = model.vocabulary.words
    pair = words.index("zorblat") * len(words) + words.index("kwenti")
    assert (pair in model.submodels["all"].learners[learner].state["pairs"]) is stored
