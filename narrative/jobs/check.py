"""`narrative check`: how a table is read, and what in it may spoil a result."""

import textwrap
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from narrative.jobs.reading import options_for
from narrative.records.names import is_label_like, is_personal
from narrative.records.plan import Column, Options, Plan
from narrative.records.reader import Reader
from narrative.records.records import Records
from narrative.records.sources import Source
from narrative.runtime.arrays import Strings
from narrative.runtime.errors import InputError, listing
from narrative.text.information import says_nothing

if TYPE_CHECKING:
    from narrative.model.model import Model

RARE_BELOW = 10  # deaths of a cause
SHOWN_FROM = 10  # distinct narratives that hold an unknown word; a rarer word may be a name
_LABEL_ROWS = 30  # fewer deaths agree with anything by chance
_ROLES = {"text": "narrative", "label": "cause"}


@dataclass(frozen=True)
class FileFindings:
    name: str
    layout: str
    fields: dict[str, list[str]]  # such as "sex", with the columns that give it
    answers: list[str]
    ignored: list[str]
    identifiers: list[str]  # among the ignored
    like_label: list[str]  # among the ignored


@dataclass(frozen=True)
class ModelFindings:
    unknown_share: float  # of the narratives' words
    unknown_words: int
    common_unknown: list[str]
    unknown_causes: list[str]
    problems: list[str]


@dataclass(frozen=True)
class Findings:
    """Counts and column names. No narrative, identifier or rare word is among them."""

    files: list[FileFindings]
    deaths: int
    modules: dict[str, int]
    unusable: dict[str, int]
    unknown_sex: int
    unknown_age: int
    answered: int
    blank: int
    filler: int
    duplicate_narratives: int  # rows that share an informative narrative with another
    duplicate_ids: list[str]
    labelled: int
    causes: int
    rare_causes: dict[str, int]
    answers_like_label: list[str]
    model: ModelFindings | None


def check(data: Source, model: "Model | None" = None, **reading: Any) -> Findings:
    """Read `data` as every command does, and describe it."""
    reader = Reader(
        data, Options(**(options_for(model, reading) if model else reading)), quiet=True
    )
    records = Records.concat(list(reader))
    usable = records.statuses == ""
    blank = usable & (records.narratives == "")
    empty = says_nothing(records.narratives)
    keys = pd.DataFrame({"module": records.modules, "id": records.ids})
    texts = pd.Series(records.narratives[~empty], dtype=object).str.casefold()
    labelled = records.causes != ""
    modules = records.modules if len(set(records.modules)) > 1 else [""] * len(records)
    counts = Counter(
        f"{cause} ({module})" if module else cause
        for cause, module in zip(records.causes, modules, strict=True)
        if cause
    )
    return Findings(
        files=[_of_file(plan) for plan in (*reader.plans, *reader.joined_plans)],
        deaths=len(records),
        modules=dict(Counter(module or "unknown" for module in records.known_modules())),
        unusable=dict(Counter(records.statuses[~usable])),
        unknown_sex=int((records.sexes == "").sum()),
        unknown_age=int(np.isnan(records.ages).sum()),
        answered=int(records.answered().sum()),
        blank=int(blank.sum()),
        filler=int((usable & empty & ~blank).sum()),
        duplicate_narratives=int(texts.duplicated(keep=False).sum()),
        duplicate_ids=list(dict.fromkeys(records.ids[keys.duplicated().to_numpy()])),
        labelled=int(labelled.sum()),
        causes=len(set(records.causes[labelled])),
        rare_causes={cause: n for cause, n in sorted(counts.items()) if n < RARE_BELOW},
        answers_like_label=_answers_like_label(records.take(labelled)),
        model=None if model is None else _against(model, records),
    )


def _gives_away(column: Strings, causes: Strings) -> bool:
    """Whether the column's values tell the cause almost without fail, and are not just unique."""
    known = (column != "") & (causes != "")
    pairs = Counter(zip(column[known], causes[known], strict=True))
    best: Counter[object] = Counter()
    for (value, _), count in pairs.items():
        best[value] = max(best[value], count)
    rows = pairs.total()
    if rows < _LABEL_ROWS or len(best) > rows / 4:
        return False
    misses = rows - max(Counter(causes[known]).values())
    return rows - best.total() < 0.05 * misses


def _answers_like_label(records: Records) -> list[str]:
    if len(records) < _LABEL_ROWS:
        return []
    yes = records.answers.to_numpy(np.float32) == 1
    codes = pd.factorize(records.causes)[0]
    copies = np.zeros(yes.shape[1], dtype=bool)
    for code, size in enumerate(np.bincount(codes)):
        both = yes[codes == code].sum(axis=0)
        copies |= (size >= RARE_BELOW) & (both >= 0.98 * (size + yes.sum(axis=0) - both))
    others = [*records.choices.items(), *records.quantities.fillna(-1).items()]
    return [
        *records.answers.columns[copies],
        *(
            str(name)
            for name, cells in others
            if _gives_away(cells.to_numpy(object), records.causes)
        ),
    ]


