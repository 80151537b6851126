"""Make a study from deaths and a model. After this, the study needs neither."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narrative.explain.verdicts import verdicts
from narrative.jobs.explain import explaining
from narrative.jobs.reading import options_for
from narrative.learners.contracts import UNDETERMINED
from narrative.model.model import Model
from narrative.model.routing import INFANTS
from narrative.records.reader import read
from narrative.records.records import Records
from narrative.records.repeats import without_repeats
from narrative.records.sources import Source
from narrative.runtime.arrays import Ints, Strings
from narrative.runtime.errors import InputError, listing, option
from narrative.runtime.parallel import SERIAL, Compute
from narrative.text.background import Background
from narrative.text.information import says_nothing
from narrative.web.review import interview, people
from narrative.web.review.additions import read_additions
from narrative.web.review.queue import draw_queue
from narrative.web.review.schema import Person, Study, StudyDeath
from narrative.web.review.store import Store
from narrative.web.security import hash_token, new_token

log = logging.getLogger(__name__)

COORDINATOR = "Coordinator"
_SAMPLE_SHARE = 1 / 5


@dataclass(frozen=True)
class Design:
    url: str = "http://127.0.0.1:8100"  # what personal links begin with
    title: str = "Cause of death review"
    coders: int = 2  # independent codes for each death: 1 or 2
    blind: bool = False  # hide the model at first for every death, and not only the sample
    limit: int | None = None  # deaths in the queue; None: all
    sample: int | None = None  # how many of those are drawn at random; None: a fifth
    causes: Path | None = None  # a table of causes to offer beside the model's
    who_list: bool = True  # offer the rest of WHO's list too
    seed: int = 0


def create_study(
    store: Store,
    model: Model,
    data: Source | Records,
    design: Design,
    reviewers: Sequence[str] = (),
    compute: Compute = SERIAL,
    **reading: Any,
) -> dict[str, str]:
    """Fill an empty database, and give the tokens of the coordinator and the reviewers by name.

    After an interruption, the same call skips the deaths that were explained.

    Args:
        data: Whatever `read` takes. `Records` show what a health worker said and the certificate
            only if they were read with `for_physician=True`.
        reading: The options of `read`.
    """
    store.check_empty()
    people.check_names(reviewers, taken=[COORDINATOR])
    added = read_additions(design.causes, model.causes) if design.causes else []
    if not isinstance(data, Records):
        data = read(data, **options_for(model, reading) | {"for_physician": True})
    records = _reviewable(data)
    for_model = interview.without_stated_causes(records)
    rows, reasons = _queue(model, for_model, design)
    queue, queue_for_model = records.take(rows), for_model.take(rows)
    model_lists = _model_list_of_each(model, queue_for_model)

    tokens = {name: new_token() for name in (COORDINATOR, *reviewers)}
    members = [
        Person(name=name, coordinator=name == COORDINATOR, token_hash=hash_token(token))
        for name, token in tokens.items()
    ]
    with explaining(model, queue_for_model, store.place_of_work, design.seed, compute) as explained:
        deaths = [
            StudyDeath(
                id=int(rows[position]) + 1,
                position=position,
                sampled=reasons[position] == "random",
                reason=reasons[position],
                model_cause=explanation.cause,
                wanted=design.coders,
                record=interview.record_of(queue, position),
                cause_list=model_lists[position],
                answers=interview.answers_of(queue, position),
                interview=interview.interview_of(queue, position),
                explanation=explanation.model_dump(mode="json"),
            )
            for position, explanation in enumerate(explained)
        ]
        store.create([_study(model, records, design), *deaths, *members, *added])
    log.info(
        "%s holds %d of %d deaths, %d of them drawn at random.",
        store.name, len(queue), len(records), reasons.count("random"),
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


def _queue(model: Model, records: Records, design: Design) -> tuple[Ints, list[str]]:
    """The rows of the queue in order, and why each is there."""
    size = min(design.limit or len(records), len(records))
    sample = math.ceil(size * _SAMPLE_SHARE) if design.sample is None else design.sample
    if sample > size:
        raise InputError(
            f"The queue has only {size} deaths, so {sample} cannot be drawn at random. "
            f"Lower {option('sample')}."
        )
    certainty, conflict = np.zeros(len(records)), np.zeros(len(records), dtype=bool)
    for row, verdict in enumerate(verdicts(model, records)):
        certainty[row], conflict[row] = verdict.certainty, verdict.conflict
    silent = says_nothing(records.narratives.tolist(), Background.of(records))
    empty = silent & ~records.answered()
    rows, sampled = draw_queue(certainty, conflict, empty, size, sample, design.seed)
    return rows, np.select([sampled, conflict[rows]], ["random", "conflict"], "uncertain").tolist()


def _study(model: Model, records: Records, design: Design) -> Study:
    columns = [*records.answers, *records.quantities, *records.choices]
    return Study(
        title=design.title,
        url=design.url,
        coders=design.coders,
        blind=design.blind,
        who_list=design.who_list,
        seed=design.seed,
        population=len(records),
        model=model.fingerprint,
        causes=_model_lists(model),
        questions={column: records.questions.get(column, column) for column in columns},
    )


def _model_lists(model: Model) -> dict[str, dict[str, str]]:
    """`Study.causes`."""
    lists = {module: submodel.causes for module, submodel in model.submodels.items()}
    lists[INFANTS] = (*lists.get("neonate", ()), *lists.get("child", ()))
    lists[""] = model.causes
    return {
        key: {name: model.cause_facts[name].icd10 for name in names if name != UNDETERMINED}
        for key, names in lists.items()
    }


def _model_list_of_each(model: Model, records: Records) -> Strings:
    """A death that no sub-model was made for gets all of the model's causes."""
    routes = model.route(records)
    keys = np.where(routes.notes == "", routes.modules, "")
    keys[routes.shared] = INFANTS
    return keys
