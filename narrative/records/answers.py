"""A block's closed questions, normalised once into the tables that every method reads."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from narrative.records import values
from narrative.records.forms.durations import Cells, add_up
from narrative.records.forms.parsers import Answer, parser_for
from narrative.records.forms.questionnaire import FieldKind, Questionnaire
from narrative.records.plan import Column, Plan
from narrative.records.records import UNREADABLE
from narrative.records.table import Block
from narrative.runtime.errors import InputError

_VALUE_TYPES: dict[str, DTypeLike] = {
    "answers": np.float32,
    "quantities": np.float32,
    "choices": object,
    "form": object,
}
_FEWEST_UNREADABLE = 20  # cells, before a table is taken to be in an unknown language


def decode(plan: Plan, block: Block, columns: list[Column], dtype: DTypeLike) -> NDArray[Any]:
    """Rows by columns. Columns that share a parser are decoded together."""
    decoded = np.empty((len(block), len(columns)), dtype)
    for parse, numbers in _by_parser(enumerate(columns)).items():
        places = [columns[number].place for number in numbers]
        decoded[:, numbers] = plan.table.decode(block, places, parse, dtype)
    return decoded


def _by_parser(columns: Iterable[tuple[Any, Column]]) -> dict[Callable[[str], Any], list[Any]]:
    groups: dict[Callable[[str], Any], list[Any]] = {}
    for name, column in columns:
        groups.setdefault(column.parse, []).append(name)
    return groups


def read_answers(plan: Plan, block: Block) -> dict[str, pd.DataFrame]:
    """The tables `answers`, `quantities` and `choices`; for a known form, `form` and `unknown`."""
    yes_no_codes: set[str] = set()
    columns = {name: getattr(plan, name) for name in _VALUE_TYPES}
    columns["answers"] = _noting(plan.answers, yes_no_codes)
    if plan.gives_reasons:
        tables = _with_reasons(plan, block, columns)
    else:
        tables = {
            name: _frame(decode(plan, block, list(columns[name].values()), dtype), columns[name])
            for name, dtype in _VALUE_TYPES.items()
            if columns[name]
        }
    if {"y", "t"} <= yes_no_codes and "f" not in yes_no_codes:
        raise InputError(
            f"{plan.table.name} has both Y and T among its yes/no answers, so T may be no (tidak) "
            "and not 'true'. Write yes and no, or Y and N."
        )
    return tables


def _noting(columns: Mapping[str, Column], seen: set[str]) -> dict[str, Column]:
    """The same columns, whose parsers also add each code that they meet to `seen`."""

    def note(parse: Callable[[str], Any], cell: str) -> Any:
        seen.add(values.fold(cell))
        return parse(cell)

    noting = {parse: partial(note, parse) for parse in _by_parser(columns.items())}
    return {name: Column(column.place, noting[column.parse]) for name, column in columns.items()}


def _with_reasons(
    plan: Plan, block: Block, columns: Mapping[str, Mapping[str, Column]]
) -> dict[str, pd.DataFrame]:
    cells = {
        name: _read_cells(plan, block, columns[name], dtype) for name, dtype in _VALUE_TYPES.items()
    }
    if form := plan.questionnaire:
        _join_split_questions(plan, block, form, cells)
        _add_totals(plan, block, form, cells)
        _check_readable(plan, cells["answers"])
    tables = {
        name: _stacked({column: found.values for column, found in cells[name].items()}, dtype)
        for name, dtype in _VALUE_TYPES.items()
        if cells[name]
    }
    unknown = {name: found.unknown for table in cells.values() for name, found in table.items()}
    return tables | ({"unknown": _stacked(unknown, np.int8)} if unknown else {})


def _frame(cells: NDArray[Any], columns: Iterable[str]) -> pd.DataFrame:
    return pd.DataFrame(cells, columns=list(columns), dtype=cells.dtype, copy=False)


def _stacked(columns: Mapping[str, NDArray[Any]], dtype: DTypeLike) -> pd.DataFrame:
    return _frame(np.array(list(columns.values()), dtype).T, columns)


def _read_cells(
    plan: Plan, block: Block, columns: Mapping[str, Column], dtype: DTypeLike
) -> dict[str, Cells]:
    """The columns whose parsers give a value together with the reason for having none."""
    found: dict[str, Cells] = {}
    for parse, names in _by_parser(columns.items()).items():
        places = [columns[name].place for name in names]
        codes, answers = _distinct_answers(plan, block, places, parse)
        parsed = np.array([answer.value for answer in answers], dtype)
        reasons = np.array([answer.unknown for answer in answers], np.int8)
        found |= dict(zip(names, map(Cells, parsed[codes], reasons[codes]), strict=True))
    return {name: found[name] for name in columns}


def _distinct_answers(
    plan: Plan, block: Block, places: list[int], parse: Callable[[str], Answer]
) -> tuple[NDArray[np.intp], list[Answer]]:
    """The answer of each distinct cell, and each cell's place among them as columns by rows."""
    answers: list[Answer] = []

    def number(cell: str) -> int:
        answers.append(parse(cell))
        return len(answers) - 1

    return plan.table.decode(block, places, number, np.intp).T, answers


def _join_split_questions(
    plan: Plan, block: Block, form: Questionnaire, cells: dict[str, dict[str, Cells]]
) -> None:
    """Read the options that are ticked in columns of their own as if they stood in one cell."""
    for name, options in plan.split.items():
        ticked = plan.table.decode(block, list(options.values()), values.answer, float) == 1
        patterns, positions = np.unique(ticked, axis=0, return_inverse=True)
        parse, labels = parser_for(form[name], False), np.array(list(options))
        parsed, reasons = zip(*(parse(" ".join(labels[row])) for row in patterns), strict=True)
        table = "answers" if form[name].kind is FieldKind.YES_NO else "choices"
        cells[table][name] = Cells(
            np.array(parsed, _VALUE_TYPES[table])[positions], np.array(reasons, np.int8)[positions]
        )


def _add_totals(
    plan: Plan, block: Block, form: Questionnaire, cells: dict[str, dict[str, Cells]]
) -> None:
    unread = {
        name: column
        for parts in plan.totals.values()
        for name, column in parts.items()
        if name not in cells["quantities"]
    }
    units = {name: column for name, column in unread.items() if form[name].kind is FieldKind.UNIT}
    amounts = {name: column for name, column in unread.items() if name not in units}
    read = {
        **cells["quantities"],
        **_read_cells(plan, block, units, object),
        **_read_cells(plan, block, amounts, np.float32),
    }
    for name, parts in plan.totals.items():
        total, as_given = add_up(form, name, {part: read[part] for part in parts})
        cells["quantities"][name] = total
        cells["form"][name] = Cells(as_given, total.unknown)


def _check_readable(plan: Plan, answers: Mapping[str, Cells]) -> None:
    """A few added choices are reported, but a table must not lose most of its answers that way."""
    unreadable = {
        name: np.count_nonzero(found.unknown == UNREADABLE) for name, found in answers.items()
    }
    lost = sum(unreadable.values())
    if lost >= _FEWEST_UNREADABLE and lost > sum(
        np.count_nonzero(~np.isnan(found.values)) for found in answers.values()
    ):
        raise InputError(
            f"{plan.table.name}: most answers to yes/no questions, as in the column "
            f"'{max(unreadable, key=unreadable.__getitem__)}', are in words or codes that are not "
            "known. Export the form's own values (yes, no, dk, ref), and not translated labels."
        )
