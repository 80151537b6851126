"""Every choice of every question in the official forms, as each exporter writes it."""

import csv
import re
from functools import cache

import numpy as np
import openpyxl
import pandas as pd
import pytest

from narrative.records.forms.questionnaire import PHMRC_ODK, FieldKind, questionnaire
from narrative.records.forms.release import as_release, odk_columns
from narrative.records.reader import read
from narrative.records.records import DONT_KNOW, REFUSED
from narrative.runtime.errors import InputError

FORMS = {
    "who2016_v141": "who2016-v141",
    "who2016_v15": "who2016-v151",
    "who2016_v151": "who2016-v151",
    "who2016_v152": "who2016-v152",
    "who2016_v153": "who2016-v153",
    "who2022_v11": "who2022",
}
ROWS = 14  # the longest list of choices
TYPED = {"Id10013": "yes", "Id10476": "She had a fever.", "ageInDays": "14610"}


def sheet(book, name):
    header, *rows = book[name].iter_rows(values_only=True, max_col=20, max_row=1000)
    names = [re.sub(r"::English.*", "", str(cell)).replace(" ", "_") for cell in header]
    return [
        {name: str(cell or "").strip() for name, cell in zip(names, row, strict=True)}
        for row in rows
    ]


@cache
def fields_of(path):
    """Each field's groups and name, type, label, and choices (code to label)."""
    book = openpyxl.load_workbook(path, read_only=True)
    lists, groups, fields = {}, [], []
    for row in sheet(book, "choices"):
        lists.setdefault(row["list_name"], {})[row["name"]] = row["label"]
    for row in sheet(book, "survey"):
        kind, _, choices = row["type"].partition(" ")
        if kind.startswith("begin"):
            groups.append(row["name"])
        elif re.match("end.group", row["type"]):
            groups.pop()
        elif kind:
            fields.append(
                (
                    [*groups, row["name"]],
                    kind,
                    row["label"],
                    lists.get(choices, {}) if choices else {},
                )
            )
    book.close()
    return fields


def export(path, heading, labels=False, split=None):
    """Row n holds each question's choice n, starting again where the list is shorter."""
    header, columns = [], []
    for names, kind, label, choices in fields_of(path):
        codes = [list(choices)[row % len(choices)] for row in range(ROWS)] if choices else []
        cells = [choices[code] for code in codes] if labels else codes
        if names[-1] in TYPED or not choices:
            cells = [TYPED.get(names[-1], "3" if kind == "integer" else "")] * ROWS
        title = heading(names, label)
        if split and kind == "select_multiple":
            for code, words in choices.items():
                header.append(title + split + (words if labels else code))
                columns.append([str(int(code == chosen)) for chosen in codes])
        else:
            header.append(title)
            columns.append(cells)
    return pd.DataFrame(np.array(columns, dtype=object).T, columns=header)


def snake_case(names, _):
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", "_".join(names)).lower()


EXPORTERS = {
    "central": {"heading": lambda names, _: "-".join(names), "split": "/"},
    "aggregate": {"heading": lambda names, _: ":".join(names)},
    "r": {"heading": lambda names, _: ".".join(names), "split": "."},
    "words": {"heading": lambda *field: snake_case(*field).replace("_", " ").title()},
    "ruodk": {"heading": snake_case},
    "redcap": {"heading": lambda names, _: names[-1].lower(), "split": "___"},
    "kobo-labels": {"heading": lambda names, label: label or names[-1], "labels": True},
    "kobo-options": {
        "heading": lambda names, label: label or names[-1],
        "labels": True,
        "split": "/",
    },
}


def bare_export(shared, form):
    return export(shared / f"reference/forms/{form}.xlsx", lambda names, _: names[-1])


