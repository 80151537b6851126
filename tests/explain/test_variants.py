import re

import numpy as np
import pytest

from narrative.explain.answers import AnswerVariants
from narrative.explain.words import WordVariants
from narrative.features.inputs import Inputs
from narrative.features.items import ItemRules
from narrative.model.model import as_records


def variants_of(model, text, original=False):
    part = next(iter(model.submodels.values()))
    [read] = model.vocabulary.trace([text])
    return WordVariants(part.encode(as_records([text])), part.encoder, read, original)


@pytest.mark.parametrize(
    "text",
    [
        "Fever, FEVER and cough; no pain in the chest, but fast breathing.",
        "She could not swim zorblat and drowned. Never pregnant or bleeding.",
        "Her husband died of AIDS. She had a cough for 3 weeks at home, and then threw up blood.",
        "Alikuwa na homa kali na kikohozi kwa siku tatu, hakutapika. Alifariki hospitalini.",
    ],
)
def test_a_variant_is_what_the_model_reads_in_the_shortened_text(model, text):
    variants = variants_of(model, text, original=True)
    inputs = variants.inputs(np.random.default_rng(0).random((50, len(variants))) < 0.7)
    expected = model.vocabulary.encode(inputs.narratives)
    assert len(set(inputs.narratives)) > 20
    assert np.array_equal(inputs.tokens.ids, expected.ids)
    assert np.array_equal(inputs.tokens.starts, expected.starts)


def test_a_duration_loses_its_symptom_with_the_word(model):
    variants = variants_of(model, "She had fever. She had a cough for 3 weeks.")
    kept = np.array([[True] * len(variants), [own.written != "cough" for own in variants.phrases]])
    tokens = variants.inputs(kept).tokens
    lasting = model.vocabulary.words.index("cough for 3 weeks or more")
    assert tokens.count(tokens.ids == lasting).tolist() == [1, 0]


def test_repeats_share_a_phrase_but_a_negated_word_has_its_own(model):
    phrases = variants_of(model, "Fever, then fever. Later no fever or cough.").phrases
    found = {own.written: (own.role, own.spans) for own in phrases if own.spans}
    assert found == {
        "Fever": ("plain", [(0, 5), (12, 17)]),
        "no": ("negation", [(25, 42)]),
        "no fever": ("negated", [(25, 33)]),
        "no fever or cough": ("negated", [(25, 42)]),
    }


def test_unknown_words_count_only_for_a_learner_that_reads_the_original(model):
    text = "He was found zorblat in the river"
    assert [own.written for own in variants_of(model, "zorblat, river").phrases] == ["river"]
    variants = variants_of(model, text, original=True)
    kept = np.array([[own.written != "zorblat" for own in variants.phrases]])
    assert variants.inputs(kept).narratives[0] == re.sub("zorblat", "", text)


def test_a_question_is_blanked_whole_and_sex_stays():
    rules = ItemRules(["cough", "rash"], {"days": [2, 9]}, {}, {"days": [0, 9]}, ["female", "male"])
    blank = Inputs.of_items(np.array([[1, np.nan, 1, 0, 1, 0]], dtype=np.float32))
    death = Inputs(**vars(blank) | {"quantities": np.array([[0.5]], dtype=np.float32)})
    variants = AnswerVariants(death, [*rules.sources, *rules.scales], {"sex"})
    inputs = variants.inputs(np.array([[True, False]]))
    assert variants.columns == ["cough", "days"]
    np.testing.assert_array_equal(inputs.items, [[1, np.nan, np.nan, np.nan, 1, 0]])
    assert np.isnan(inputs.quantities).all()
    assert death.quantities[0, 0] == 0.5
