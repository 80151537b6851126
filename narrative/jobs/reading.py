"""Reading deaths for a model that will score them."""

import logging
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from narrative.records.reader import read, read_chunks
from narrative.records.records import Records

if TYPE_CHECKING:
    from narrative.model.model import Model

log = logging.getLogger(__name__)

# Chunks never depend on the number of workers, which must not change a result.
CHUNK = 10_000  # deaths
SLOW_CHUNK = 200  # for a model that holds a transformer
CHUNK_CHARACTERS = 8_000_000


def options_for(model: "Model", reading: Mapping[str, Any]) -> dict[str, Any]:
    """The options of `read`, with the columns that the model knows as numbers or categories."""
    rules = [
        submodel.encoder.rules for submodel in model.submodels.values() if submodel.encoder.rules
    ]
    return {
        "numbers": [name for fitted in rules for name in fitted.scales],
        "categories": [name for fitted in rules for name in fitted.levels],
        **reading,
    }


def mention_unused_answers(model: "Model", records: Records) -> None:
    reads_answers = any(submodel.encoder.answers for submodel in model.submodels.values())
    if not reads_answers and records.answered().any():
        log.info("This model reads the narrative, age and sex, and not the answers.")


def chunks_for(
    model: "Model", data: Records | str | Path, reading: Mapping[str, Any], most: int | None = None
) -> Iterator[Records]:
    """The deaths in pieces worth sending to a worker, however small a folder's files are.

    `most` asks for smaller pieces, of about so many deaths.
    """
    size = min(SLOW_CHUNK if model.slow_per_death else CHUNK, most or CHUNK)
    if model.on_population:
        yield data if isinstance(data, Records) else read(data, **reading)
        return
    if isinstance(data, Records):
        yield from (data.take(slice(start, start + size)) for start in range(0, len(data), size))
        return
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
