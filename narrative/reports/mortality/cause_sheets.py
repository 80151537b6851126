"""The workbook's sheets on causes of death."""

from collections.abc import Sequence

from narrative.learners.contracts import UNDETERMINED
from narrative.reports.mortality.about import LEGEND, UNCHECKED_MARK
from narrative.reports.mortality.causes import CODES, MAIN_GROUPS, abridged
from narrative.reports.mortality.contents import Contents
from narrative.reports.mortality.crosstabs import Panel
from narrative.reports.mortality.groups import Group, Share
from narrative.reports.mortality.sheet import ACCENT, LINE, Book, Cell, Sheet, SheetColumn
from narrative.reports.mortality.tables import LEADING, basis

CHARTED = 15
_CAUSE, _WHO_CODE = SheetColumn("Cause", 58, "spaced wrapped"), SheetColumn("WHO code", 12)
_ESTIMATES = (
    SheetColumn("Deaths", 10, "estimate"),
    SheetColumn("Share", 9, "percent"),
    SheetColumn("95% from", 11, "percent"),
    SheetColumn("95% to", 9, "percent"),
)
_OF_DEATHS = "Estimated deaths, and their share of the deaths with a cause (without stillbirths)."


def _estimates(share: Share) -> list[float]:
    return [share.deaths, share.fraction, share.lower, share.upper]


def _name(cause: str, group: Group) -> str:
    return f"{cause} {UNCHECKED_MARK}" if cause in group.unchecked else cause


def _legend(sheet: Sheet) -> None:
    sheet.skip()
    for mark, meaning in LEGEND.items():
        sheet.text(f"{mark} {meaning}", "muted")


def leading_causes(book: Book, contents: Contents) -> None:
    """Of all deaths, with a chart, and then of each age band, sex, year and area."""
    columns = [SheetColumn("Rank", 6, "number"), _CAUSE, _WHO_CODE, *_ESTIMATES]
    sheet = book.sheet("Leading causes", columns)
    sheet.title("Leading causes of death")
    sheet.text(f"{_OF_DEATHS} {UNCHECKED_MARK} {LEGEND[UNCHECKED_MARK]}", "muted")
    codes = contents.causes["who_code"].to_dict()

    def ranking(title: str, group: Group, most: int) -> None:
        caution = f" ({group.caution})" if group.caution else ""
        sheet.subtitle(f"{title}: {group.deaths:,.0f} with a cause{caution}")
        sheet.headings()
        for rank, share in enumerate(group.leading(most), 1):
            values = [rank, _name(share.cause, group), codes[share.cause], *_estimates(share)]
            sheet.line(values, "small" if group.caution else "")

    ranking("All deaths", contents.everyone, CHARTED)
    _bar_chart(sheet, contents.everyone.leading(CHARTED))
    shown = set()
    for grouping in [("broad_age",), ("age",), ("sex",), ("year",), ("area",), *contents.chosen]:
        kind = " and ".join(grouping).removeprefix("broad_")
        for group in contents.groups.get(grouping, []):
            if (kind, group.name) not in shown:  # a broad band can be a band too
                shown.add((kind, group.name))
                ranking(f"{kind[:1].upper()}{kind[1:]} {group.name}", group, LEADING)


def _bar_chart(sheet: Sheet, shares: Sequence[Share]) -> None:
    """Of the lines just written, and below them."""
    if not shares:
        return
    name, first, last = sheet.worksheet.name, sheet.row - len(shares), sheet.row - 1
    chart = sheet.book.workbook.add_chart({"type": "bar"})
    chart.add_series(
        {
            "categories": [name, first, 1, last, 1],
            "values": [name, first, 4, last, 4],
            "categories_data": [share.cause for share in shares],
            "values_data": [share.fraction for share in shares],
            "fill": {"color": ACCENT},
            "gap": 45,
            "data_labels": {"value": True, "num_format": "0.0%"},
        }
    )
    chart.set_title({"none": True})
    chart.set_legend({"none": True})
    chart.set_y_axis({"reverse": True, "line": {"color": LINE}})
    chart.set_x_axis({"visible": False, "min": 0, "major_gridlines": {"visible": False}})
    rows = len(shares) + 3
    chart.set_size({"width": 780, "height": 20 * rows})
    sheet.worksheet.insert_chart(sheet.row + 1, 0, chart)
    sheet.row += rows + 1


