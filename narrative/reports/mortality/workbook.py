"""The workbook: a summary, the tables of causes, the quality of interviews and the deaths."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from narrative.quality.measures import MEASURES
from narrative.records.writing import open_workbook
from narrative.reports.mortality import about, cause_sheets
from narrative.reports.mortality.contents import Contents
from narrative.reports.mortality.crosstabs import by_columns, by_sex_and_age
from narrative.reports.mortality.long_sheet import Gap, fill_gaps
from narrative.reports.mortality.sheet import Book, Cell, Sheet, SheetColumn

MOST_LISTED = 1_000_000  # a sheet has hardly more rows
_LIST_COLUMNS = {
    "row": SheetColumn("Row in source", 9, "number"),
    "id": SheetColumn("ID", 22),
    "age": SheetColumn("Age in years", 9, "number"),
    "age_band": SheetColumn("Age band", 13),
    "sex": SheetColumn("Sex", 10),
    "year": SheetColumn("Year", 10),
    "area": SheetColumn("Area", 18),
    "cause": SheetColumn("Cause", 50),
    "who_code": SheetColumn("WHO code", 13),
    "icd10": SheetColumn("ICD-10", 14),
    "status": SheetColumn("Status", 16),
    "interviewer": SheetColumn("Interviewer", 16),
    "to_check": SheetColumn("To check", 24),
    "reason": SheetColumn("Reason", 16),
}


def write_workbook(
    path: Path,
    contents: Contents,
    title: str,
    facts: Mapping[str, str],
    highlights: Sequence[str],
    on_rows: Callable[[int, int], None],
) -> None:
    """`on_rows` is told how many of how many rows of the lists are written."""
    lists = {"Deaths": contents.deaths.drop(columns="icd11"), "Left out": contents.left_out}
    outline = path.with_suffix(".outline")
    with open_workbook(outline) as workbook:
        book = Book(workbook)
        _summary(book, contents, title, facts, highlights)
        cause_sheets.leading_causes(book, contents)
        cause_sheets.all_causes(book, contents)
        cause_sheets.broad_groups(book, contents)
        _crosstabs(book, contents)
        _quality(book, contents)
        gaps = [_list(book, name, table) for name, table in lists.items() if len(table)]
    fill_gaps(outline, path, gaps, on_rows)
    outline.unlink()


def _summary(
    book: Book, contents: Contents, title: str, facts: Mapping[str, str], highlights: Sequence[str]
) -> None:
    figures = [
        SheetColumn("In the list", 16, "count"),
        SheetColumn("In the estimates", 18, "count"),
    ]
    sheet = book.sheet("Summary", [SheetColumn("Records", 66), *figures])
    sheet.title(title)
    for topic, text in facts.items():
        sheet.text(f"{topic}: {text}")
    sheet.subtitle("What stands out")
    for sentence in highlights:
        sheet.text(sentence)
    sheet.subtitle("Records, stillbirths and undetermined deaths")
    sheet.headings()
    for line in contents.accounts():
        sheet.line(line[:3], "total" if line.is_total else "")
    sheet.text(about.undetermined_note(contents), "muted")
    sheet.subtitle("Notes")
    for topic, text in about.notes(contents).items():
        sheet.text(f"{topic}. {text}")
    sheet.text(
        "Privacy. The sheet Deaths lists single deaths, whom neighbours could recognise. Delete it "
        "before the workbook is made public."
    )


def _crosstabs(book: Book, contents: Contents) -> None:
    groups = contents.groups
    cause_sheets.crosstab(book, contents, "By age and sex", by_sex_and_age(contents))
    for age, name in {"broad_age": "By broad age", "five_year_age": "By five years of age"}.items():
        if (age,) in groups:
            panels = by_sex_and_age(contents, age)
            both_sexes_only = ("sex", age) not in groups
            cause_sheets.crosstab(book, contents, name, panels[:1] if both_sexes_only else panels)
    for grouping in [("year",), ("area",), ("area", "year"), *contents.chosen]:
        if grouping in groups:
            name = f"By {' and '.join(grouping)}"
            cause_sheets.crosstab(book, contents, name, by_columns(contents, grouping))


def _quality(book: Book, contents: Contents) -> None:
    counts = {
        "first_row": SheetColumn("First row", 9, "number"),
        "interviews": SheetColumn("Interviews", 12, "count"),
        "no_consent": SheetColumn("No consent", 10, "count"),
        "rejected": SheetColumn("Rejected", 10, "count"),
    }
    measures = [
        SheetColumn(about.QUALITY[name][0], 15, "number" if name == "median_minutes" else "percent")
        for name in MEASURES
    ]
    columns = [SheetColumn("", 28, "spaced wrapped"), *counts.values(), *measures]
    columns.append(SheetColumn("Stands out on", 34, "spaced wrapped"))
    sheet = book.sheet("Interview quality", columns)
    sheet.title("Interview quality")
    sheet.text(about.OUTLIERS, "muted")
    for grouping, table in contents.quality.items():
        sheet.subtitle(f"By {grouping}")
        sheet.headings([grouping.capitalize(), *(column.heading for column in columns[1:])])
        for number, row in enumerate(table.to_dict("records")):
            outliers = row["outliers"].split("; ")
            cells = [Cell(row[name], "outlier" if name in outliers else "") for name in MEASURES]
            marked = ", ".join(about.QUALITY[name][0] for name in MEASURES if name in outliers)
            values = [row[grouping], *(row[count] for count in counts), *cells, marked]
            sheet.line(values, "" if number else "total")
    _quality_notes(sheet, contents)


def _quality_notes(sheet: Sheet, contents: Contents) -> None:
    sheet.subtitle("What is measured")
    for heading, meaning in about.QUALITY.values():
        sheet.text(f"{heading}: {meaning}.")
    sheet.text("A blank cell means that the source cannot tell.")
    sheet.subtitle("Interviews with each contradiction")
    for wording, interviews in contents.contradictions.itertuples(index=False):
        sheet.text(f"{wording}: {interviews:,}")


def _list(book: Book, name: str, table: pd.DataFrame) -> Gap:
    """Write the headings and the last row, and leave a gap for the other rows."""
    sheet = book.sheet(
        name, [_LIST_COLUMNS.get(column, SheetColumn(column, 16)) for column in table]
    )
    listed = table[:MOST_LISTED]
    if len(listed) < len(table):
        sheet.text(f"The first {len(listed):,} of {len(table):,}. The CSV file has them all.")
    sheet.headings()
    sheet.freeze()
    gap, last_row = Gap(sheet.worksheet.index, sheet.row, listed[:-1]), sheet.row + len(listed) - 1
    sheet.worksheet.hide_gridlines(1)  # on paper only
    sheet.worksheet.autofilter(sheet.row - 1, 0, last_row, len(table.columns) - 1)
    for place, value in enumerate(listed.iloc[-1]):
        sheet.put(last_row, place, value, "")
    return gap
