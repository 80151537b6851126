import json

import numpy as np
import pandas as pd
import pytest

from narrative.explain.words import glossed
from narrative.records.reader import read as read_deaths
from narrative.runtime.errors import InputError
from narrative.text.background import Background
from narrative.text.glossary import Glossary
from narrative.text.lexicon import Lexicon
from narrative.text.settings import TextSettings
from narrative.text.vocabulary import Vocabulary

TAGALOG = "May lagnat siya pero walang ubo"
TERMS = (("lagnat", "fever"), ("ubo", "cough"), ("walang", "no"))


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("es", "Tenía fiebre pero no tosía. Su hermano murió de tuberculosis."),
        ("es", "tenia fiebre pero no tosia. su hermano murio de tuberculosis"),
        ("fr", "Elle avait de la fièvre mais ne toussait pas. Son frère est mort de tuberculose."),
        ("pt", "Ela tinha febre mas não tossia. O irmão dela morreu de tuberculose."),
        ("sw", "Alikuwa na homa lakini hakukohoa. Kaka yake alikufa kwa kifua kikuu."),
        ("hi", "उसे बुखार था लेकिन खांसी नहीं थी। उसके भाई की मौत टीबी से हुई।"),
        ("hi", "usko bukhaar tha lekin khansi nahi thi. uske bhai ki maut tb se hui"),
    ],
)
def test_words_negation_and_context_in_each_language(read, vocabulary, language, text):
    assert read(text, "female", 40) == {"fever", "no cough"}
    assert glossed(vocabulary.trace([text])[0])[0] == [language]


@pytest.mark.parametrize(
    ("text", "present", "absent"),
    [
        ("The child had homa and degedege.", {"fever", "convulsion"}, set()),
        ("He was told it was kifua kikuu.", {"tb"}, {"chest"}),
        ("He had fever. Alikuwa anatapika sana.", {"fever", "vomit"}, set()),
        ("Accident cardiaque", {"heart", "infarction"}, {"accident"}),
        ("Il ne mangeait que du pain et il vomissait.", set(), set()),
        ("He sang and his pet had a dent. He had fever.", {"fever"}, {"blood", "stomach"}),
    ],
)
def test_languages_mix_without_false_friends(read, text, present, absent):
    tokens = read(text)
    assert present <= tokens
    assert not absent & tokens
    assert "pain" not in tokens


def test_a_glossed_word_keeps_its_offsets(vocabulary):
    text = "Sufrió un derrame cerebral ayer"
    token = next(token for token in vocabulary.tokens(text) if token.word == "stroke")
    assert text[token.start : token.end] == "derrame cerebral"


@pytest.mark.parametrize(
    "text", ["Namatay siya sa stroke", "Der Mann hatte TB und ist im Hospital gestorben", TAGALOG]
)
def test_another_language_is_no_evidence(read, vocabulary, text):
    assert read(text) == set()
    assert vocabulary.unread([text])[0]


def test_a_fixed_language_leaves_the_others_unread(read):
    assert read("Tenía fiebre y tos", language="es") == {"fever", "cough"}
    assert read("Tenía fiebre y tos", language="sw") == set()
    assert read("He had no fever", language="sw") == {"no fever"}
    with pytest.raises(InputError, match=r"cannot read the language 'tl'.*glossary"):
        read(TAGALOG, language="tl")


def test_a_glossary_adds_a_language_and_overrides_ours(read, vocabulary, background):
    assert read(TAGALOG, glossary=TERMS) == {"fever", "no cough"}
    assert read("He had homa", glossary=(("Homa", "malaria"),)) == {"malaria"}
    assert read("nagsusuka siya", glossary=(("nagsusuk*", "vomiting"),)) == {"vomit"}
    unknown = vocabulary.unknown_words([TAGALOG], background(glossary=TERMS))[0]
    assert "siya" in unknown
    assert "lagnat" not in unknown


