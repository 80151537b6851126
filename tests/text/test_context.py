import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from narrative.explain.words import set_aside_in
from narrative.text.background import Background
from narrative.text.information import says_nothing
from narrative.text.strays import stray_templates, with_strays

STORY = "She had fever and a cough."


@pytest.mark.parametrize(
    ("stray", "reason"),
    [
        ("Her husband died of AIDS ten years ago.", "someone_else"),
        ("Her sister has diabetes.", "someone_else"),
        ("My brother had TB.", "someone_else"),
        ("A neighbour was killed in a road accident.", "someone_else"),
        ("She lost an uncle to cancer.", "someone_else"),
        ("Asthma runs in the family.", "someone_else"),
        ("She was bitten by a snake as a child.", "long_past"),
        ("She had a car accident twenty years ago.", "long_past"),
        ("When she was 12 she nearly drowned.", "long_past"),
        ("She had TB last year and was cured.", "long_past"),
        ("The doctors ruled out cancer.", "ruled_out"),
        ("They suspected malaria. The test was negative.", "ruled_out"),
        ("We thought it was a stroke but it was not.", "ruled_out"),
        ("It was not suicide.", "ruled_out"),
        ("We took her by motorcycle but she died on the road.", "journey"),
        ("We had to carry her across the river.", "journey"),
        ("The news hit us like a truck.", "figure_of_speech"),
        ("We were drowning in debt.", "figure_of_speech"),
        ("The interview was held by the fire.", "interview"),
        ("The family is very kind.", "uninformative"),
    ],
)
def test_a_stray_sentence_changes_no_token_and_has_its_reason(
    vocabulary, background, stray, reason
):
    woman = background("female", 50)
    alone = vocabulary.encode([STORY], woman).ids.tolist()
    for text in (f"{STORY} {stray}", f"{stray} {STORY}".lower()):
        assert vocabulary.encode([text], woman).ids.tolist() == alone
        aside = set_aside_in(text, vocabulary.trace([text], woman)[0])
        assert reason in {passage.reason for passage in aside}
        assert all(text[slice(*passage.span)] == passage.text for passage in aside)


@pytest.mark.parametrize(
    ("text", "sex", "age", "word"),
    [
        ("My husband had a stroke.", "male", 60, "stroke"),
        ("The respondent said that her mother had cancer.", "female", 70, "cancer"),
        ("Her husband died of TB.", "male", 40, "tb"),
        ("The mother had eclampsia.", "male", 0.001, "eclampsia"),
        ("I had malaria before the birth.", "female", 0.001, "malaria"),
        ("His mother has HIV.", "male", 3, "hiv"),
        ("Her baby died in the womb and she was bleeding.", "female", 25, "baby"),
        ("Her husband stabbed her.", "female", 30, "stab"),
        ("He was stabbed by his brother.", "male", 30, "stab"),
        ("His wife said that he had TB.", "male", 30, "tb"),
        ("He and his son were hit by a truck.", "male", 50, "truck"),
        ("When her son was killed she had chest pain.", "female", 70, "chest pain"),
        ("He was found to have diabetes ten years ago.", "male", 60, "diabetes"),
        ("He had an accident 3 years ago and never recovered.", "male", 60, "accident"),
        ("He died two years ago in a car accident.", "male", 60, "accident"),
        ("They could not rule out cancer.", "male", 60, "cancer"),
        ("They suspected TB and the HIV test was negative.", "male", 60, "tb"),
        ("They thought it was malaria but it turned out to be meningitis.", "", 9, "meningitis"),
        ("The car that took him to work crashed.", "male", 30, "car"),
        ("We pulled him from the river and took him to hospital.", "male", 9, "river"),
        ("The truck went into the stalls.", "male", 30, "truck"),
        ("The baby did not cry.", "male", 0.001, "no cry"),
        ("He fell from the roof.", "male", 30, "fall"),
    ],
)
def test_what_is_about_this_death_stands(read, text, sex, age, word):
    assert word in read(text, sex, age)


@pytest.mark.parametrize(
    ("text", "sex", "age", "word"),
    [
        ("My husband had a stroke.", "female", 60, "stroke"),
        ("His mother has diabetes.", "male", 30, "diabetes"),
        ("The mother had a stillbirth last year. This baby had fever.", "", 0.02, "stillbirth"),
        ("He fell ill with fever.", "male", 30, "fall"),
        ("Her body was burning like fire.", "female", 30, "fire"),
        ("They thought it was malaria but it turned out to be meningitis.", "", 9, "malaria"),
        ("He had fever and no high blood pressure.", "male", 60, "hypertension"),
    ],
)
def test_what_is_not_about_this_death_goes(read, text, sex, age, word):
    assert word not in read(text, sex, age)


