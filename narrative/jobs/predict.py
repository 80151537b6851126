"""Score a file or a folder of any size, in bounded memory, resuming after an interruption."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from hashlib import sha256
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from narrative.jobs.reading import chunks_for, mention_unused_answers, options_for
from narrative.learners.contracts import CODED
from narrative.learners.placement import place_of_scoring
from narrative.model.model import Model
from narrative.model.priors import Prior, resolve_prior
from narrative.records.plan import several
from narrative.records.reader import count_rows, headings
from narrative.records.records import Records
from narrative.records.writing import check_suffix, write_tables
from narrative.runtime.destinations import OutputFile, check_not_input
from narrative.runtime.errors import InputError
from narrative.runtime.outputs import resumable
from narrative.runtime.parallel import Compute, resume_tasks, run_tasks
from narrative.runtime.progress import progress
from narrative.runtime.scheduling import Place

FEW_CHUNKS = 2  # up to here, workers take longer to start than they would save

# How a table of predictions begins: in our layout, and in openVA's two.
_BEGINNINGS = (
    ["id", "cause", "status", "cause_1", "prob_1", "cause_2", "prob_2"],
    ["ID", "cause1", "prob1", "cause2", "prob2"],
    ["ID", "MALPREV", "HIVPREV", "PREGSTAT"],
)

Scorer = Callable[[Records], pd.DataFrame]


def predict(
    model: Model,
    data: str | Path,
    out: str | Path,
    prior: Prior = "training",
    probabilities: bool = False,
    openva: bool = False,
    compute: Compute | None = None,
    **reading: Any,
) -> Counter[str]:
    """Write a row to `out` for each death in `data`, and count the deaths by their status.

    After an interruption, the same call skips the deaths that were scored.

    Args:
        model: From `narrative.load` or `narrative.train`.
        data: A file or folder of any size.
        out: The table to write. Its suffix decides the format.
        prior, probabilities: As for `Model.predict`.
        openva: Write openVA's columns in place of ours.
        compute: Where the chunks are scored. The results do not depend on it.
        **reading: The options of `narrative.read`.
    """
    data, out, compute = Path(data), Path(out), compute or Compute()
    check_suffix(out)
    check_not_input(out, [data, *several(reading.get("join")), reading.get("glossary"), prior])
    output = OutputFile(out, "predictions", recognise=_holds_early_predictions)
    prior = resolve_prior(prior, model.causes)
    score = partial(model.predict, prior=prior, probabilities=probabilities)
    if openva:
        from narrative.jobs.openva import openva_table

        score = partial(openva_table, model, prior=prior, probabilities=probabilities)

    chunks = chunks_for(model, data, options_for(model, reading))
    first = list(islice(chunks, 2))
    mention_unused_answers(model, first[0])
    if len(first) == 1:
        return _write(run_tasks(score, first, compute, ""), output, None)

    from importlib.metadata import version

    decisive = version("narrative-va"), model.fingerprint, prior, probabilities, openva
    with resumable(out, sha256(repr(decisive).encode()).hexdigest()) as work:
        tables = _resuming(
            score, chain(first, chunks), compute, work, place_of_scoring(model.learners)
        )
        return _write(tables, output, count_rows(data, **reading))


def _holds_early_predictions(file: Path) -> bool:
    """Whether version 0.1 wrote it, which left no receipts and had no `who_code`."""
    try:
        found = headings(file)
    except InputError:
        return False
    return "who_code" not in found and any(found[: len(first)] == first for first in _BEGINNINGS)


def _resuming(
    score: Scorer, chunks: Iterable[Records], compute: Compute, work: Path, place: Place
) -> Generator[pd.DataFrame, None, None]:
    """Each chunk's table, by way of a piece in `work`, whichever run scored it.

    A piece is named by a hash of its deaths, so an input that has changed cannot meet stale ones.
    """
    tasks = ((f"{records.digest()}.arrow", records) for records in chunks)
    pieces = resume_tasks(partial(_piece, score), tasks, compute, work, few=FEW_CHUNKS, place=place)
    with closing(pieces):
        for piece in pieces:
            yield pd.read_feather(BytesIO(piece), use_threads=False)


def _piece(score: Scorer, records: Records) -> bytes:
    content = BytesIO()
    score(records).to_feather(content, compression="uncompressed")
    return content.getvalue()


def _write(
    tables: Generator[pd.DataFrame, None, None], output: OutputFile, total: int | None
) -> Counter[str]:
    statuses: Counter[str] = Counter()

    def counted() -> Iterator[pd.DataFrame]:
        for table in tables:
            statuses.update(table["status"].value_counts().to_dict())
            bar.update(len(table))
            yield table

    # Closing the tables stops their workers when writing fails.
    with closing(tables), progress(None, "Scoring", total) as bar, output.draft() as draft:
        write_tables(counted(), draft)
    return statuses


def summary(statuses: Counter[str]) -> str:
    """How many deaths there were, and how many stayed undetermined for each reason."""
    reasons = {status: count for status, count in statuses.most_common() if status != CODED}
    scored = f"Scored {statuses.total():,} {'death' if statuses.total() == 1 else 'deaths'}"
    if not reasons:
        return f"{scored}."
    by_reason = ", ".join(f"{count:,} {status}" for status, count in reasons.items())
    return f"{scored}; {sum(reasons.values()):,} undetermined ({by_reason})."