def _of_file(plan: Plan) -> FileFindings:
    # Without an export's group names, which would bury the questions' numbers.
    header = [name or heading for name, heading in zip(plan.names, plan.table.header, strict=True)]
    block = next(plan.table.blocks(), None)
    groups = {**plan.roles, "age": list(map(Column, plan.age_places()))}
    ignored = plan.ignored()
    like_label = {place for place in ignored if is_label_like(header[place])}
    if block is not None and plan.roles["label"]:
        causes = block.texts(plan.roles["label"][0].place)
        like_label |= {place for place in ignored if _gives_away(block.texts(place), causes)}
    return FileFindings(
        name=plan.table.name,
        layout=plan.layout,
        fields={
            _ROLES.get(role, role): [header[column.place] for column in columns]
            for role, columns in groups.items()
            if columns
        },
        answers=[header[place] for place in sorted(plan.feature_places())],
        ignored=[header[place] for place in ignored],
        identifiers=[header[p] for p in ignored if p in plan.private or is_personal(header[p])],
        like_label=[header[place] for place in sorted(like_label)],
    )


def _against(model: "Model", records: Records) -> ModelFindings:
    unknown: Counter[str] = Counter()
    holders: Counter[str] = Counter()
    words, problems = 0, []
    try:
        for _, submodel, _, own in model.by_submodel(records):
            if vocabulary := submodel.encoder.vocabulary:
                for text, copies in Counter(own.narratives.tolist()).items():
                    found = vocabulary.unknown_words([text])
                    holders.update(found.keys())
                    unknown.update({word: count * copies for word, count in found.items()})
                    words += copies * len(text.split())
            if submodel.encoder.rules:
                submodel.encode(own)
    except InputError as error:
        problems.append(str(error))
    return ModelFindings(
        unknown_share=min(unknown.total() / max(words, 1), 1),
        unknown_words=len(unknown),
        common_unknown=[word for word, count in holders.most_common(30) if count >= SHOWN_FROM],
        unknown_causes=sorted(set(records.causes) - {"", *model.causes}),
        problems=problems,
    )


def _counted(counts: dict[str, int]) -> list[str]:
    return [f"{name} {count:,}" for name, count in counts.items()]


def describe(findings: Findings, most: int = 20) -> str:
    """The findings as text, with at most `most` names in each list."""

    def line(title: str, names: list[str], counted: bool = True) -> str:
        count = f" ({len(names):,})" if names and counted else ""
        text = f"{title}{count}: {listing(names, most) or 'none'}"
        return textwrap.fill(
            text, 100, initial_indent="  ", subsequent_indent="      ", break_on_hyphens=False
        )

    lines = []
    for file in findings.files:
        lines += [
            f"{file.name}: {file.layout} layout",
            *(line(f"Used for {role}", names, False) for role, names in file.fields.items()),
            line("Used as answers", file.answers),
            line("Ignored columns", file.ignored),
            line("Of those, possible identifiers", file.identifiers),
            line("Of those, columns that look like the label", file.like_label),
        ]
    lines += [
        f"Deaths: {findings.deaths:,}",
        line("Modules", _counted(findings.modules), False),
        line("Cannot be coded", _counted(findings.unusable), False),
        line("Duplicate IDs", findings.duplicate_ids),
        f"  Unknown sex: {findings.unknown_sex:,}",
        f"  Unknown age: {findings.unknown_age:,}",
        f"  With answers: {findings.answered:,}",
        f"  Blank narratives: {findings.blank:,}",
        f"  Filler narratives: {findings.filler:,}",
        f"  Duplicate narratives: {findings.duplicate_narratives:,}",
        f"Causes: {findings.causes:,}, in {findings.labelled:,} labelled deaths",
    ]
    if findings.labelled:
        lines += [
            line(f"Rare causes, under {RARE_BELOW} deaths", _counted(findings.rare_causes)),
            line("Answers that look like the label", findings.answers_like_label),
        ]
    if findings.answers_like_label:
        lines.append("  If they were filled in from the cause, leave them out with --ignore.")
    if model := findings.model:
        lines += [
            "Against the model",
            f"  Unknown words: {model.unknown_words:,} distinct, {model.unknown_share:.1%} of text",
            line(f"Unknown words in {SHOWN_FROM} or more narratives", model.common_unknown, False),
            line("Causes that it cannot assign", model.unknown_causes),
            *(line("It would refuse the table", [problem], False) for problem in model.problems),
        ]
    return "\n".join(lines)
