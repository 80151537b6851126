"""What an adapted model takes over from the earlier one: its causes, its answers and its words."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from narrative.causes.cause import Cause
from narrative.causes.lists import cause_list
from narrative.causes.maps import counterparts, is_same, who_codes_held
from narrative.causes.matching import is_detail
from narrative.features.answers import AnswerEncoder, form_of
from narrative.features.items import ItemRules
from narrative.model.submodel import SubModel
from narrative.records.records import Records
from narrative.runtime.arrays import Floats
from narrative.text.vocabulary import Vocabulary

# Before any local death is seen, an earlier cause is believed to fall as if so many deaths had:
REPLACED_DEATHS = 20  # among the local causes that replace it, together;
KEPT_DEATHS = 2  # to itself, if it stays;
REST_DEATHS = 3  # or to itself, for each of its WHO causes that no local cause covers,
PART_DEATHS = 1  # and to each local cause that is only a part of it.


def adapted_causes(
    earlier: tuple[Cause, ...], local: tuple[Cause, ...], module: str
) -> tuple[tuple[Cause, ...], Floats]:
    """The adapted model's causes, and the earlier causes by these, as deaths believed in advance.

    An earlier cause stays unless local ones stand for it, by name, code or broad group. One that
    they cover only in part, as a haemorrhage covers "Maternal", stays for the rest of its deaths.
    """
    by_name = {cause.name.casefold(): cause for cause in earlier}
    causes = [replace(by_name.get(c.name.casefold(), c), name=c.name) for c in local]
    stands_for = [_stands_for(cause, local, earlier, module) for cause in local]
    table = np.zeros((len(earlier), len(local) + len(earlier)))
    for row, cause in enumerate(earlier):
        columns = [column for column, matches in enumerate(stands_for) if cause in matches]
        rest = _uncovered(cause, [local[column] for column in columns], earlier, module)
        table[row, columns] = PART_DEATHS
        if columns and not rest:
            chief = [column for column in columns if _holds_main(local[column], cause)] or columns
            table[row, chief] = REPLACED_DEATHS / len(chief)
        else:
            table[row, len(causes)] = REST_DEATHS * len(rest) if columns else KEPT_DEATHS
            causes.append(cause)
    return tuple(causes), table[:, : len(causes)]


def _stands_for(
    cause: Cause, local: tuple[Cause, ...], earlier: tuple[Cause, ...], module: str
) -> list[Cause]:
    """The earlier causes that a local one overlaps."""
    name = cause.name.casefold()
    named = [known for known in earlier if known.name.casefold() == name]
    grouped = [known for known in earlier if known.group.casefold() == name]
    # PHMRC's "Other Infectious Diseases" holds no adult's TB, even in a sample that has none.
    phmrc = cause_list("phmrc").of_module(module).causes
    neighbours = (*local, *phmrc) if any(is_same(cause, listed) for listed in phmrc) else local
    return named or grouped or counterparts(cause, neighbours, earlier, module)


def _holds_main(local: Cause, cause: Cause) -> bool:
    """Whether a local cause is an earlier one, or holds all of the WHO cause that it mainly is."""
    return is_same(local, cause) or (cause.who_code in local.who_codes and not is_detail(local))


def _uncovered(
    cause: Cause, standing: list[Cause], earlier: tuple[Cause, ...], module: str
) -> list[str]:
    """The WHO causes of an earlier cause that these local ones leave. None if its main one goes."""
    group = cause.group.casefold()
    if any(_holds_main(local, cause) or local.name.casefold() == group for local in standing):
        return []
    covered = {code for local in standing if not is_detail(local) for code in local.who_codes}
    return [code for code in who_codes_held(cause, earlier, module) if code not in covered]


def local_names(
    earlier: tuple[Cause, ...], local: tuple[Cause, ...], module: str
) -> dict[str, str]:
    """The local name of each earlier cause that one local cause replaces, and it alone."""
    causes, table = adapted_causes(earlier, local, module)
    links = table > 0
    alone = links & (links.sum(axis=0) == 1) & (links.sum(axis=1, keepdims=True) == 1)
    pairs = ((earlier[row].name, causes[column].name) for row, column in np.argwhere(alone))
    return {old: new for old, new in pairs if old != new}


def with_names(submodel: SubModel, names: Mapping[str, str], local: set[str]) -> SubModel:
    """The sub-model with the local names for its earlier causes, so that no cause has two.

    A name that is itself `local`, or whose new name the sub-model has already, stays.
    """
    causes: list[Cause] = []
    for cause in submodel.cause_facts:
        name = names.get(cause.name, cause.name)
        taken = {*submodel.causes, *(renamed.name for renamed in causes)}
        causes.append(cause if cause.name in local or name in taken else replace(cause, name=name))
    return replace(submodel, cause_facts=tuple(causes))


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
