import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from narrative.learners.settings import load_settings
from narrative.runtime.errors import InputError
from narrative.text.information import says_nothing
from narrative.text.vocabulary import Vocabulary

SENTENCES = [
    "She had fever and diarrhoea and was coughing.",
    "He had no fever and no chest pain. It stopped.",
    "The fire burned his legs. HIV and TB; ARVs, dialysis in the ICU, ECG, COPD.",
    "Our client thanked a nurse.",
]
CORPUS = [f"{sentence} {'1' * number}" for sentence in SENTENCES for number in range(1, 7)]


def fit(texts=CORPUS, **changes):
    return Vocabulary.fit(texts, load_settings({"text": changes}).text)


VOCABULARY = fit()


def words(text, vocabulary=VOCABULARY):
    return [token.word for token in vocabulary.tokens(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("diarhea and feaver", ["diarrhea", "fever"]),
        (
            "HIV, TB, ARVs, ICU, ECG, COPD",
            ["hiv", "tb", "arv", "icu", "ecg", "copd"],
        ),
        ("coughed; burning fire", ["cough", "fire"]),
        ("no fever or cough but pain", ["no fever", "no cough", "pain"]),
        ("He didn\u2019t cough. Fever.", ["no cough", "fever"]),
        ("no chest pain", ["no chest", "no pain"]),
        ("No. Fever", ["fever"]),
        ("no fever, cough or diarrhea", ["no fever", "no cough", "no diarrhea"]),
        ("no fever, cough and diarrhea", ["no fever", "cough", "diarrhea"]),
        ("He did not survive the fire", ["fire"]),
        ("could not stop the fever", ["no stop", "fever"]),
        ("fever with no known history of TB", ["fever", "no tb"]),
        ("denied chest pain", ["no chest", "no pain"]),
        ("Fever. He was HIV-negative with cough", ["fever", "no hiv", "cough"]),
        ("fever, negative for TB", ["fever", "no tb"]),
        ("fever_x000D_cough at [HOSPITAL2] in [YEAR+1]", ["fever", "cough"]),
        ("[HIV] <b>fever</b>", ["hiv", "fever"]),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


def test_a_negation_stops_at_the_end_of_its_narrative():
    encoded = VOCABULARY.encode(["he did not", "fever", "negative"])
    assert [VOCABULARY.words[number] for number in encoded.ids] == ["fever"]


def test_a_real_word_is_not_corrected_to_a_known_one():
    assert words("fewer fires") == ["fire"]


@pytest.mark.parametrize(
    ("change", "text", "with_it", "without"),
    [
        ({"spelling": False}, "feaver", ["fever"], []),
        ({"lemmas": "off"}, "legs", ["leg"], ["legs"]),
        ({"stopwords": "off"}, "the fire", ["fire"], ["the", "fire"]),
        ({"clean": False}, "TB;", ["tb"], ["TB;"]),
        ({"negations": False}, "no fever", ["no fever"], ["no", "fever"]),
        ({"protected": ["feaver"]}, "feaver", ["fever"], ["feaver"]),
    ],
)
def test_each_step_can_be_switched(change, text, with_it, without):
    assert words(text) == with_it
    assert words(text, fit(**change)) == without


def test_a_name_in_few_narratives_is_stored_nowhere():
    few = [f"Zanuvele had fever for {days} days" for days in range(4)]
    assert "zanuvele" not in json.dumps(fit([*CORPUS, *few * 10]).to_json())
    assert "zanuvele" in fit([*CORPUS, *few, "Zanuvele"]).words


def test_other_scripts_keep_whole_words():
    hindi = [f"उसे बुखार और खांसी थी {number}" for number in range(5)]
    assert words("बुखार, खांसी।", fit(hindi, language="hi", lemmas="off")) == ["बुखार", "खांसी"]
    bengali = "তার জ্বর এবং কাশি ছিল"
    assert VOCABULARY.unread([bengali, SENTENCES[0], ""]).tolist() == [True, False, False]


def test_chance_matches_in_another_language_are_not_evidence():
    assert words("die Frau hatte seit vielen Jahren TB in ihrem Dorf") == []


def test_spanish_has_its_own_negations_and_lemmas():
    spanish = fit([f"tenía fiebre y dolores, sin tos {n}" for n in range(5)], language="es")
    assert words("sin tos y dolores", spanish) == ["no tos", "dolor"]


def test_a_language_without_a_dictionary_names_the_remedy():
    with pytest.raises(InputError, match=r"set both text\.lemmas and text\.spelling to off"):
        fit(language="zz")
    assert "fever" in fit(language="zz", lemmas="off", spelling="off").words


def test_filler_says_nothing():
    texts = [
        "",
        " n/a ",
        "Our client thanked a nurse.",
        "Nothing to add",
        "Fever",
        "No fever",
    ]
    expected = [True, True, True, True, False, False]
    assert says_nothing(texts).tolist() == expected
    assert (~VOCABULARY.informative(VOCABULARY.encode(texts))).tolist() == expected


def test_unknown_words_are_counted():
    assert VOCABULARY.unknown_words(["Zebra, fever and zebra"]) == [{"zebra": 2}]


FRAGMENTS = st.sampled_from(
    [
        "fever",
        "Feaver",
        "no ",
        " ",
        "\n",
        ".",
        "İ",
        "ﬁre",
        "😀",
        "_x000D_",
        "[PLACE]",
        "'s",
        "\u00a0",
    ]
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(FRAGMENTS | st.text(max_size=4), max_size=20).map("".join))
def test_offsets_point_at_the_words_that_the_model_sees(text):
    tokens = VOCABULARY.tokens(text)
    assert [token.id for token in tokens] == VOCABULARY.encode([text]).ids.tolist()
    end = 0
    for token in tokens:
        assert end <= token.start < token.end <= len(text)
        assert words(text[token.start : token.end]) == [token.word.removeprefix("no ")]
        end = token.end
    reloaded = Vocabulary.from_json(json.loads(json.dumps(VOCABULARY.to_json())))
    assert reloaded.tokens(text) == tokens


def test_one_narrative_leaves_no_trace_even_of_a_clinical_word():
    rare = [*CORPUS, "Zanuvele had rabies and kwashiorkor, and no tetanus."]
    assert fit(rare).to_json()["words"] == VOCABULARY.to_json()["words"]
    assert fit(rare).to_json()["spelling"]["rabies"] == VOCABULARY.to_json()["spelling"]["rabies"]


def test_written_narratives_add_words_but_do_not_count_toward_a_real_one():
    real = [*CORPUS, *(f"Zanuvele had fever {days}" for days in range(4))]
    written = ["Zanuvele", *(f"a wasp {number}" for number in range(3))]
    fitted = Vocabulary.fit(real, VOCABULARY.normaliser.settings, written=written)
    assert "wasp" in fitted.words
    assert "zanuvele" not in json.dumps(fitted.to_json())
