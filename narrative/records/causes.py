"""The PHMRC causes of death. The broad groups are model-labelled."""

import re

import pandas as pd

_MODULES = {"a": "adult", "c": "child", "n": "neonate"}
# Group, then cause: its ICD-10 code and the initials of the modules that list it.
_GROUPS = {
    "HIV/TB": {"AIDS": ("B24", "ac"), "TB": ("A16", "a")},
    "Other Infectious": {
        "Diarrhea/Dysentery": ("A09", "ac"),
        "Sepsis": ("A41", "c"),
        "Hemorrhagic fever": ("A99", "c"),
        "Measles": ("B05", "c"),
        "Malaria": ("B54", "ac"),
        "Other Infectious Diseases": ("B99", "ac"),
        "Meningitis": ("G03", "c"),
        "Encephalitis": ("G04", "c"),
        "Pneumonia": ("J22", "acn"),
        "Meningitis/Sepsis": ("P36", "n"),
    },
    "Neoplasms": {
        "Esophageal Cancer": ("C15", "a"),
        "Stomach Cancer": ("C16", "a"),
        "Colorectal Cancer": ("C18", "a"),
        "Lung Cancer": ("C34", "a"),
        "Breast Cancer": ("C50", "a"),
        "Cervical Cancer": ("C53", "a"),
        "Prostate Cancer": ("C61", "a"),
        "Other Cancers": ("C76", "c"),
        "Leukemia/Lymphomas": ("C96", "a"),
    },
    "Metabolic": {"Diabetes": ("E14", "a")},
    "Neurological": {"Epilepsy": ("G40", "a")},
    "Cardiovascular": {
        "Acute Myocardial Infarction": ("I21", "a"),
        "Stroke": ("I64", "a"),
        "Other Cardiovascular Diseases": ("I99", "ac"),
    },
    "Respiratory": {"COPD": ("J44", "a"), "Asthma": ("J45", "a")},
    "Abdominal": {
        "Cirrhosis": ("K74", "a"),
        "Other Digestive Diseases": ("K92", "c"),
        "Renal Failure": ("N19", "a"),
    },
    "Other NCD": {
        "Other Non-communicable Diseases": ("", "a"),
        "Other Defined Causes of Child Deaths": ("", "c"),
    },
    "Maternal and Neonatal": {
        "Maternal": ("O95", "a"),
        "Preterm Delivery": ("P07", "n"),
        "Birth asphyxia": ("P21", "n"),
        "Stillbirth": ("P95", "n"),
        "Congenital malformation": ("Q89", "n"),
    },
    "External": {
        "Road Traffic": ("V89", "ac"),
        "Falls": ("W19", "ac"),
        "Drowning": ("W74", "ac"),
        "Fires": ("X09", "ac"),
        "Bite of Venomous Animal": ("X27", "ac"),
        "Poisonings": ("X49", "ac"),
        "Other Injuries": ("X58", "a"),
        "Suicide": ("X84", "a"),
        "Homicide": ("Y09", "a"),
        "Violent Death": ("Y09", "c"),
    },
}
CAUSES = tuple(cause for causes in _GROUPS.values() for cause in causes)
_FACTS = {
    cause.casefold(): (code, group)
    for group, causes in _GROUPS.items()
    for cause, (code, _) in causes.items()
}
_FEMALE = re.compile(
    r"matern|obstetric|pregnan|abortion|eclampsia|puerper|post.?partum|childbirth|obstructed lab"
    r"|\bcervi(x|cal (cancer|carcinoma|neoplasm))|\bovar(y|ian)|\buter(us|ine)|\bendometri"
    r"|\bfemale|\bvulva|\bvagina"
)
_MALE = re.compile(r"prostat|\btestic|\btestis|\bpenile|\bmale\b")
# A baby can die of its mother's condition, and a pooled category can hold anyone.
_EITHER = re.compile(
    r"neonat|perinat|newborn|f(o)?etal|f(o)?etus|stillb|infant|congenital|nutrition|communicable"
    r"|\bnon.?(matern|obstetric|pregnan)|\bnot\b|\bbreast\b.*\b(and|or)\b|\b(and|or)\b.*\bbreast\b"
)


def cause_table() -> pd.DataFrame:
    """One row for each cause of each module: module, cause, icd10, group."""
    rows = [
        (_MODULES[initial], cause, code, group)
        for group, causes in _GROUPS.items()
        for cause, (code, initials) in causes.items()
        for initial in initials
    ]
    return pd.DataFrame(sorted(rows), columns=["module", "cause", "icd10", "group"])


def icd10_of(cause: str) -> str:
    return _FACTS.get(cause.casefold(), ("", ""))[0]


def group_of(cause: str) -> str:
    return _FACTS.get(cause.casefold(), ("", ""))[1]


def sex_of(cause: str) -> str:
    """The only sex that can die of the cause, going by its name, or "" if both can."""
    name = cause.casefold().replace("_", " ")
    female, male = bool(_FEMALE.search(name)), bool(_MALE.search(name))
    if female == male or _EITHER.search(name):
        return ""
    return "female" if female else "male"
