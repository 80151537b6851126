import pytest

NEWBORN = ("female", 0.01)
ADULT = ("female", 30)


def made(tokens):
    return {token for token in tokens if " " in token and not token.startswith("no ")}


@pytest.mark.parametrize(
    ("text", "about", "expected"),
    [
        ("cough for 3 months", ADULT, {"cough for 3 weeks or more", "lasted months"}),
        ("cough for twenty days", ADULT, {"cough for under 3 weeks", "lasted weeks"}),
        ("cough for twenty-one days", ADULT, {"cough for 3 weeks or more", "lasted weeks"}),
        ("a month of diarrhoea", ADULT, {"diarrhea for 3 weeks or more", "lasted weeks"}),
        ("cough for 2wks", ADULT, {"cough for under 3 weeks", "lasted weeks"}),
        (
            "fever for 2 days and cough for a year",
            ADULT,
            {"fever for under 3 weeks", "cough for 3 weeks or more", "lasted days", "lasted years"},
        ),
        ("no cough for 2 days", ADULT, {"lasted days"}),
        ("bled three days before labour", ADULT, {"bleeding for under 3 weeks", "lasted days"}),
        ("vomiting twice a day", ADULT, set()),
        ("She was 30 years old and had fever", ADULT, set()),
        ("fever on 12/10/2009 at 10:30", ADULT, set()),
        ("born at 7 months", NEWBORN, {"born preterm", "born very preterm"}),
        ("born in the eighth month", NEWBORN, {"born preterm"}),
        ("born at 36 weeks", NEWBORN, {"born preterm"}),
        ("born at 37 weeks", NEWBORN, {"born at term"}),
        ("fever in the 7th month of pregnancy", NEWBORN, set()),
        ("she was three months pregnant", ADULT, {"early pregnancy"}),
        ("weighed 1.1 kg", NEWBORN, {"low birth weight", "very low birth weight"}),
        ("weighed 2,400 grams", NEWBORN, {"low birth weight"}),
        ("weighed two and a half kilos", NEWBORN, {"normal birth weight"}),
        ("weighed 7 lbs", NEWBORN, {"normal birth weight"}),
        ("weighed 2 kg less", ADULT, set()),
        ("on day ten the cord had pus", NEWBORN, {"onset after day 2", "lasted days"}),
        ("epilepsy since the age of 5 years", ADULT, {"onset in childhood"}),
        ("B.P. was 200/120", ADULT, {"high blood pressure reading"}),
        ("BP<80 and falling", ADULT, {"low blood pressure reading"}),
        ("her sugar was 450", ADULT, {"high blood sugar reading"}),
        ("Hb 4.5, CD4 count of 30", ADULT, {"low hemoglobin reading", "low cd4 reading"}),
        ("temperature 104", ADULT, {"high temperature reading"}),
        ("tos desde hace tres meses", ADULT, {"cough for 3 weeks or more", "lasted months"}),
        ("alikohoa kwa siku kumi na mbili", ADULT, {"cough for under 3 weeks", "lasted days"}),
        ("२ महीने से खांसी थी", ADULT, {"cough for 3 weeks or more", "lasted months"}),
        ("il pesait 1,2 kg à la naissance", NEWBORN, {"low birth weight", "very low birth weight"}),
        ("cancer of the throat; her kidneys failed", ADULT, {"throat cancer", "kidney failure"}),
    ],
)
def test_quantities(read, text, about, expected):
    assert made(read(text, *about)) == expected


def test_a_quantity_has_the_offsets_of_its_number_and_unit(vocabulary):
    text = "He had a cough for three months."
    token = next(token for token in vocabulary.tokens(text) if token.word.startswith("cough for"))
    assert text[token.start : token.end] == "three months"


def test_all_of_a_long_narrative_is_read(read):
    assert "drown" in read("He had fever. " * 2000 + "He drowned.")
