"""One chunk of a population, scored and cut down to what cause fractions need."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pandas.util import hash_array

from narrative.fractions.evidence import Evidence
from narrative.fractions.published import PublishedPart
from narrative.learners.contracts import CODED, UNDETERMINED, Scores
from narrative.model.model import Model
from narrative.model.routing import Routed
from narrative.records.records import Records
from narrative.runtime.arrays import Ints, Strings, strings

# What is kept of each record. Its narrative and answers are not.
_KEPT = ("ids", "modules", "sites", "sexes", "ages", "infants", "band_starts", "extra")


@dataclass
class ScoredChunk:
    """The usable deaths of a chunk. Rows count from its first usable death."""

    left_out: Counter[str]  # the other deaths, by their status
    records: Records
    stories: Ints  # hashes of the narratives
    statuses: Strings
    first_causes: Strings
    # By module. An `Evidence` comes as its fields, without the sub-model that the caller has.
    evidence: dict[str, tuple[Ints, dict[str, Any]]] = field(default_factory=dict)
    published: dict[str, PublishedPart] = field(default_factory=dict)


def score_chunk(model: Model, chunk: Records) -> ScoredChunk:
    """The work of one task."""
    usable = chunk.statuses == ""
    deaths = chunk if usable.all() else chunk.take(usable)
    scored = ScoredChunk(
        left_out=Counter(chunk.statuses[~usable]),
        records=Records.of(len(deaths), **{name: getattr(deaths, name) for name in _KEPT}),
        stories=hash_array(deaths.narratives),
        statuses=strings(len(deaths), CODED),
        first_causes=strings(len(deaths), UNDETERMINED),
    )
    probabilities = np.zeros((len(deaths), len(model.causes)))
    for routed in model.by_submodel(deaths):
        if (scores := _score_into(scored, routed)) is None:
            continue
        stated = routed.submodel.under("training", scores.probabilities)
        cells = np.ix_(routed.rows, model.columns_of(routed.submodel))
        probabilities[cells] += routed.shares[:, None] * stated
        chief = routed.shares >= 0.5
        scored.statuses[routed.rows[chief]] = scores.statuses[chief]
    coded = (scored.statuses == CODED) & probabilities.any(axis=1)
    causes = np.array(model.causes, dtype=object)
    scored.first_causes[coded] = causes[probabilities.argmax(axis=1)[coded]]
    return scored


def _score_into(scored: ScoredChunk, routed: Routed) -> Scores | None:
    submodel = routed.submodel
    inputs = submodel.encode(routed.records)
    if submodel.estimator:
        part = PublishedPart.of_chunk(routed.rows, routed.shares, submodel, inputs)
        scored.published[routed.module] = part
        return part.scores
    evidence, scores = Evidence.gather(submodel, inputs, routed.records.ids, routed.shares)
    scored.evidence[routed.module] = routed.rows, evidence.without_submodel()
    return scores
