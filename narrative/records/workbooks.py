"""Excel workbooks. The deaths are on the sheet whose header holds the most known names."""

import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import IO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from narrative.records import limits
from narrative.records.body import Body
from narrative.records.files import File
from narrative.records.header import (
    Header,
    Named,
    check_is_header,
    find_header,
    headings,
    is_side_table,
    tells_of_deaths,
)
from narrative.records.names import ROLE_NAMES, key
from narrative.records.table import Blocks, Row, Table, check_width, gather
from narrative.records.values import text_of
from narrative.runtime.errors import InputError, listing, option, suggestion

EVERY_SHEET = "*"  # no sheet can have this name
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


def _too_large(file: File, what: str) -> InputError:
    return InputError(
        f"{file.name} is past the limit for a workbook: {what}. Delete stray cells far from the "
        "table, or save the sheet as CSV, which may be of any length."
    )


def _check_size(file: File, stream: IO[bytes]) -> None:
    """Refuse a workbook before it is loaded: a sheet is held whole, with its empty cells."""
    too_large = _too_large(file, f"it unpacks to more than {limits.WORKBOOK_BYTES // 10**6} MB")
    if file.size > limits.WORKBOOK_BYTES:
        raise too_large
    if zipfile.is_zipfile(stream):
        with zipfile.ZipFile(stream) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
                raise too_large
            for member in archive.namelist():
                if "worksheets/" in member:
                    _check_extent(file, archive, member)
    stream.seek(0)


def _check_extent(file: File, archive: zipfile.ZipFile, member: str) -> None:
    height, width, tail = 0, 0, b""
    with archive.open(member) as sheet:
        while piece := sheet.read(4_000_000):
            cells = _FILLED_CELL.findall(tail + piece)
            tail = piece[-200:]
            for letters in {letters for letters, _ in cells}:
                column = sum((code - 64) * 26**power for power, code in enumerate(letters[::-1]))
                width = max(width, column)
            height = max([height, *map(int, {row for _, row in cells})])
            check_width(file.name, width)
            if height * width > limits.WORKBOOK_CELLS:
                raise _too_large(file, f"a sheet spans more than {limits.WORKBOOK_CELLS:,} cells")


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    if sheet.start is not None:
        for number, row in enumerate(sheet.iter_rows(), 1):
            yield number, list(map(text_of, row))


def _load(file: File, wanted: str | None) -> dict[str, CalamineSheet]:
    try:
        with file.open_whole() as stream:
            _check_size(file, stream)
            book = CalamineWorkbook.from_filelike(stream)
        with book:
            titles = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            if wanted is not None and wanted != EVERY_SHEET:
                if wanted not in titles:
                    advice = suggestion(wanted, titles)
                    raise InputError(f"{file.name} has no sheet '{wanted}'. {advice}")
                titles = [wanted]
            return {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in titles}
    except CalamineError:
        raise InputError(
            f"{file.name} cannot be read as an Excel workbook. Save it again without a password, "
            "or give it the suffix of its real format."
        ) from None


def _sheets_of_deaths(headers: dict[str, Header], named: Named) -> list[str]:
    """The likeliest sheet, and every other that could hold deaths too, however few its columns."""
    best = max(headers.values(), key=lambda header: header.known)
    answers = set(map(key, best.cells)) - ROLE_NAMES - {""}

    def could_hold_deaths(header: Header) -> bool:
        if is_side_table(header.cells):
            return False
        shares_answers = len(answers.intersection(map(key, header.cells))) > header.filled / 2
        as_well_known = header.known >= min(best.known, 3)
        return as_well_known or shares_answers or tells_of_deaths(header.cells, named)

    return [name for name, header in headers.items() if header is best or could_hold_deaths(header)]


def _table(name: str, sheet: CalamineSheet, header: Header, named: Named) -> Table:
    check_is_header(name, header)
    above = islice(_rows(sheet), header.place)
    skipped = {line: "a title" for line, row in above if "".join(row).strip()}

    def blocks() -> Blocks:
        body = Body(header.cells, f"{name}, row", skipped, named)
        return gather(body.deaths(islice(_rows(sheet), header.place + 1, None)), body.width)

    return Table(
        name,
        headings(header.cells),
        blocks,
        lambda: sheet.height - 1,
        header_is_sure=header.known > 0,
        skipped=skipped,
    )


def open_workbook(file: File, wanted: str | None, named: Named, left_out: list[str]) -> list[Table]:
    """The sheet of deaths, or with `EVERY_SHEET` all of them. Other sheets go into `left_out`."""
    sheets, headers = _load(file, wanted), {}
    for title, sheet in sheets.items():
        header = find_header([row for _, row in islice(_rows(sheet), limits.HEADER_ROWS)], named)
        if header.filled:
            headers[title] = header
    if not headers:
        raise InputError(f"{file.name} is empty. Give a table with a header and a row per death.")
    chosen = _sheets_of_deaths(headers, named)
    if len(chosen) > 1 and wanted != EVERY_SHEET:
        raise InputError(
            f"{file.name} has several sheets that could hold deaths ({listing(chosen)}). Choose "
            f'one with {option("sheet")}, or give it "{EVERY_SHEET}" to read them all.'
        )
    names = {title: f"{file.name} (sheet {title})" for title in headers}
    left_out += [name for title, name in names.items() if title not in chosen]
    if len(headers) == 1:
        names = {chosen[0]: file.name}
    return [_table(names[title], sheets[title], headers[title], named) for title in chosen]
