"""Score a file or a folder of any size, in bounded memory, resuming after an interruption."""

import logging
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from hashlib import sha256
from io import BytesIO
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

import pandas as pd

from narrative.jobs.reading import mention_unused_answers, options_for
from narrative.learners.contracts import CODED
from narrative.model.model import Model
from narrative.model.priors import Prior, resolve_prior
from narrative.records.plan import several
from narrative.records.reader import count_rows, read, read_chunks
from narrative.records.records import Records
from narrative.records.writing import check_suffix, write_tables
from narrative.runtime.outputs import check_file, check_not_input, resumable, whole_file
from narrative.runtime.parallel import SERIAL, Compute, run_tasks
from narrative.runtime.progress import progress

log = logging.getLogger(__name__)

# Chunks never depend on the number of workers, which must not change a result.
CHUNK = 5000  # deaths
SLOW_CHUNK = 200  # about as much work, for a model that holds a transformer
CHUNK_CHARACTERS = 8_000_000
FEW_CHUNKS = 4  # up to here, workers take longer to start than they would save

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

    After an interruption, the same call skips the deaths that were scored. With `openva` the
    columns are openVA's. Further keyword arguments are those of `read`.
    """
    data, out, compute = Path(data), Path(out), compute or Compute()
    check_file(out)
    check_suffix(out)
    sources = [data, *several(reading.get("join")), prior]
    check_not_input(out, [Path(each) for each in sources if isinstance(each, str | Path)])
    prior = resolve_prior(prior, model.causes)
    if openva:
        from narrative.jobs.openva import openva_table
    table = openva_table if openva else Model.predict
    score = partial(table, model, prior=prior, probabilities=probabilities)

    chunks = _chunks(model, data, options_for(model, reading))
    first = list(islice(chunks, FEW_CHUNKS + 1))
    mention_unused_answers(model, first[0])
    if len(first) <= FEW_CHUNKS and compute == Compute():
        compute = SERIAL
    if len(first) == 1:
        return _write(run_tasks(score, first, compute, ""), out, None)

    from importlib.metadata import version

    decisive = version("narrative-va"), model.fingerprint, prior, probabilities, openva
    with resumable(out, sha256(repr(decisive).encode()).hexdigest()) as work:
        tables = _resuming(score, chain(first, chunks), compute, work)
        return _write(tables, out, count_rows(data, **reading))


def _chunks(model: Model, data: Path, reading: dict[str, Any]) -> Iterator[Records]:
    """The deaths in pieces worth sending to a worker, however small a folder's files are."""
    if model.on_population:
        yield read(data, **reading)
        return
    size = SLOW_CHUNK if model.slow_per_death else CHUNK
    for _, alike in groupby(read_chunks(data, size, **reading), _form):
        held, deaths, characters = [], 0, 0
        for records in alike:
            held.append(records)
            deaths += len(records)
            characters += sum(map(len, records.narratives))
            if deaths >= size or characters >= CHUNK_CHARACTERS:
                yield Records.concat(held)
                held, deaths, characters = [], 0, 0
        if held:
            yield Records.concat(held)


def _form(records: Records) -> tuple[str, ...]:
    """Files of different forms stay apart, so that the model checks each form's columns."""
    return records.layout, *records.answers, *records.quantities, *records.choices


def _resuming(
    score: Scorer, chunks: Iterable[Records], compute: Compute, work: Path
) -> Generator[pd.DataFrame, None, None]:
    """Each chunk's table, by way of a piece in `work`, whichever run scored it.

    A piece is named by a hash of its deaths, so an input that has changed cannot meet stale ones.
    """
    pieces: deque[Path] = deque()
    if any(work.glob("*.arrow")):
        log.info("Resuming: the deaths that an earlier run scored are not scored again.")

    def tasks() -> Iterator[Records | None]:
        for records in chunks:
            pieces.append(work / f"{records.digest()}.arrow")
            yield None if pieces[-1].exists() else records

    with closing(run_tasks(partial(_piece, score), tasks(), compute, "")) as results:
        for content in results:
            piece = pieces.popleft()
            if content is not None:
                with whole_file(piece) as draft:
                    draft.write_bytes(content)
            yield pd.read_feather(BytesIO(piece.read_bytes()), use_threads=False)


def _piece(score: Scorer, records: Records | None) -> bytes | None:
    if records is None:
        return None
    content = BytesIO()
    score(records).to_feather(content)
    return content.getvalue()


def _write(
    tables: Generator[pd.DataFrame, None, None], out: Path, total: int | None
) -> Counter[str]:
    statuses: Counter[str] = Counter()

    def counted() -> Iterator[pd.DataFrame]:
        for table in tables:
            statuses.update(table["status"].value_counts().to_dict())
            bar.update(len(table))
            yield table

    # Closing the tables stops their workers when writing fails.
    with closing(tables), progress(None, "Scoring", total) as bar:
        write_tables(counted(), out)
    return statuses


def summary(statuses: Counter[str]) -> str:
    """How many deaths there were, and how many stayed undetermined for each reason."""
    reasons = {status: count for status, count in statuses.most_common() if status != CODED}
    said = f"Scored {statuses.total():,} death{'s' * (statuses.total() != 1)}"
    if not reasons:
        return f"{said}."
    each = ", ".join(f"{count:,} {status}" for status, count in reasons.items())
    return f"{said}; {sum(reasons.values()):,} undetermined ({each})."
