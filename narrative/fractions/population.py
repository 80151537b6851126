"""Cause fractions of a file's deaths, in groups, for any model."""

from dataclasses import dataclass, field

import numpy as np

from narrative.fractions.groups import Grouped, stacked_groups
from narrative.fractions.intervals import DRAWS
from narrative.learners.contracts import UNDETERMINED
from narrative.model.model import Model
from narrative.model.routing import Routes
from narrative.records.records import Records
from narrative.runtime.arrays import Floats, Ints, Strings, strings


@dataclass
class Population:
    """Expected deaths of each cause. The last cause is Undetermined."""

    causes: list[str]
    deaths: Floats  # groups by causes
    draws: Floats  # groups by draws by causes
    statuses: Strings  # of each death
    modules: dict[str, Grouped] = field(default_factory=dict)


def _whole(model: Model, records: Records) -> Routes:
    """Each infant of unknown age goes whole to the likelier sub-model."""
    routes = model.route(records)
    return routes._replace(newborn_chances=np.where(routes.newborn_chances >= 0.5, 1.0, 0.0))


def count_deaths(
    model: Model, records: Records, groups: Ints, strata: Ints, sample: Records | None, seed: int
) -> Population:
    """Groups are numbered from 0. Each lies within one stratum, whose mix is estimated apart.

    `sample` is a labelled random sample of the same population, with causes spelt as the model's.
    """
    local = [] if sample is None else sorted(set(sample.causes).difference(model.causes))
    causes, size = [*model.causes, *local, UNDETERMINED], groups.max() + 1
    draws = np.zeros((size, DRAWS, len(causes)), dtype=np.float32)
    result = Population(causes, np.zeros((size, len(causes))), draws, strings(len(records)))
    random = np.random.default_rng(seed)
    modules = {id(part): module for module, part in model.submodels.items()}
    samples = (
        {id(part): own for _, part, _, own, _ in model.by_submodel(sample, _whole(model, sample))}
        if sample
        else {}
    )
    for _, part, rows, own, _ in model.by_submodel(records, _whole(model, records)):
        present, numbers = np.unique(groups[rows], return_inverse=True)
        if part.estimator is None:
            found = stacked_groups(part, own, numbers, strata[rows], samples.get(id(part)), random)
        else:
            by_group = part.estimator.fractions_by(part.encode(own), numbers, part, random)
            found = Grouped(
                list(part.causes),
                by_group.statuses,
                by_group.estimates,
                diagnostics=by_group.diagnostics,
            )
        columns = [causes.index(cause) for cause in (*found.causes, UNDETERMINED)]
        for group, size, estimate in zip(
            present, np.bincount(numbers), found.estimates, strict=True
        ):
            assert estimate.draws is not None
            deaths = size - estimate.left_out
            shares = estimate.draws[np.resize(random.permutation(len(estimate.draws)), DRAWS)]
            rest = (1 - shares.sum(axis=1)).clip(0) * (estimate.undetermined > 0)
            result.deaths[group, columns] += deaths * np.append(
                estimate.fractions, estimate.undetermined
            )
            result.draws[group][:, columns] += deaths * np.column_stack([shares, rest])
        result.statuses[rows], result.modules[modules[id(part)]] = found.statuses, found
    return result
