"""How far a step has come. Its process adds lines to a file, and the server reads the last."""

from dataclasses import dataclass
from pathlib import Path

# Each stage in words, and the part of the bar that it fills. Without one, the bar shows no amount.
_STAGES = {
    "Waiting": ("Waiting for other runs to finish", None),
    "Starting": ("Starting", None),
    "Reading": ("Reading the file", None),
    "Scoring": ("Finding each death's cause", (0.0, 0.5)),
    "Estimating": ("Working out the share of each cause", (0.5, 0.7)),
    "Writing": ("Writing the workbook", (0.7, 0.85)),
    "Listing": ("Making the deaths searchable", (0.85, 1.0)),
    "Choosing": ("Choosing the deaths, and explaining each", None),
}


@dataclass(frozen=True)
class Progress:
    text: str
    share: float | None  # of the whole step


def begin(file: Path) -> None:
    file.write_bytes(b"Waiting 0 0\n")


def note(file: Path, stage: str, done: int = 0, total: int = 0) -> None:
    """Windows lets a file be added to while it is read, but not replaced."""
    with file.open("ab") as lines:
        lines.write(f"{stage} {done} {total}\n".encode())


def latest(file: Path) -> Progress:
    *whole_lines, _ = file.read_text("utf-8").split("\n")
    stage, done, total = whole_lines[-1].split()
    text, part = _STAGES[stage]
    if part is None:
        return Progress(text, None)
    start, end = part
    return Progress(text, start + (end - start) * min(int(done) / max(int(total), 1), 1))
