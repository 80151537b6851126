"""The kinds of word that the rules ask about. `languages/en.context.toml` lists them."""

from enum import IntFlag, auto

from narrative.text.cleaning import COMMA, PAUSE, STOP
from narrative.text.lexicon import Lexicon

_LONGEST_ABBREVIATION = 3


class Kind(IntFlag):
    """A word's kinds are the bits of one 64-bit number, so there can be no more of them."""

    # What a word can tell about a death.
    SYMPTOM = auto()
    DIAGNOSIS = auto()
    CLINICAL = auto()
    HARM = auto()
    VEHICLE = auto()
    TERRAIN = auto()
    SCENE = auto()
    # How the text is divided.
    END = auto()
    TURN = auto()
    CONTRAST = auto()
    COMMA = auto()
    JOIN = auto()
    SUBORDINATE = auto()
    LINK = auto()
    # People.
    KIN = auto()
    TELLER = auto()
    DECEASED = auto()
    SUBJECT = auto()
    OBJECT = auto()
    MINE = auto()
    THEIRS = auto()
    HE = auto()
    SHE = auto()
    ANOTHER = auto()
    MODIFIER = auto()
    STATE = auto()
    PASSIVE = auto()
    ACT = auto()
    VIOLENCE = auto()
    PASSED_ON = auto()
    ALSO = auto()
    LOSS = auto()
    OTHERS = auto()
    # Time.
    DEATH = auto()
    BIRTH = auto()
    ILL = auto()
    LONG_AGO = auto()
    AGO = auto()
    EARLIER = auto()
    SINCE = auto()
    RECOVERY = auto()
    LASTING = auto()
    PASSING = auto()
    # Diagnoses that were considered.
    DOUBT = auto()
    TEST = auto()
    RULED_OUT = auto()
    NEGATIVE = auto()
    NORMAL = auto()
    CORRECTED = auto()
    CONFIRMED = auto()
    NOT = auto()
    # Journeys, interviews and figures of speech.
    CARRY = auto()
    INTERVIEW = auto()
    FORMULA = auto()
    FIGURE = auto()
    SIMILE = auto()
    FIGURATIVE = auto()
    ABSTRACT = auto()
    # Quantities.
    NUMBER = auto()
    UNIT = auto()
    MEASURE = auto()
    AGE = auto()
    PREGNANCY = auto()
    COMPOUND = auto()


MEDICAL = Kind.SYMPTOM | Kind.DIAGNOSIS | Kind.CLINICAL
CIRCUMSTANTIAL = Kind.VEHICLE | Kind.TERRAIN | Kind.SCENE
TELLING = MEDICAL | Kind.HARM | CIRCUMSTANTIAL


def kinds_by_word(lexicon: Lexicon) -> dict[str, int]:
    """The bits of each word that the lexicon's rules list."""
    context, quantities = lexicon.context, lexicon.quantities
    lists = [
        (Kind[name.upper()], words.split())
        for table in (context, quantities)
        for name, words in table.get("kinds", {}).items()
    ]
    lists += [
        (Kind.END, [STOP]),
        (Kind.COMMA, [COMMA, PAUSE]),
        (Kind.NOT, lexicon.negations),
        (Kind.KIN, [word for kin in context.get("kin", []) for word in kin["words"].split()]),
        (Kind.NUMBER, quantities.get("numbers", {})),
        (Kind.UNIT, [word for units in quantities.get("units", {}).values() for word in units]),
        (Kind.MEASURE, [w for test in quantities.get("tests", []) for w in test["words"].split()]),
        (Kind.COMPOUND, " ".join(quantities.get("organs", {}).values()).split()),
        *((Kind.COMPOUND, row["words"].split()) for row in quantities.get("ailments", {}).values()),
    ]
    kinds: dict[str, int] = {}
    for kind, words in lists:
        for word in words:
            kinds[word] = kinds.get(word, 0) | kind.value
    for word in lexicon.clinical:
        if not kinds.get(word, 0) & TELLING:
            kinds[word] = kinds.get(word, 0) | Kind.CLINICAL.value
    # A word that training found in no dictionary is most often a local name for an illness.
    local = lexicon.local - lexicon.filler
    named = [word for word in local if len(word) > _LONGEST_ABBREVIATION or not word.isascii()]
    return dict.fromkeys(named, Kind.SCENE.value) | kinds
