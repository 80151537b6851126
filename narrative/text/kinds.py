"""The kinds of word that the rules ask about. `languages/en.context.toml` lists them."""

from enum import IntFlag, auto


class Kind(IntFlag):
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
    RELATIVE = auto()
    MODIFIER = auto()
    STATE = auto()
    PASSIVE = auto()
    ACT = auto()
    VIOLENCE = auto()
    PASSED_ON = auto()
    ALSO = auto()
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


MEDICAL = Kind.SYMPTOM | Kind.DIAGNOSIS | Kind.CLINICAL
CIRCUMSTANTIAL = Kind.VEHICLE | Kind.TERRAIN | Kind.SCENE
TELLING = MEDICAL | Kind.HARM | CIRCUMSTANTIAL
