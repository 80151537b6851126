"""Excel workbooks. The deaths are on the sheet whose header holds the most known names."""

import logging
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from narrative.records import limits
from narrative.records.table import Row, Table, body, check_width, find_header, gather, headings
from narrative.records.values import text_of
from narrative.runtime.errors import InputError, listing, suggestion

log = logging.getLogger(__name__)
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


def _too_large(path: Path, what: str) -> InputError:
    return InputError(
        f"{path.name} is past the limit for a workbook: {what}. Delete stray cells far from the "
        "table, or save the sheet as CSV, which may be of any length."
    )


def _check_size(path: Path) -> None:
    """Refuse a workbook before it is loaded: a sheet is held whole, with its empty cells."""
    size, zipped = path.stat().st_size, zipfile.is_zipfile(path)
    if zipped:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if size > limits.WORKBOOK_BYTES:
        raise _too_large(path, f"it unpacks to more than {limits.WORKBOOK_BYTES // 10**6} MB")
    if zipped:
        with zipfile.ZipFile(path) as archive:
            for member in archive.namelist():
                if "worksheets/" in member:
                    _check_extent(path, archive, member)


def _check_extent(path: Path, archive: zipfile.ZipFile, member: str) -> None:
    height, width, tail = 0, 0, b""
    with archive.open(member) as sheet:
        while piece := sheet.read(4_000_000):
            cells = _FILLED_CELL.findall(tail + piece)
            tail = piece[-200:]
            for letters in {letters for letters, _ in cells}:
                column = sum((code - 64) * 26**power for power, code in enumerate(letters[::-1]))
                width = max(width, column)
            height = max([height, *map(int, {row for _, row in cells})])
            check_width(path.name, width)
            if height * width > limits.WORKBOOK_CELLS:
                raise _too_large(path, f"a sheet spans more than {limits.WORKBOOK_CELLS:,} cells")


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    if sheet.start is not None:
        for number, row in enumerate(sheet.iter_rows(), 1):
            yield number, list(map(text_of, row))


def _choose_sheet(
    book: CalamineWorkbook, name: str, wanted: str | None, named: frozenset[str]
) -> tuple[CalamineSheet, int]:
    titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None and wanted not in titles:
        raise InputError(f"{name} has no sheet '{wanted}'. {suggestion(wanted, titles)}")
    best = None
    scores: dict[str, int] = {}
    for title in titles if wanted is None else [wanted]:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        first = [row for _, row in islice(_rows(sheet), limits.HEADER_ROWS)]
        (known, filled), place = find_header(first, named)
        if filled:
            if known > max(scores.values(), default=-1):
                best = sheet, place
            scores[title] = known
    if best is None:
        raise InputError(f"{name} is empty. Give a table with a header and a row per death.")
    rivals = [title for title, known in scores.items() if known >= min(max(scores.values()), 3)]
    if len(rivals) > 1:
        raise InputError(
            f"{name} has several sheets that could hold the deaths ({listing(rivals)}). "
            "Choose one with --sheet."
        )
    if len(scores) > 1:
        log.info("%s: reading the sheet '%s'.", name, best[0].name)
    return best


def open_workbook(path: Path, wanted: str | None, named: frozenset[str]) -> Table:
    try:
        _check_size(path)
        with CalamineWorkbook.from_path(path) as book:
            sheet, place = _choose_sheet(book, path.name, wanted, named)
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path.name} cannot be read as an Excel workbook ({error}). Save it again without "
            "a password, or give it the suffix of its real format."
        ) from None
    _, top = next(islice(_rows(sheet), place, None))
    header = headings(top)

    def rows() -> Iterator[Row]:
        return body(islice(_rows(sheet), place + 1, None), top, path.name, "row")

    return Table(path.name, header, lambda: gather(rows(), len(header)), lambda: sheet.height - 1)
