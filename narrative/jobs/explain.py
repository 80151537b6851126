"""Write a folder of explanation pages, resuming after an interruption."""

import logging
from collections.abc import Iterator
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from narrative.explain.explainer import CHUNK, explain_chunks
from narrative.explain.explanation import Explanation
from narrative.explain.verdicts import check_explainable
from narrative.model.model import Model
from narrative.records.records import Records
from narrative.reports.explanations import write_pages
from narrative.runtime.errors import InputError
from narrative.runtime.outputs import check_replaceable, resumable, whole_file, whole_folder
from narrative.runtime.parallel import SERIAL, Compute

log = logging.getLogger(__name__)

FEW_CHUNKS = 8  # up to here, workers take longer to start than they would save


def write_explanations(
    model: Model,
    records: Records,
    out: str | Path,
    limit: int | None = None,
    seed: int = 0,
    compute: Compute | None = None,
) -> Path:
    """Explain the first `limit` deaths, or all, in the folder `out`. Give its index page.

    After an interruption, the same call skips the deaths that were explained.
    """
    if limit is not None and limit < 1:
        raise InputError(f"The limit is {limit}. Give 1 or more, or none to explain every death.")
    out, records, compute = Path(out), records.take(slice(limit)), compute or Compute()
    check_explainable(model)
    check_replaceable(out)
    wording = sorted(records.questions.items())
    decisive = version("narrative-va"), model.fingerprint, records.digest(), wording, seed, CHUNK
    with resumable(out, sha256(repr(decisive).encode()).hexdigest()) as work:
        pieces = {work / f"{start}.jsonl": start for start in range(0, len(records), CHUNK)}
        left = {piece: start for piece, start in pieces.items() if not piece.exists()}
        if len(left) < len(pieces):
            done = min(CHUNK * (len(pieces) - len(left)), len(records))
            log.info("Resuming: %s deaths are already explained.", f"{done:,}")
        if len(left) <= FEW_CHUNKS and compute == Compute():
            compute = SERIAL
        tasks = (records.take(slice(start, start + CHUNK)) for start in left.values())
        results = explain_chunks(model, tasks, len(left), seed, compute)
        for piece, explanations in zip(left, results, strict=True):
            with whole_file(piece) as draft:
                draft.write_text("\n".join(each.to_json() for each in explanations), "utf-8")
        with whole_folder(out) as draft:
            write_pages((each for piece in pieces for each in _read(piece)), draft)
    log.info("Deaths explained: %s.", f"{len(records):,}")
    return out / "index.html"


def _read(piece: Path) -> Iterator[Explanation]:
    return map(Explanation.from_json, piece.read_bytes().splitlines())