def test_a_model_keeps_the_glossary_that_it_was_trained_with():
    trained = Vocabulary.fit([f"{TAGALOG} {n}" for n in range(5)], TextSettings(), glossary=TERMS)
    loaded = Vocabulary.from_json(json.loads(json.dumps(trained.to_json())))
    assert [token.word for token in loaded.tokens("lagnat")] == ["fever"]


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ("term,English\r\nlagnát,fever\r\nubo,cough\r\n,\r\n", "utf-8-sig"),
        ("lagnát;fever\nubo;cough\n", "cp1252"),
        ("# ours\nlagnát = fever\n\nubo = cough", "utf-16"),
    ],
)
def test_the_options_travel_with_the_records(tmp_path, vocabulary, content, encoding):
    (tmp_path / "terms.csv").write_bytes(content.encode(encoding))
    table = pd.DataFrame({"narrative": ["wala", "May lagnat at ubo"]})
    deaths = read_deaths(table, language="TL", glossary=tmp_path / "terms.csv").take([1])
    tokens = vocabulary.encode(deaths.narratives, Background.of(deaths))
    assert [vocabulary.words[number] for number in tokens.ids] == ["fever", "cough"]
    assert deaths.digest() != read_deaths(table).take([1]).digest()


@pytest.mark.parametrize(
    ("content", "message"),
    [("ubo,cough\nlagnat\n", "line 2 is not a term"), ("term,english\n", "holds no terms")],
)
def test_a_faulty_glossary_is_refused(tmp_path, content, message):
    (tmp_path / "terms.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_deaths(pd.DataFrame({"narrative": ["x"]}), glossary=tmp_path / "terms.csv")


def test_every_line_of_our_glossaries_is_well_formed():
    for language, text in Lexicon.of("en").glossaries.items():
        lines = [line for line in text.splitlines() if line and line[0] not in "#@"]
        assert all(line.count("=") == 1 for line in lines), language
        assert () not in Glossary.parse(text).entries, language


def test_a_format_1_vocabulary_reads_as_it_was_trained_to(request):
    stored = request.path.parents[1] / "stored" / "model-1" / "vocabulary.json"
    old = Vocabulary.from_json(json.loads(stored.read_text("utf-8")))
    text = "Her son fell ill: no fever, cough or pain for 3 weeks. Tenía tos."
    men = Background(np.array(["male"], dtype=object), np.array([80.0]))
    assert [token.word for token in old.tokens(text, men)] == [
        "fall",
        "no fever",
        "no cough",
        "no pain",
    ]


@pytest.mark.parametrize(
    ("story", "expected"),
    [("उसे बुखार था", ["fever"]), ("Alikuwa na homa", ["fever"]), ("জ্বর কাশি", ["জ্বর", "কাশি"])],
)
def test_training_in_another_language_glosses_it_or_learns_its_words(story, expected):
    trained = Vocabulary.fit([f"{story} {number}" for number in range(5)], TextSettings())
    assert [token.word for token in trained.tokens(story)] == expected


@pytest.mark.parametrize(
    "text",
    ["Ya yi rashin lafiya na kwana uku kafin ya rasu a gida.", "O ni iba fun ojo meta, o si ku."],
)
def test_short_words_in_common_do_not_make_a_language_known(vocabulary, text):
    assert vocabulary.unread([text])[0]


def test_a_sentence_may_be_half_english(read):
    assert "bite" in read("Foi mordido por uma cobra na machamba and died the same night.")
    assert {"chest", "pain"} <= read("Tenía mucho dolor de pecho so we called the ambulance")


def test_an_interrupted_reading_leaves_no_word_unglossed(vocabulary, background, monkeypatch):
    def interrupt(glossary, word):
        raise KeyboardInterrupt

    texts, site = ["She had lagnat."], background(glossary=TERMS)
    fresh = Vocabulary(vocabulary.normaliser, vocabulary.words)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Glossary, "lookup", interrupt)
        fresh.encode(texts, site)
    assert [fresh.words[number] for number in fresh.encode(texts, site).ids] == ["fever"]
