"""A check of the data in plain words, with what matters most first."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from narrative.jobs.check import RARE_BELOW, DataCheck, FileCheck, ModelCheck
from narrative.runtime.errors import listing, option

Level = Literal["problem", "warning", "note"]
_TITLES: dict[Level, str] = {"problem": "Problems", "warning": "Warnings", "note": "Notes"}
_MANY = 0.1  # share of the deaths from which a gap in them can bend the cause fractions
_MANY_UNKNOWN_WORDS = 0.25
_BY_STATUS = {
    "no_consent": "Without consent, so never coded or shown",
    "rejected": "Rejected by a supervisor, so not coded",
    "too_long": "With a narrative too long to be read, so not coded",
}


@dataclass(frozen=True)
class Concern:
    """One thing that the user should know before relying on a result."""

    level: Level  # a problem stops the work, and a warning may bend its result
    kind: str  # a fixed name, such as "repeats"
    text: str  # names no option, so that any interface can show it
    deaths: int | None = None  # how many it touches, where that can be counted
    advice: str = ""  # may name an option


def summary(found: DataCheck) -> str:
    """One sentence: how many deaths there are to code, and of which ages."""
    said = f"{_usable(found):,} of {found.deaths:,} rows are deaths that can be coded"
    modules = [f"{count:,} {module}" for module, count in sorted(found.modules.items())]
    return f"{said}: {listing(modules)}." if modules else f"{said}."


def concerns(found: DataCheck) -> list[Concern]:
    """Problems, then warnings, then notes."""
    every = [*_about_deaths(found), *_about_causes(found)]
    if found.left_out:
        every.append(Concern("note", "left_out", f"Not read as deaths: {listing(found.left_out)}."))
    if found.model:
        every += _about_model(found.model)
    return sorted(every, key=lambda concern: list(_TITLES).index(concern.level))


def _usable(found: DataCheck) -> int:
    return sum(found.modules.values())


def _about_deaths(found: DataCheck) -> Iterator[Concern]:
    def counted(level: Level, kind: str, what: str, deaths: int, advice: str = "") -> list[Concern]:
        return [Concern(level, kind, f"{what}: {deaths:,}.", deaths, advice)] if deaths else []

    def gap(kind: str, what: str, deaths: int, advice: str = "") -> list[Concern]:
        level: Level = "warning" if deaths >= _MANY * _usable(found) else "note"
        return counted(level, kind, what, deaths, advice)

    def name_it(role: str, field: str) -> str:
        read = any(field in file.fields for file in found.files)
        return "" if read else f"If a column holds the {field}, name it with {option(role)}."

    if not _usable(found):
        yield Concern("problem", "no_deaths", "No death can be coded.")
    yield from gap(
        "unknown_module",
        "Without an age or an age group, so taken for adults",
        found.modules.get("unknown", 0),
        name_it("age", "age") or "Fill in their ages if you can.",
    )
    yield from gap(
        "silent",
        "With no answers and no narrative that says anything, so left undetermined",
        found.silent,
        name_it("text", "narrative"),
    )
    yield from counted(
        "warning",
        "reused_ids",
        "With the ID of an earlier row but other content, so counted as another death",
        found.reused_ids,
        "If they are corrections, delete the earlier versions.",
    )
    yield from gap("unknown_sex", "Of unknown sex", found.unknown_sex, name_it("sex", "sex"))
    for status, deaths in found.unusable.items():
        yield from counted("note", status, _BY_STATUS.get(status, f"Not coded ({status})"), deaths)
    yield from counted("note", "repeats", "Repeats of an earlier row, counted once", found.repeats)
    yield from counted(
        "note",
        "infants",
        "Known only to be under one year, so either newborns or children",
        found.modules.get("infant", 0),
        "An age in days or months would settle it.",
    )
    if found.answered:  # otherwise these are the silent ones
        yield from counted("note", "blank", "With a blank narrative", found.blank)
        yield from counted("note", "filler", "With a narrative that says nothing", found.filler)
    glossary = f"Give its words and their English with {option('glossary')}."
    yield from gap("unreadable", "In a language that cannot be read", found.unreadable, glossary)
    if found.unread_words and not found.model:  # a model lists the words that it does not know
        text = f"The commonest unread words: {listing(found.unread_words, 30)}."
        advice = f"Give the English of those that matter with {option('glossary')}."
        yield Concern("note", "unread_words", text, advice=advice)
    yield from gap("same_narrative", "With another's narrative", found.duplicate_narratives)


def _about_causes(found: DataCheck) -> Iterator[Concern]:
    if found.answers_like_label:
        yield Concern(
            "warning",
            "answers_like_label",
            f"These answers give the known cause away: {listing(found.answers_like_label)}.",
            advice=f"If they were filled in from it, leave them out with {option('ignore')}.",
        )
    if found.rare_causes:
        rare = listing(f"{cause} {deaths}" for cause, deaths in found.rare_causes.items())
        text = f"Causes with fewer than {RARE_BELOW} deaths to learn from: {rare}."
        yield Concern("note", "rare_causes", text, sum(found.rare_causes.values()))


def _about_model(model: ModelCheck) -> Iterator[Concern]:
    for problem in model.problems:
        yield Concern("problem", "refused", "The model would refuse this table.", advice=problem)
    if model.unknown_causes:
        text = f"The model cannot assign these known causes: {listing(model.unknown_causes)}."
        yield Concern("warning", "unknown_causes", text)
    if model.unknown_words:
        text = f"The model does not know {model.unknown_share:.1%} of the narratives' words."
        if model.common_unknown:
            text += f" The commonest: {listing(model.common_unknown, 30)}."
        many = model.unknown_share >= _MANY_UNKNOWN_WORDS
        advice = f"Give the English of local terms with {option('glossary')}." if many else ""
        yield Concern("warning" if many else "note", "unknown_words", text, advice=advice)


def describe(found: DataCheck, every_column: bool = False) -> str:
    """The check as text: the summary, the concerns, and then how each file was read."""
    lines, listed = [summary(found)], concerns(found)
    if found.labelled:
        lines.append(f"Known causes: {found.causes:,}, in {found.labelled:,} deaths.")
    for level, title in _TITLES.items():
        if texts := [f"{c.text} {c.advice}".strip() for c in listed if c.level == level]:
            lines += ["", title, *(f"  {text}" for text in texts)]
    for file in found.files:
        lines += ["", f"{file.name}: {file.layout} layout"]
        lines += [f"  {text}" for text in _columns(file, every_column)]
    return "\n".join(lines)


def _columns(file: FileCheck, every_column: bool) -> Iterator[str]:
    for field, names in file.fields.items():
        yield f"Used for {field}: {listing(names, len(names) if every_column else 3)}"
    if not every_column:
        yield f"Columns of answers: {len(file.answers):,}. Ignored: {len(file.ignored):,}."
        return
    for title, names in (
        ("Answers", file.answers),
        ("Ignored columns", file.ignored),
        ("Of those, possible identifiers", file.identifiers),
        ("Of those, columns that look like the label", file.like_label),
    ):
        yield f"{title} ({len(names):,}): {', '.join(names) or 'none'}"
