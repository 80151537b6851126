"""What an adapted model takes over from the earlier one: its causes, its answers and its words."""

from dataclasses import replace

import numpy as np

from narrative.causes.cause import Cause
from narrative.causes.maps import counterparts
from narrative.features.answers import AnswerEncoder, form_of
from narrative.features.items import ItemRules
from narrative.model.submodel import SubModel
from narrative.records.records import Records
from narrative.runtime.arrays import Flags, Floats
from narrative.text.vocabulary import Vocabulary


def adapted_causes(
    earlier: tuple[Cause, ...], local: tuple[Cause, ...], module: str
) -> tuple[tuple[Cause, ...], Flags]:
    """The adapted model's causes, and each earlier cause's counterparts among them.

    An earlier cause stays unless a local one stands for it, by name, code or broad group.
    """
    by_name = {cause.name.casefold(): cause for cause in earlier}
    causes, stands_for = [], []
    for cause in local:
        if same := by_name.get(cause.name.casefold()):
            causes.append(replace(same, name=cause.name))
            stands_for.append([same])
        else:
            causes.append(cause)
            group = [known for known in earlier if known.group.casefold() == cause.name.casefold()]
            stands_for.append(group or counterparts(cause, local, earlier, module))
    for cause in earlier:
        if not any(cause in matches for matches in stands_for):
            causes.append(cause)
            stands_for.append([cause])
    table = np.array([[cause in matches for matches in stands_for] for cause in earlier])
    return tuple(causes), table


def adapted_answers(
    earlier: AnswerEncoder | None, local: AnswerEncoder, records: Records
) -> AnswerEncoder:
    """An encoder that gives every item that the earlier model reads, and the local ones it can."""
    if earlier is None:
        return local
    if not earlier.findings:
        return earlier
    findings = tuple(dict.fromkeys([*earlier.findings, *local.findings]))
    if earlier.rules.columns:
        return replace(earlier, findings=findings)
    rules: ItemRules = replace(local.rules, sexes=[], age_bands={})
    forms = tuple(sorted(set(map(form_of, records.known_layouts()))))
    return AnswerEncoder(rules, findings, forms)


def with_vocabulary(submodel: SubModel, vocabulary: Vocabulary | None) -> SubModel:
    """An earlier sub-model that is kept as it is, under the adapted model's larger vocabulary."""
    if submodel.encoder.vocabulary is None:
        return submodel
    return replace(submodel, encoder=replace(submodel.encoder, vocabulary=vocabulary))


def extend_vectors(vectors: Floats, size: int, seed: int) -> Floats:
    """Words that are new to the vocabulary start small and random."""
    new = np.random.default_rng(seed).normal(0, 0.5, (size - len(vectors), vectors.shape[1]))
    return np.vstack([vectors, new], dtype=np.float32)
