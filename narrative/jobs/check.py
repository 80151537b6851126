"""`narrative check`: how a table is read, and what in it may spoil a result."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from narrative.jobs.reading import options_for
from narrative.records.names import is_label_like, is_personal
from narrative.records.plan import Column, Options, Plan
from narrative.records.reader import Reader
from narrative.records.records import Records
from narrative.records.repeats import SeenRecords
from narrative.records.sources import Source
from narrative.runtime.arrays import Strings
from narrative.runtime.errors import InputError
from narrative.text.background import Background
from narrative.text.information import survey

if TYPE_CHECKING:
    from narrative.model.model import Model

RARE_BELOW = 10  # deaths of a cause
SHOWN_FROM = 10  # distinct narratives that hold an unknown word; a rarer word may be a name
_LABEL_ROWS = 30  # fewer deaths agree with anything by chance
_ROLES = {"text": "narrative", "label": "cause"}


@dataclass(frozen=True)
class FileCheck:
    """How one kind of table was read. The lists hold headings."""

    name: str
    layout: str
    fields: dict[str, list[str]]  # such as "sex", with the columns that give it
    answers: list[str]
    ignored: list[str]
    identifiers: list[str]  # among the ignored
    like_label: list[str]  # among the ignored


@dataclass(frozen=True)
class ModelCheck:
    """How well a model knows the data."""

    unknown_share: float  # of the narratives' words
    unknown_words: int
    common_unknown: list[str]
    unknown_causes: list[str]
    problems: list[str]


@dataclass(frozen=True)
class DataCheck:
    """Counts and column names. No narrative, ID or rare word is among them.

    `narrative.jobs.concerns` puts them into words.
    """

    files: list[FileCheck]
    left_out: list[str]  # files, sheets and lines that hold no deaths
    deaths: int  # every row; the counts from `modules` on are of those that can be coded, once each
    unusable: dict[str, int]  # by status
    repeats: int  # rows with the ID and content of an earlier one
    reused_ids: int  # rows with the ID of an earlier one, and other content
    modules: dict[str, int]  # with "infant" (a neonate or a child) and "unknown"
    unknown_sex: int
    unknown_age: int
    answered: int
    silent: int  # with neither an informative narrative nor an answer
    blank: int
    filler: int
    unreadable: int  # narratives in a language that has no glossary
    unread_words: list[str]  # the commonest that are in no dictionary or glossary
    duplicate_narratives: int  # rows that share an informative narrative with another
    labelled: int
    causes: int
    rare_causes: dict[str, int]
    answers_like_label: list[str]
    model: ModelCheck | None


def check(data: Source, model: "Model | None" = None, **reading: Any) -> DataCheck:
    """Read `data` as every command does, and describe it.

    Args:
        data: A file, a folder, an archive or a DataFrame.
        model: Also find the words, causes and answers that this model does not know.
        reading: The options of `read`.
    """
    options = Options(**(options_for(model, reading) if model else reading))
    reader = Reader(data, options, quiet=True)
    rows = Records.concat(list(reader))
    usable = rows.statuses == ""
    records = rows.take(usable)
    with closing(SeenRecords()) as seen:
        records = records.take(~seen.mark(records).repeated)
        reused_ids = seen.reused_ids()
    wording = survey(records.narratives.tolist(), Background.of(records))
    blank, empty = records.narratives == "", wording.says_nothing
    texts = pd.Series(records.narratives[~empty], dtype=object).str.casefold()
    labelled, modules = records.causes != "", records.known_modules()
    without_module = np.where(records.infants, "infant", "unknown")
    return DataCheck(
        files=[_of_file(plan) for plan in (*reader.plans, *reader.joined_plans)],
        left_out=reader.left_out,
        deaths=len(rows),
        unusable=dict(Counter(rows.statuses[~usable])),
        repeats=seen.repeats,
        reused_ids=reused_ids,
        modules=dict(Counter(np.where(modules == "", without_module, modules).tolist())),
        unknown_sex=int((records.sexes == "").sum()),
        unknown_age=int(np.isnan(records.ages).sum()),
        answered=int(records.answered().sum()),
        silent=int((empty & ~records.answered()).sum()),
        blank=int(blank.sum()),
        filler=int((empty & ~blank).sum()),
        unreadable=int(wording.unreadable.sum()),
        unread_words=_shown(wording.unread_words),
        duplicate_narratives=int(texts.duplicated(keep=False).sum()),
        labelled=int(labelled.sum()),
        causes=len(set(records.causes[labelled])),
        rare_causes=_rare_causes(records.take(labelled)),
        answers_like_label=_answers_like_label(records.take(labelled)),
        model=None if model is None else _against(model, records),
    )


def _shown(narratives_with: Counter[str]) -> list[str]:
    return [word for word, count in narratives_with.most_common(30) if count >= SHOWN_FROM]


def _rare_causes(records: Records) -> dict[str, int]:
    """Each stated module trains its own sub-model, so its causes are counted apart."""
    names = records.causes
    if len(set(records.modules)) > 1:
        names = np.where(records.modules == "", names, names + " (" + records.modules + ")")
    return {name: count for name, count in sorted(Counter(names).items()) if count < RARE_BELOW}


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


def _of_file(plan: Plan) -> FileCheck:
    # Without an export's group names, which would bury the questions' numbers.
    header = [name or heading for name, heading in zip(plan.names, plan.table.header, strict=True)]
    if not plan.table.header_is_sure:
        header = [f"column {place + 1}" for place in range(len(header))]
    block = next(plan.table.blocks(), None)
    groups = {**plan.roles, "age": list(map(Column, plan.age_places()))}
    ignored = plan.ignored()
    like_label = {place for place in ignored if is_label_like(header[place])}
    if block is not None and plan.roles["label"]:
        causes = block.texts(plan.roles["label"][0].place)
        like_label |= {place for place in ignored if _gives_away(block.texts(place), causes)}
    return FileCheck(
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


def _against(model: "Model", records: Records) -> ModelCheck:
    unknown: Counter[str] = Counter()
    holders: Counter[str] = Counter()
    words, problems = 0, []
    try:
        for _, submodel, _, deaths, _ in model.by_submodel(records):
            if vocabulary := submodel.encoder.vocabulary:
                texts = deaths.narratives.tolist()
                by_death = vocabulary.unknown_words(texts, Background.of(deaths))
                for found in by_death:
                    unknown.update(found)
                for found in dict(zip(texts, by_death, strict=True)).values():
                    holders.update(found.keys())
                words += sum(len(text.split()) for text in texts)
            if submodel.encoder.rules:
                submodel.encode(deaths)
    except InputError as error:
        problems.append(str(error))
    return ModelCheck(
        unknown_share=min(unknown.total() / max(words, 1), 1),
        unknown_words=len(unknown),
        common_unknown=_shown(holders),
        unknown_causes=sorted(set(records.causes) - {"", *model.causes}),
        problems=problems,
    )
