"""Write a folder of explanation pages, resuming after an interruption."""

import logging
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from narrative.explain.explainer import CHUNK, explain_chunk
from narrative.explain.explanation import Explanation
from narrative.explain.verdicts import check_explainable, chunks
from narrative.learners.placement import place_of_scoring
from narrative.model.model import Model
from narrative.records.records import Records
from narrative.reports.explanations import write_pages
from narrative.runtime.destinations import OutputFolder
from narrative.runtime.errors import InputError
from narrative.runtime.outputs import resumable
from narrative.runtime.parallel import Compute, resume_tasks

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
    """Write a page of evidence for each death, and return the path of their index.

    After an interruption, the same call skips the deaths that were explained.

    Args:
        model: From `narrative.load` or `narrative.train`. It must score deaths one by one.
        records: From `narrative.read`.
        out: A folder for the pages and explanations.jsonl. They hold the narratives.
        limit: Explain only so many deaths, from the first.
        seed: Decides which variants of a death are scored.
        compute: Where the work runs. The results do not depend on it.

    Example:
        >>> narrative.write_explanations(narrative.load(), narrative.read("deaths.csv"), "pages")
    """
    if limit is not None and limit < 1:
        raise InputError(f"The limit is {limit}. Give 1 or more, or none to explain every death.")
    out, chosen, compute = Path(out), records.take(slice(limit)), compute or Compute()
    check_explainable(model)
    output = OutputFolder(out, "explanations", private=True)
    with explaining(model, chosen, out, seed, compute) as explanations, output.draft() as draft:
        write_pages(explanations, draft, model.name or model.method, len(records) - len(chosen))
    log.info("Deaths explained: %s of %s.", f"{len(chosen):,}", f"{len(records):,}")
    return out / "index.html"


@contextmanager
def explaining(
    model: Model, records: Records, out: Path, seed: int, compute: Compute
) -> Iterator[Iterator[Explanation]]:
    """The explanations in order. They are kept beside `out` until the block has succeeded."""
    wording = sorted(records.questions.items())
    decisive = version("narrative-va"), model.fingerprint, records.digest(), wording, seed, CHUNK
    with resumable(out, sha256(repr(decisive).encode()).hexdigest()) as work:
        tasks = ((f"{number}.jsonl", chunk) for number, chunk in enumerate(chunks(records, CHUNK)))
        total = math.ceil(len(records) / CHUNK)
        explain = partial(_json_lines, model, seed)
        place = place_of_scoring(model.learners)
        pieces = resume_tasks(
            explain, tasks, compute, work, "Explaining", total, few=FEW_CHUNKS, place=place
        )
        with closing(pieces):
            yield (Explanation.from_json(line) for piece in pieces for line in piece.splitlines())


def _json_lines(model: Model, seed: int, records: Records) -> bytes:
    return "\n".join(death.to_json() for death in explain_chunk(model, records, seed)).encode()