@pytest.mark.parametrize(("form", "layout"), FORMS.items())
def test_every_choice_is_read_as_itself(shared, caplog, form, layout):
    table = bare_export(shared, form)
    records = read(table)
    assert records.layout == layout
    assert not caplog.records or {entry.levelname for entry in caplog.records} == {"INFO"}
    checked = 0
    for names, kind, _, choices in fields_of(shared / f"reference/forms/{form}.xlsx"):
        question = questionnaire(layout).get(names[-1])
        assert question or kind == "note"
        if not choices or question.kind in (FieldKind.OTHER, FieldKind.UNIT):
            continue
        name, codes = question.name, table[question.name].str.lower()
        reasons = codes.map({"dk": DONT_KNOW, "ref": REFUSED}).fillna(0)
        assert list(records.unknown[name]) == list(reasons), name
        if question.kind is FieldKind.YES_NO:
            assert set(codes) <= {"yes", "wheezing", "no", "dk", "ref"}
            expected = codes.map({"yes": 1, "wheezing": 1, "no": 0})
            np.testing.assert_array_equal(records.answers[name], expected, name)
        else:
            found = records.form if question.kind is FieldKind.BACKGROUND else records.choices
            assert list(found[name]) == list(codes.where(reasons == 0, "")), name
        checked += 1
    assert checked > 230


@pytest.mark.parametrize("exporter", EXPORTERS)
@pytest.mark.parametrize("form", ["who2016_v151", "who2016_v153", "who2022_v11"])
def test_every_exporter_gives_the_same_deaths(shared, form, exporter):
    expected = read(bare_export(shared, form))
    found = read(export(shared / f"reference/forms/{form}.xlsx", **EXPORTERS[exporter]))
    assert found.layout == expected.layout
    for name in ("narratives", "sexes", "ages", "modules", "statuses"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), name)
    for name in ("answers", "quantities", "choices", "unknown", "form"):
        pd.testing.assert_frame_equal(
            getattr(found, name), getattr(expected, name), check_like=True
        )


def test_the_first_version_has_no_numbers_in_its_labels(shared):
    table = export(shared / "reference/forms/who2016_v141.xlsx", **EXPORTERS["kobo-labels"])
    with pytest.raises(InputError, match="XML values and headers"):
        read(table)


@pytest.mark.parametrize("labels", [False, True])
def test_every_choice_of_the_phmrc_forms(shared, labels):
    with (shared / "reference/forms/phmrc_odk.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["codes"]]
    lists = {row["odk_name"]: re.findall(r"(\d+)=([^;]+)", row["codes"]) for row in rows}
    chosen = {name: [pairs[n % len(pairs)] for n in range(ROWS)] for name, pairs in lists.items()}
    table = pd.DataFrame({name: [pair[labels] for pair in chosen[name]] for name in chosen})
    records, form = read(table.assign(gen_3_1="1")), questionnaire(PHMRC_ODK)
    assert records.layout == PHMRC_ODK
    for row in rows:
        name, pairs = row["odk_name"], chosen[row["odk_name"]]
        if form[name].kind in (FieldKind.OTHER, FieldKind.UNIT, FieldKind.BACKGROUND):
            assert name.startswith("gen_") or row["kind"] != "yes-no" or name == "child_5_3a"
            continue
        unknown = {"refused to answer": REFUSED, "don't know": DONT_KNOW}
        reasons = [unknown.get(words.lower(), 0) for _, words in pairs]
        assert list(records.unknown[name]) == reasons, name
        codes = ["" if reason else code for (code, _), reason in zip(pairs, reasons, strict=True)]
        if form[name].kind is FieldKind.YES_NO:
            np.testing.assert_array_equal(records.answers[name], [float(c or "nan") for c in codes])
        else:
            assert list(records.choices[name]) == codes, name
    release = as_release(records)
    assert {*release.answers, *release.quantities, *release.choices} <= set(odk_columns())


def test_the_phmrc_choices_have_the_words_of_the_release(shared):
    files = ("adult_release_dar", "child_release", "neonate_release")
    released = pd.concat([read(shared / f"data/phmrc/{file}.csv").choices for file in files])
    targets = {
        tuple(target.split("="))
        for question in questionnaire(PHMRC_ODK).questions.values()
        for target in question.release.split("|")
        if target.partition("=")[0] in released
    }
    # Nobody at Dar had chest pain in another place.
    assert {pair for pair in targets if pair[1] not in set(released[pair[0]])} == {
        ("a2_46a", "other")
    }