def test_a_symptom_outlives_the_suspicion_that_it_raised(read):
    assert read("Her cough was thought to be TB but that was ruled out.") == {"cough"}


def test_no_rule_reaches_into_the_next_narrative(vocabulary):
    texts = [
        "They suspected malaria",
        "The test was negative",
        "Her son",
        "had TB",
        "for 3",
        "days",
    ]
    women = Background(np.full(6, "female", dtype=object), np.full(6, 50.0))
    together = vocabulary.encode(texts, women)
    for row, text in enumerate(texts):
        alone = vocabulary.encode([text], women.take(slice(0, 1)))
        assert together.take(np.array([row])).ids.tolist() == alone.ids.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "Thank u",
        "See paper form.",
        "He was sick and died in the hospital.",
        "The mother was carrying a baby and refused to tell the story.",
        "The interview took place by the river near the main road.",
        "Gracias, no tiene nada que agregar.",
    ],
)
def test_a_narrative_that_tells_nothing_is_no_evidence(vocabulary, text):
    assert not vocabulary.informative(vocabulary.encode([text]))[0]
    assert not vocabulary.unread([text])[0]
    assert says_nothing([text])[0]


def test_a_language_that_cannot_be_read_may_still_tell_a_person_something():
    assert not says_nothing(["Namatay siya dahil sa lagnat"])[0]


def test_strays_are_added_whole_and_follow_the_sex():
    narratives = np.array(["One. Two.", "", "Three."], dtype=object)
    sexes = np.array(["female", "male", "male"], dtype=object)
    changed = with_strays(narratives, sexes, 1, 0, ["{His} {aunt|aunt} saw {him}."])
    assert changed[0].replace("Her aunt saw her.", "").split() == ["One.", "Two."]
    assert changed[1] == ""
    assert "His aunt saw him." in changed[2]
    assert with_strays(narratives, sexes, 0, 0).tolist() == narratives.tolist()
    assert len(stray_templates()) > 50


WORDS = """her his my the son mother husband had died of TB fever not negative for ruled out 3 1.5
days years ago like fire car we took but , . ( born 180/100 bp was who when fell ill homa siku tatu
no fiebre नहीं बुखार cancer throat kg and a half since thought test cured interview He 's"""


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from(WORDS.split()), max_size=14).map(" ".join), max_size=4))
def test_a_narrative_reads_the_same_alone_in_a_batch_and_traced(vocabulary, background, texts):
    women = Background(np.full(len(texts), "female", dtype=object), np.full(len(texts), 30.0))
    together = vocabulary.encode(texts, women)
    for row, text in enumerate(texts):
        tokens = vocabulary.tokens(text, background("female", 30))
        assert [token.id for token in tokens] == together.take(np.array([row])).ids.tolist()
        assert all(0 <= token.start < token.end <= len(text) for token in tokens)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("He was knocked down by malaria.", {"malaria"}),
        ("The fever hit her.", {"fever"}),
        ("He was drowning in sweat with fever.", {"fever"}),
    ],
)
def test_an_illness_does_no_injury(read, text, tokens):
    assert read(text) == tokens


def test_a_scene_alone_is_evidence_only_where_it_befell_the_deceased(read):
    for text in ("The house is by the river.", "He was a lorry driver."):
        assert read(text) == set()
    for text in ("Found in the river.", "The body was in the river.", "He went into the river."):
        assert read(text) == {"river"}


@pytest.mark.parametrize(
    ("ending", "beginning", "sex", "age"),
    [
        ("He was 45", "A week of cough and fever.", "male", 45),
        ("We do not know when", "Was 12 and a snake bit her. She had fever.", "female", 50),
        ("It went on", "3 days of fever and fits.", "male", 0.02),
    ],
)
def test_a_narrative_is_read_the_same_whatever_row_is_above_it(
    vocabulary, background, ending, beginning, sex, age
):
    person = background(sex, age)
    both = vocabulary.encode([ending, beginning], person.take(np.array([0, 0])))
    alone = vocabulary.encode([beginning], person)
    assert both.take(np.array([1])).ids.tolist() == alone.ids.tolist()


def test_narratives_traced_together_are_each_as_if_traced_alone(vocabulary):
    texts = ["No fever, but a cough for 3 weeks.", "", "Alikuwa na homa. No rash.", STORY]
    for text, together in zip(texts, vocabulary.trace(texts), strict=True):
        [alone] = vocabulary.trace([text])
        assert together.origins.tolist() == alone.origins.tolist()
        assert together.codes.ids.tolist() == alone.codes.ids.tolist()
        assert together.governors.tolist() == alone.governors.tolist()
        assert together.reasons.tolist() == alone.reasons.tolist()
