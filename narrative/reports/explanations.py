"""A folder of explanation pages, with its index and the same evidence as JSON lines."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from narrative.explain.explanation import Explanation
from narrative.reports.render import render


class _IndexRow(NamedTuple):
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


_ORDERS: dict[str, Callable[[_IndexRow], Any]] = {
    "certainty": lambda row: row.certainty,
    "id": lambda row: _natural(row.id),
    "cause": lambda row: (row.cause.casefold(), row.certainty),
    "flag": lambda row: (not row.flag, not row.coded, row.flag, row.certainty),
}


def page_name(number: int, death_id: str) -> str:
    """A file name that is safe on any system. The row number keeps it distinct."""
    readable = "-".join(re.findall(r"[A-Za-z0-9]+", death_id))[:40]
    return f"{number:05d}-{readable}".rstrip("-") + ".html"


def write_pages(
    explanations: Iterable[Explanation], folder: Path, model: str, left_out: int = 0
) -> None:
    """Fill an empty folder with `index.html`, `explanations.jsonl` and a page for each death.

    `model` is the model's name, and `left_out` counts the further deaths that a limit cut off.
    """
    (folder / "deaths").mkdir()
    rows = []
    with (folder / "explanations.jsonl").open("w", encoding="utf-8", newline="\n") as lines:
        for number, explanation in enumerate(explanations, start=1):
            file = f"deaths/{page_name(number, explanation.id)}"
            page = render("explanation.html", e=explanation, model=model)
            (folder / file).write_bytes(page.encode())
            lines.write(explanation.to_json() + "\n")
            rows.append(_row(file, explanation))
    (folder / "index.html").write_bytes(_index(rows, model, left_out).encode())


def _row(file: str, death: Explanation) -> _IndexRow:
    flag = "Narrative and answers disagree" if death.conflict else ""
    if not death.coded:
        flag = death.status.replace("_", " ").capitalize()
    return _IndexRow(file, death.id, death.cause, death.certainty, death.coded, flag)


def _index(rows: list[_IndexRow], model: str, left_out: int) -> str:
    places = {
        order: {row.file: place for place, row in enumerate(sorted(rows, key=key))}
        for order, key in _ORDERS.items()
    }
    return render(
        "index.html",
        rows=sorted(rows, key=_ORDERS["certainty"]),
        places=places,
        flags=Counter(row.flag for row in rows if row.flag).most_common(),
        model=model,
        left_out=left_out,
    )
