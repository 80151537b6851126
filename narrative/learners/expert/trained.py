"""InterVA and InSilicoVA with a probbase learned from labelled deaths."""

import numpy as np

from narrative.features.inputs import Inputs
from narrative.learners.expert.checks import as_codes, first_reason
from narrative.learners.expert.grades import VALUES, nearest_steps
from narrative.learners.expert.insilicova import CheckedDeaths, InSilicoVA
from narrative.learners.expert.interva import InterVA
from narrative.learners.expert.settings import Conversion
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints, Strings, normalise
from narrative.runtime.errors import InputError, option

LEAST_OBSERVED = 0.05
# The relative sizes of the quantile bands, from N to I, as the reference program applies them.
_BANDS = np.array([92, 197, 521, 287, 225, 1472, 199, 257, 2882, 449, 42, 4214, 101, 1262, 2500])


def learn_probbase(
    items: Floats, labels: Ints, causes: int, conversion: Conversion, seed: int
) -> Arrays:
    """The state of a trained learner, as in the openVA package (Li and others, 2023).

    P(item | cause) is the cause's yeses over its answers to the item, moved off 0 and 1, and then
    converted to grades or not. The table's prior is uniform over the causes that occur.
    """
    members = np.eye(causes)[labels]
    sizes = members.sum(axis=0)
    yes, observed = (items == 1).T @ members, ~np.isnan(items).T @ members
    used = observed.sum(axis=1) >= LEAST_OBSERVED * len(items)
    if not used.any():
        raise InputError(
            "InterVA and InSilicoVA learn from answers, and no question is answered for as many "
            f"as 5% of these deaths. Add answers with {option('join')} or {option('symptoms')}."
        )
    overall = yes.sum(axis=1, keepdims=True) / len(items)
    rates = np.where(observed < LEAST_OBSERVED * sizes, overall, yes / observed.clip(1))
    inward = np.random.default_rng(seed).uniform(1e-6, 2e-6, rates.shape)
    rates = np.select([rates == 0, rates == 1], [inward, 1 - inward], rates)

    table = np.vstack([normalise((sizes > 0).astype(float)), rates])
    steps = nearest_steps(table)
    if conversion == "fixed":
        table[1:] = VALUES[steps[1:]]
    if conversion == "quantile":
        cells = np.ix_(np.flatnonzero(used) + 1, sizes > 0)
        steps[cells], table[cells] = _quantile_bands(table[cells])
    if conversion == "empirical":
        return {"table": table, "used": used}
    return {"table": table, "used": used, "steps": steps}


def _quantile_bands(rates: Floats) -> tuple[Ints, Floats]:
    """Each rate's band, and the rate at the middle of that band."""
    ends = np.cumsum(_BANDS) / _BANDS.sum()
    ranks = rates.argsort(axis=None, kind="stable").argsort().reshape(rates.shape)
    bands = np.searchsorted(ends, (ranks + 0.5) / rates.size)
    return bands, np.quantile(rates, ends - _BANDS / _BANDS.sum() / 2)[bands]


def _statuses(items: Floats) -> Strings:
    return first_reason(no_answers=np.count_nonzero(~np.isnan(items), axis=1) == 0)


class TrainedInterVA(InterVA):
    title = "InterVA, with a learned probbase"
    runner_up_share = 0.0

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        settings, causes = self.task.settings.expert.interva, len(self.task.causes)
        self.state = learn_probbase(inputs.items, labels, causes, settings.conversion, seed)
        self.state.pop("steps", None)
        if settings.prior == "training":
            self.state["table"][0] = np.bincount(labels, minlength=causes) / len(labels)

    def read(self, inputs: Inputs) -> tuple[Flags, Strings, Arrays]:
        used = self.state["used"]
        return (inputs.items == 1) & used, _statuses(inputs.items[:, used]), {}


class TrainedInSilicoVA(InSilicoVA):
    title = "InSilicoVA, with a learned probbase"

    @property
    def strength(self) -> float:
        return 0.01 if self.task.settings.expert.insilicova.conversion == "quantile" else 1.0

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        conversion = self.task.settings.expert.insilicova.conversion
        self.state = learn_probbase(inputs.items, labels, len(self.task.causes), conversion, seed)

    def read(self, inputs: Inputs) -> CheckedDeaths:
        used, seen = self.state["used"], self.state["table"][0] > 0
        items = inputs.items[:, used]
        allowed = np.tile(seen, (len(items), 1))
        return CheckedDeaths(
            _statuses(items), as_codes(items), used, seen, allowed, np.zeros(allowed.shape)
        )
