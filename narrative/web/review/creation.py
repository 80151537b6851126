"""Make a study from deaths and a model. After this, the study needs neither."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from narrative.causes.matching import describe
from narrative.explain.explainer import explain_records
from narrative.explain.verdicts import verdicts
from narrative.learners.contracts import UNDETERMINED
from narrative.model.model import Model
from narrative.records.reader import read_table
from narrative.records.records import Records
from narrative.records.repeats import without_repeats
from narrative.records.values import text_of
from narrative.runtime.errors import InputError, listing, option
from narrative.runtime.parallel import SERIAL, Compute
from narrative.text.background import Background
from narrative.text.information import says_nothing
from narrative.web.review.people import check_names
from narrative.web.review.queue import plan
from narrative.web.review.schema import Death, Person, Study, Table
from narrative.web.review.store import Store
from narrative.web.security import hash_token, new_token

log = logging.getLogger(__name__)

COORDINATOR = "Coordinator"


@dataclass(frozen=True)
class Design:
    url: str
    title: str
    coders: int = 2
    blind: bool = False
    limit: int | None = None  # deaths in the queue; None: all
    sample: int | None = None  # how many of those are drawn at random; None: a fifth
    causes: Path | None = None  # a table of causes to offer beside the model's
    seed: int = 0


def create_study(
    store: Store,
    model: Model,
    records: Records,
    design: Design,
    reviewers: Sequence[str] = (),
    compute: Compute = SERIAL,
) -> dict[str, str]:
    """Give the tokens of the coordinator and the reviewers, by name."""
    store.check_empty()
    check_names(reviewers, taken=[COORDINATOR])
    causes = _cause_lists(model, design.causes)
    records = _reviewable(records)
    size = min(design.limit or len(records), len(records))
    sample = -(-size // 5) if design.sample is None else design.sample
    if sample > size:
        raise InputError(f"--sample is {sample}, but the queue has only {size} deaths. Lower it.")

    certainty, conflict = np.array([(v.certainty, v.conflict) for v in verdicts(model, records)]).T
    empty = says_nothing(records.narratives, Background.of(records)) & ~records.answered()
    rows, sampled = plan(certainty, conflict > 0, empty, size, sample, design.seed)
    reasons = np.select([sampled, conflict[rows] > 0], ["random", "conflict"], "uncertain")
    queue = records.take(rows)
    answers = _answers_as_text(queue)
    modules, notes, *_ = model.route(queue)

    study = Study(
        title=design.title,
        url=design.url,
        coders=design.coders,
        blind=design.blind,
        seed=design.seed,
        population=len(records),
        model=model.fingerprint,
        causes=causes,
        questions={column: records.questions.get(column, column) for column in answers},
    )
    deaths = [
        Death(
            id=int(rows[at]) + 1,
            position=at,
            sampled=bool(sampled[at]),
            reason=str(reasons[at]),
            model_cause=explanation.cause,
            wanted=design.coders,
            record=_record(queue, at),
            cause_list="" if notes[at] else modules[at],
            answers={column: text for column, text in answers.iloc[at].items() if text},
            explanation=explanation.model_dump(mode="json"),
        )
        for at, explanation in enumerate(explain_records(model, queue, design.seed, compute))
    ]
    tokens = {name: new_token() for name in (COORDINATOR, *reviewers)}
    people: list[Table] = [
        Person(name=name, coordinator=name == COORDINATOR, token_hash=hash_token(token))
        for name, token in tokens.items()
    ]
    store.create([study, *deaths, *people])
    log.info(
        "%s holds %d of %d deaths, %d of them drawn at random.",
        store.name, size, len(records), sample,
    )  # fmt: skip
    return tokens


def _reviewable(records: Records) -> Records:
    barred = records.statuses != ""
    if barred.any():
        counts = pd.Series(records.statuses[barred]).value_counts()
        log.warning("Left out: %s.", listing(f"{n} ({status})" for status, n in counts.items()))
    records = without_repeats(records.take(~barred))
    if not len(records):
        raise InputError("The data holds no death to review. See `narrative check` for why.")
    # An export gives the module and the site beside the ID, so it need only be unique within them.
    names = pd.MultiIndex.from_arrays([records.modules, records.sites, records.ids])
    if repeats := names.duplicated().sum():
        raise InputError(
            f"{repeats} of the rows repeat an earlier row's ID, so their causes could not be told "
            f"apart. Give each death its own ID, or name another column with {option('id')}."
        )
    return records


def _cause_lists(model: Model, more: Path | None) -> dict[str, dict[str, str]]:
    """Each module's causes with their codes, in an order that says nothing of the model's view."""
    codes, added = {name: cause.icd10 for name, cause in model.cause_facts.items()}, set()
    if more:
        table = read_table(more, expected=["cause", "icd10"])
        if "cause" not in table:
            raise InputError(f"{more} has no column `cause`. Give it `cause` and `icd10` columns.")
        spellings = {cause.casefold(): cause for cause in (*codes, UNDETERMINED)}
        for row in table[table["cause"] != ""].to_dict("records"):
            name = " ".join(row["cause"].split())
            cause = spellings.setdefault(name.casefold(), name)
            codes[cause] = row.get("icd10") or describe(cause).icd10
            added.add(cause)
    lists = {module: submodel.causes for module, submodel in model.submodels.items()} | {
        "": model.causes
    }
    return {
        module: {
            cause: codes[cause]
            for cause in sorted({*causes, *added} - {UNDETERMINED}, key=str.casefold)
        }
        for module, causes in lists.items()
    }


def _record(records: Records, row: int) -> dict[str, str]:
    return {
        "id": records.ids[row],
        "narrative": records.narratives[row],
        "sex": records.sexes[row],
        "age": "under 1" if records.infants[row] else text_of(records.ages[row]),
        "module": records.modules[row],
        "site": records.sites[row],
    }


def _answers_as_text(records: Records) -> pd.DataFrame:
    """The answers as the reader reads them back from an export."""
    said, numbers = records.answers.to_numpy(np.float32), records.quantities
    cells = np.hstack(
        [
            np.select([said == 1, said == 0], ["yes", "no"], ""),
            np.frompyfunc(lambda value: text_of(np.float32(value)), 1, 1)(numbers.to_numpy()),
            records.choices.to_numpy(object),
        ]
    )
    return pd.DataFrame(cells, columns=[*records.answers, *numbers, *records.choices], dtype=object)
