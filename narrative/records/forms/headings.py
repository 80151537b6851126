"""An export's headings to the form's own names, however the exporter wrote them.

A split multiple-choice question gives "question/option" for each of its columns.
"""

import re
from collections import Counter
from collections.abc import Collection
from functools import cache

from narrative.records import values
from narrative.records.forms.questionnaire import (
    PHMRC_ODK,
    WHO_VERSIONS,
    FieldKind,
    Questionnaire,
    data_rows,
    questionnaire,
)

WHO_NUMBER = re.compile(r"(?<![a-z0-9])id10\d{3}", re.IGNORECASE)
PHMRC_NUMBER = re.compile(
    r"(?<![a-z0-9])(gen|adult|child|neonate)[_ ]\d+[_ ](\d+|c$)", re.IGNORECASE
)
_LABELLED = re.compile(
    r"(?:^|/)\((id10\d{3}(?:\w| \w)*)\)", re.IGNORECASE
)  # Kobo's "(Id10147) Did..."
_BETWEEN_GROUPS = re.compile(r"[-:/.]")
_OPTION = re.compile(r"(\w+?)(?:[/.]|___)(.+)")  # as ODK and Kobo, R and REDCap write one
_EXPORTERS_FIELDS = ("instanceID", "instanceName", "ReviewState", "SubmitterName", "agedays", "sid")


def is_labelled(header: list[str]) -> bool:
    """Whether the headings are the questions' labels, as Kobo exports them by default."""
    return any(map(_LABELLED.search, header))


def who_fields(header: list[str]) -> list[str]:
    if is_labelled(header):
        return _from_labels(header)
    return _from_names(header, WHO_NUMBER, [questionnaire(version) for version in WHO_VERSIONS])


def phmrc_fields(header: list[str]) -> list[str]:
    return _from_names(header, PHMRC_NUMBER, [questionnaire(PHMRC_ODK)])


def last_part(heading: str) -> str:
    return _BETWEEN_GROUPS.split(heading)[-1].strip()


def _from_names(
    header: list[str], number: re.Pattern[str], forms: list[Questionnaire]
) -> list[str]:
    header = [heading.replace(" ", "_") for heading in header]  # names that were typed as words
    questions = [question for form in forms for question in form.questions.values()]
    known = {question.name.lower() for question in questions}
    options = {
        f"{question.name}_{code}".lower(): f"{question.name}/{code}"
        for question in questions
        if question.kind is FieldKind.SEVERAL
        for code, _ in (*question.codes, ("dk", ""), ("ref", ""))
    }
    starts = [[found.start() for found in number.finditer(heading)] for heading in header]
    underscores = any(
        heading[: found[-1]].endswith("_")
        for heading, found in zip(header, starts, strict=True)
        if found
    )
    fields = (*_EXPORTERS_FIELDS, *(q.name for q in questions if not number.match(q.name)))
    others = {_letters(field): field for field in fields}
    names = []
    for heading, found in zip(header, starts, strict=True):
        if found:
            name = heading[found[-1] :]
            names.append(options.get(name.lower()) or _numbered(name, known))
        else:
            names.append(_unnumbered(last_part(heading), others, underscores))
    return names


def _numbered(name: str, known: Collection[str]) -> str:
    """The name in a heading's tail, which starts with a question's number."""
    if (split := _OPTION.fullmatch(name)) and split[1].lower() in known:
        return f"{split[1]}/{split[2]}"
    return last_part(name)


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


def _unnumbered(name: str, fields: dict[str, str], underscores: bool) -> str:
    """A field such as ageInDays, which ruODK writes as `consented_..._age_in_days`."""
    words = name.split("_")
    for start in range(len(words) if underscores else 1):
        if field := fields.get(_letters("".join(words[start:]))):
            return field
    return name


def _from_labels(header: list[str]) -> list[str]:
    """Most labels start with their number. `data/forms/who-labels.tsv` knows the others.

    The form gives some fields the same label, and then they are told apart by their order.
    """
    labels = [(row["label"], row["columns"].split()) for row in data_rows("forms/who-labels")]
    seen: Counter[str] = Counter()
    names: list[str] = []
    question = ""  # the heading that the columns of a split question start with
    for heading in header:
        if question and heading.startswith(f"{question}/"):
            names.append(f"{names[header.index(question)]}/{heading[len(question) + 1 :]}")
            continue
        question = heading
        text = f"/{heading}".casefold()
        label, fields = next(
            (pair for pair in labels if f"/{pair[0].casefold()}" in text), ("", [])
        )
        if seen[label] < len(fields):
            names.append(fields[seen[label]])
            seen[label] += 1
        elif numbered := _LABELLED.search(heading):
            names.append(_labelled_name(numbered[1].replace(" ", "_"), heading))
        else:
            names.append(last_part(heading) if " " not in heading else heading)
    return names


def _labelled_name(number: str, heading: str) -> str:
    """A numbered label's field: the question, one of its options, or the link to its audio."""
    if heading.lower().endswith(("_url", " url")):
        return f"{number}_URL"
    option = heading.rpartition("/")[2]
    if _has_option(number.lower(), option.casefold()):
        return f"{number}/{option}"
    return number


@cache
def _has_option(name: str, label: str) -> bool:
    """Kobo can export the options of a question without a column for the question itself."""
    questions = [q for version in WHO_VERSIONS if (q := questionnaire(version).get(name))]
    labels = {words.casefold() for question in questions for _, words in question.codes}
    return label in labels | {"no", "none of the above"} or values.code(label) in values.MISSING