def all_causes(book: Book, contents: Contents) -> None:
    codes = [
        SheetColumn("ICD-10", 30, "spaced wrapped"),
        SheetColumn("ICD-11", 50, "spaced wrapped"),
    ]
    more = [SheetColumn("In the list", 12, "count"), SheetColumn("Basis", 24)]
    sheet = book.sheet("All causes", [_WHO_CODE, _CAUSE, *codes, *_ESTIMATES, *more])
    sheet.title("All causes of death, with their codes")
    sheet.text(f"{_OF_DEATHS} The list counts each death under its likeliest cause.", "muted")
    sheet.headings()
    sheet.freeze()
    everyone, causes = contents.everyone, contents.causes_of_death
    for cause, who_code, *icd in causes[list(CODES)].itertuples():
        figures = [*_estimates(everyone.causes[cause]), everyone.listed[cause]]
        sheet.line([who_code, cause, *icd, *figures, basis(cause, everyone)])
    *_, stillbirths, undetermined, with_cause = contents.accounts()
    for line, style in ((with_cause, "total"), (stillbirths, ""), (undetermined, "")):
        sheet.line(["", line.records, "", "", line.estimated, "", "", "", line.listed, ""], style)
    counted = everyone.counted
    sheet.line(["", "All counted", "", "", counted, "", "", "", counted, ""], "total")


def broad_groups(book: Book, contents: Contents) -> None:
    sheet = book.sheet("Broad groups", [SheetColumn("Group", 58, "spaced wrapped"), *_ESTIMATES])
    sheet.title("Broad groups of causes")
    sheet.text(f"{_OF_DEATHS} Each sheet of ages, years or areas has them too.", "muted")
    everyone = contents.everyone
    for title, shares in {"Main": everyone.main_groups, "Broad": everyone.broad_groups}.items():
        sheet.subtitle(f"{title} groups")
        sheet.headings()
        for share in shares.values():
            sheet.line([share.cause, *_estimates(share)])
        sheet.line(["Deaths with a cause", everyone.deaths, 1 if shares else "", "", ""], "total")


def crosstab(book: Book, contents: Contents, name: str, panels: Sequence[Panel]) -> None:
    """Causes down and groups across: first as deaths, and below that as shares."""
    groups = [group for panel in panels for _, group in panel.columns]
    titles = [panel.title for panel in panels for _ in panel.columns]
    headings = [heading for panel in panels for heading, _ in panel.columns]
    figures = [SheetColumn(heading, 13, "estimate") for heading in headings]
    sheet = book.sheet(name, [_WHO_CODE, _CAUSE, SheetColumn("ICD-10", 16), *figures])
    sheet.title(f"Causes of death {name[:1].lower()}{name[1:]}")
    sheet.text("Estimated deaths, with their shares below. The intervals are in the CSV.", "muted")
    if len(panels) > 1:
        sheet.headings(["", "", "", *titles])
    sheet.headings()
    sheet.freeze(2, heading_rows=2 if len(panels) > 1 else 1)
    _block(sheet, contents, groups, "deaths", "estimate")
    apart = {
        "Stillbirths": [group.stillbirths for group in groups],
        "Undetermined, and not shared out": [group.undetermined for group in groups],
    }
    sheet.line(["", "Deaths with a cause", "", *(group.deaths for group in groups)], "total")
    for title, values in apart.items():
        sheet.line(["", title, "", *values])
    sheet.line(["", "All counted", "", *(group.counted for group in groups)], "total")
    listed = (group.listed[UNDETERMINED] for group in groups)
    sheet.line(["", "Of all counted, undetermined in the list", "", *listed], "muted")

    sheet.subtitle("Shares of the deaths with a cause")
    _block(sheet, contents, groups, "fraction", "percent")
    everyone = contents.everyone
    for level, order in {"main_groups": MAIN_GROUPS, "broad_groups": everyone.broad_groups}.items():
        sheet.subtitle(f"Shares of the {level.replace('_', ' ')}")
        for pool in (pool for pool in order if pool in getattr(everyone, level)):
            shares = [getattr(group, level).get(pool) for group in groups]
            sheet.line(["", pool, "", *_cells(shares, groups, "fraction", "percent")])
    _legend(sheet)


def _block(sheet: Sheet, contents: Contents, groups: list[Group], field: str, style: str) -> None:
    for cause, who_code, icd10 in contents.causes_of_death[["who_code", "icd10"]].itertuples():
        cells = _cells([group.causes.get(cause) for group in groups], groups, field, style)
        sheet.line([who_code, _name(cause, contents.everyone), abridged(icd10, 15), *cells])


def _cells(
    shares: Sequence[Share | None], groups: Sequence[Group], field: str, style: str
) -> list[Cell]:
    """Blank where the cause is impossible in the group."""
    return [
        Cell(getattr(share, field) if share else None, f"{style} small" if group.caution else style)
        for share, group in zip(shares, groups, strict=True)
    ]
