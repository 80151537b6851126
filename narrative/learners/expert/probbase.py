"""Reading an expert probbase: its grades, and the rules that check a record's answers."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from narrative.learners.expert.checks import IndicatorCheck
from narrative.learners.expert.grades import GRADES
from narrative.learners.expert.labels import CAUSES_4, CAUSES_5, CIRCUMSTANCES, PREGNANCY
from narrative.runtime.arrays import Ints
from narrative.runtime.downloads import PROBBASE_4, PROBBASE_5, PinnedFile
from narrative.runtime.errors import InputError, listing, option

# Indicators that the reference programs know by two names.
ALIASES = {"i183o": "i183a", "sk_les": "skin_les"}
_STEPS = {grade: step for step, grade in enumerate(GRADES)} | {"": 0}


@dataclass(frozen=True)
class ProbbaseFormat:
    """Where one generation of probbase keeps things. Slices are of the indicators."""

    version: int
    source: PinnedFile
    shape: tuple[int, int]  # without the header
    name_column: int  # the question's wording follows it
    causes: Mapping[str, str]
    circumstances: tuple[str, ...]
    hiv_malaria_sickle: tuple[str, str, str]
    ages: slice
    sexes: slice
    symptoms: slice
    named: tuple[str, ...]  # indicators that the methods refer to by name


FORMAT_4 = ProbbaseFormat(
    version=4,
    source=PROBBASE_4,
    shape=(246, 81),
    name_column=1,
    causes=CAUSES_4,
    circumstances=(),
    hiv_malaria_sickle=("b_hivaids", "b_malar", "b_sickle"),
    ages=slice(0, 7),
    sexes=slice(7, 9),
    symptoms=slice(21, 222),
    named=("female", "adult", "child"),
)
FORMAT_5 = ProbbaseFormat(
    version=5,
    source=PROBBASE_5,
    shape=(354, 87),
    name_column=0,
    causes=CAUSES_5,
    circumstances=tuple(CIRCUMSTANCES),
    hiv_malaria_sickle=("b_0103", "b_0105", "b_0403"),
    ages=slice(4, 11),
    sexes=slice(2, 4),
    symptoms=slice(19, 327),
    named=(
        *("i019a", "i019b", "i077o", "i100o", "i114o", "i310o", "i367a"),
        *(f"i022{band}" for band in "abcdefghijklmn"),
    ),
)


@dataclass(frozen=True, eq=False)
class Probbase:
    format: ProbbaseFormat
    questions: dict[str, str]  # each indicator's wording, in order
    codes: tuple[str, ...]  # the causes
    steps: Ints  # the prior, then the indicators, by causes, pregnancy states and circumstances
    rules: tuple[IndicatorCheck, ...]

    @property
    def indicators(self) -> tuple[str, ...]:
        return tuple(self.questions)

    @property
    def causes(self) -> tuple[str, ...]:
        return tuple(self.format.causes[code] for code in self.codes)

    @property
    def substantive(self) -> Ints:
        """The answer that counts as evidence, for each indicator."""
        return np.array([rule.substantive for rule in self.rules], dtype=np.int8)

    def positions(self, *indicators: str) -> list[int]:
        return [self.indicators.index(name) for name in indicators]


def read_probbase(path: Path, form: ProbbaseFormat) -> Probbase:
    """Read a probbase from CSV, refusing any file that is not of the given format."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            rows = [[cell.strip() for cell in row] for row in csv.reader(file) if any(row)]
        return _parse(rows, form)
    except (OSError, csv.Error, InputError) as error:
        problem = error.strerror if isinstance(error, OSError) else error
        raise InputError(
            f"{path} is not a probbase for InterVA-{form.version}: {problem}. Give "
            f"{option('probbase')} a CSV file laid out like {form.source.address}"
        ) from error


def _parse(rows: list[list[str]], form: ProbbaseFormat) -> Probbase:
    shape = (max(len(rows) - 1, 0), len(rows[0]) if rows else 0)
    other = FORMAT_4 if form is FORMAT_5 else FORMAT_5
    if shape == other.shape:
        raise InputError(f"it is InterVA-{other.version}'s, for the model interva{other.version}")
    wanted = f"it must have {form.shape[0]} rows of {form.shape[1]} cells below its header"
    if shape != form.shape:
        raise InputError(f"{wanted}, and has {shape[0]} rows, of {shape[1]}")
    if any(len(row) != shape[1] for row in rows):
        raise InputError(f"{wanted}, and has {shape[0]} rows, not all of {shape[1]}")
    header = [name.lower().split(".")[0].split(",")[0] for name in rows[0]]
    names = [row[form.name_column].lower() for row in rows[2:]]
    places = {ALIASES.get(name, name): place for place, name in enumerate(names)}
    absent = [
        code for code in (*form.causes, *PREGNANCY, *form.circumstances) if code not in header
    ]
    if absent := absent + [name for name in form.named if name not in places]:
        raise InputError(f"it lacks {listing(absent, 5)}")
    if len(places) < len(names):
        raise InputError("it lists an indicator twice")

    codes = tuple(sorted(form.causes, key=header.index))
    columns = [header.index(code) for code in (*codes, *PREGNANCY, *form.circumstances)]
    grades = [[row[column].replace(" ", "").upper() for column in columns] for row in rows[1:]]
    if unknown := sorted({grade for row in grades for grade in row} - _STEPS.keys()):
        raise InputError(f"it holds {listing(unknown, 5)} where grades from N to I belong")
    read_rule = _rule_5 if form is FORMAT_5 else _rule_4
    return Probbase(
        form,
        {name: row[form.name_column + 1] for name, row in zip(places, rows[2:], strict=True)},
        codes,
        np.array([[_STEPS[grade] for grade in row] for row in grades]),
        tuple(read_rule(row, places) for row in rows[2:]),
    )


def _rule_5(row: list[str], places: dict[str, int]) -> IndicatorCheck:
    def answer(letter: str) -> int:
        if letter.upper() not in ("Y", "N"):
            raise InputError(f"a rule of {row[0]} has '{letter}' where Y or N belongs")
        return int(letter.upper() == "Y")

    def condition(text: str) -> tuple[int, int]:
        name = ALIASES.get(text[:5], text[:5])
        if name not in places:
            raise InputError(f"a rule of {row[0]} names the unknown indicator '{name}'")
        return places[name], answer(text[5:])

    return IndicatorCheck(
        substantive=answer(row[5]),
        dont_ask=tuple(condition(text) for text in row[7:15] if text),
        implies=condition(row[15]) if row[15] else None,
        only_if=places["i022g"] if row[16] else None,
    )


def _rule_4(row: list[str], places: dict[str, int]) -> IndicatorCheck:
    # As in the reference, a name that is no input column (sk_les) never matches.
    return IndicatorCheck(
        substantive=1,
        dont_ask=tuple((places[name], 1) for name in row[3:11] if name in places),
        implies=(places[row[11]], 1) if row[11] in places else None,
    )
