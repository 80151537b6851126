"""A worksheet that is written from the top down, in the report's style. Text stays text."""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from narrative.records.writing import write_string

ACCENT, LINE = "#17608F", "#D5DBE0"
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 15, "font_color": ACCENT},
    "subtitle": {"bold": True, "font_size": 12, "font_color": ACCENT},
    "heading": {"bold": True, "font_color": "#FFFFFF", "bg_color": ACCENT, "valign": "bottom"},
    "wrapped": {"text_wrap": True},
    "right": {"align": "right"},
    "spaced": {"align": "left", "indent": 1},
    "ruled": {"bottom": 1, "bottom_color": LINE},
    "muted": {"font_color": "#55626E"},
    "small": {"italic": True, "font_color": "#6B7782"},
    "total": {"bold": True, "bg_color": "#EEF2F5"},
    "outlier": {"bold": True, "font_color": "#8A1C12", "bg_color": "#FBDCD7"},
    "count": {"num_format": "#,##0"},
    "estimate": {"num_format": "#,##0.0"},
    "percent": {"num_format": "0.0%"},
    "number": {"num_format": "0"},
}
_NUMERIC = ("count", "estimate", "percent", "number")
_LINE_HEIGHT = 14.5  # points
_WIDTH_ON_PAPER = 240  # characters that are still legible across a landscape page


class SheetColumn(NamedTuple):
    heading: str
    width: float = 11  # in characters
    style: str = "spaced"  # names from `_STYLES`, joined by spaces


class Cell(NamedTuple):
    """A value with a style besides its column's."""

    value: Any
    style: str


class Book:
    """Adds sheets to an XlsxWriter workbook, and shares their formats."""

    def __init__(self, workbook: Any) -> None:
        self.workbook = workbook
        self._formats: dict[str, Any] = {}

    def format(self, style: str) -> Any:
        if style not in self._formats:
            properties = {"valign": "top"} if style else {}
            for name in style.split():
                properties |= _STYLES[name]
            self._formats[style] = self.workbook.add_format(properties)
        return self._formats[style]

    def sheet(self, name: str, columns: Sequence[SheetColumn]) -> "Sheet":
        """A user's heading may hold anything, and a sheet's name may not."""
        name = re.sub(r"\W+", " ", name)[:27].strip()
        taken = {sheet.name.casefold() for sheet in self.workbook.worksheets()}
        names = (name, *(f"{name} {number}" for number in range(2, len(taken) + 3)))
        free = next(name for name in names if name.casefold() not in taken)
        return Sheet(self, self.workbook.add_worksheet(free), columns)


class Sheet:
    def __init__(self, book: Book, worksheet: Any, columns: Sequence[SheetColumn]) -> None:
        self.book, self.worksheet, self.columns = book, worksheet, columns
        self.row = 0  # the next to be written
        for place, column in enumerate(columns):
            worksheet.set_column(place, place, column.width)
        worksheet.hide_gridlines(2)
        worksheet.set_paper(9)  # A4
        worksheet.set_margins(0.5, 0.5, 0.6, 0.7)
        worksheet.set_footer("&L&A&RPage &P of &N")
        width = sum(column.width for column in columns)
        if width > 125:
            worksheet.set_landscape()
        worksheet.fit_to_pages(math.ceil(width / _WIDTH_ON_PAPER), 0)

    def skip(self) -> None:
        self.row += 1

    def text(self, text: str, style: str = "", first: int = 0, height: float = 1) -> None:
        """A paragraph from the column `first`, across as many as one sees without scrolling."""
        last, width = first, self.columns[first].width
        while last + 1 < len(self.columns) and width + self.columns[last + 1].width <= 130:
            last += 1
            width += self.columns[last].width
        wrapped = self.book.format(f"wrapped {style}")
        self.worksheet.set_row(self.row, height * _LINE_HEIGHT * _lines(text, width / height) + 2)
        if last > first:
            self.worksheet.merge_range(self.row, first, self.row, last, "", wrapped)
        write_string(self.worksheet, self.row, first, text, wrapped)
        self.row += 1

    def title(self, text: str) -> None:
        self.text(text, "title", height=1.5)

    def subtitle(self, text: str) -> None:
        self.skip()
        self.text(text, "subtitle", height=1.2)

    def headings(self, texts: Sequence[str] | None = None) -> None:
        texts = texts or [column.heading for column in self.columns]
        pairs = list(zip(texts, self.columns, strict=False))
        lines = max(_lines(text, column.width - 1) for text, column in pairs)
        self.worksheet.set_row(self.row, _LINE_HEIGHT * lines + 3)
        for place, (text, column) in enumerate(pairs):
            side = "right" if column.style in _NUMERIC else "spaced"
            self.put(self.row, place, text, f"heading wrapped {side}")
        self.row += 1

    def freeze(self, columns: int = 0, heading_rows: int = 1) -> None:
        """Keep the headings just written, and the first columns, in view and on every page."""
        self.worksheet.freeze_panes(self.row, columns)
        self.worksheet.repeat_rows(self.row - heading_rows, self.row - 1)
        if columns:
            self.worksheet.repeat_columns(0, columns - 1)

    def line(self, values: Iterable[Any], style: str = "") -> None:
        pairs = list(zip(values, self.columns, strict=False))
        lines = [_lines(text, column.width - 2) for text, column in pairs if _wraps(text, column)]
        if lines:
            self.worksheet.set_row(self.row, _LINE_HEIGHT * max(lines))
        for place, (value, column) in enumerate(pairs):
            cell = value if isinstance(value, Cell) else Cell(value, "")
            self.put(self.row, place, cell.value, f"ruled {column.style} {style} {cell.style}")
        self.row += 1

    def put(self, row: int, place: int, value: Any, style: str) -> None:
        cell_format = self.book.format(style)
        if isinstance(value, str) and value:
            write_string(self.worksheet, row, place, value, cell_format)
        elif value is None or isinstance(value, str) or math.isnan(value):
            self.worksheet.write_blank(row, place, None, cell_format)
        else:
            self.worksheet.write_number(row, place, value, cell_format)


def _wraps(value: Any, column: SheetColumn) -> bool:
    return "wrapped" in column.style and isinstance(value, str) and len(value) > column.width - 2


def _lines(text: str, width: float) -> int:
    """Not every spreadsheet fits a row's height to its text, so it is estimated."""
    return max(1, len(textwrap.wrap(text, max(1, int(width)))))
