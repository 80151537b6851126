"""A folder of explanation pages, with its index and the same evidence as JSON lines."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from narrative.explain.explanation import Explanation
from narrative.reports.render import render

ROWS_PER_PAGE = 500


class _Row(NamedTuple):
    """What the index keeps of a death, so that its evidence need not stay in memory."""

    file: str
    id: str
    cause: str
    certainty: float
    coded: bool
    flag: str


def _natural(text: str) -> list[tuple[str, int, str]]:
    """A key that puts D9 before D10."""
    pairs = re.findall(r"([^0-9]*)0*([0-9]*)", text.casefold())
    return [(letters, len(digits), digits) for letters, digits in pairs]


_ORDERS: dict[str, Callable[[_Row], Any]] = {
    "certainty": lambda row: row.certainty,
    "id": lambda row: _natural(row.id),
    "cause": lambda row: (row.cause.casefold(), row.certainty),
    "flag": lambda row: (not row.flag, not row.coded, row.flag, row.certainty),
}


def page_name(number: int, death_id: str) -> str:
    """A file name that is safe on any system. The row number keeps it distinct."""
    readable = "-".join(re.findall(r"[A-Za-z0-9]+", death_id))[:40]
    return f"{number:05d}-{readable}".rstrip("-") + ".html"


def write_pages(explanations: Iterable[Explanation], folder: Path) -> None:
    """Fill an empty folder with `index.html`, `explanations.jsonl` and a page for each death."""
    (folder / "deaths").mkdir()
    rows = []
    with (folder / "explanations.jsonl").open("w", encoding="utf-8", newline="\n") as lines:
        for number, explanation in enumerate(explanations, start=1):
            file = f"deaths/{page_name(number, explanation.id)}"
            (folder / file).write_bytes(render("explanation.html", e=explanation).encode())
            lines.write(explanation.to_json() + "\n")
            rows.append(_row(file, explanation))
    (folder / "index.html").write_bytes(_index(rows).encode())


def _row(file: str, death: Explanation) -> _Row:
    flag = "Narrative and answers disagree" if death.conflict else ""
    if not death.coded:
        flag = death.status.replace("_", " ").capitalize()
    return _Row(file, death.id, death.cause, death.certainty, death.coded, flag)


def _index(rows: list[_Row]) -> str:
    starts = range(0, len(rows), ROWS_PER_PAGE)
    orders = {}
    for name, key in _ORDERS.items():
        ordered = sorted(rows, key=key)
        orders[name] = [ordered[start : start + ROWS_PER_PAGE] for start in starts]
    flags = Counter(row.flag for row in rows if row.flag)
    return render("index.html", orders=orders, total=len(rows), flags=flags.most_common())
