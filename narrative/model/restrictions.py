"""The causes that a death cannot have had, whatever the learners say."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from narrative.causes.cause import Cause
from narrative.features.encoder import Encoder
from narrative.features.inputs import Inputs
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints

_PREGNANCY = ("pregnant_or_recently", "pregnancy_ended_6_weeks_to_1_year_before")
_SIGNS = {
    "VAs-12.08": ("self_inflicted", "mentioned_suicide", "violence"),
    "VAs-12.09": ("inflicted_by_other", "violence"),
}
# An encoder gives these to the rules.
DECIDING_FINDINGS = ("born_dead", *_PREGNANCY, *dict.fromkeys(sum(_SIGNS.values(), ())))

# A word or answer is evidence of a cause if this many of the training deaths that have it died of
LEAST_DEATHS = 3
LEAST_SHARE = 0.3  # that cause, and they are this share of them,
LEAST_LIFT = 2  # and this many times the cause's usual share.


class Restriction(NamedTuple):
    deaths: Flags
    causes: Flags  # barred for those deaths
    reason: str
    by_answer: bool = False  # a narrative could contradict it


class _Guarded(NamedTuple):
    """Some causes that need evidence, and what counts as such."""

    causes: Flags
    words: Flags  # by token ID
    items: Ints
    findings: Ints


@dataclass(frozen=True)
class Restrictions:
    """`evidence` has the "words" and the "items" that count as evidence of each cause.

    Only a cause that sets off an inquiry has any, and it is barred for a death without one.
    """

    causes: tuple[Cause, ...]
    encoder: Encoder
    evidence: Arrays = field(default_factory=dict)

    def possible(self, inputs: Inputs, trust_answers: bool = True) -> Flags:
        """Deaths by causes. A rule that would leave a death no cause is passed over."""
        possible = np.ones((len(inputs), len(self.causes)), dtype=bool)
        for rule in self.rules(inputs):
            if trust_answers or not rule.by_answer:
                rows = np.flatnonzero(rule.deaths)
                left = possible[rows] & ~rule.causes
                some_left = left.any(axis=1)
                possible[rows[some_left]] = left[some_left]
        return possible

    def rules(self, inputs: Inputs) -> Iterator[Restriction]:
        """Those that bar some cause for some of these deaths, the surest first."""
        every = (*self._by_sex_and_age(inputs), *self._by_answers(inputs), *self._inquiries(inputs))
        return filter(_bars_some, every)

    def answer_rules(self, inputs: Inputs) -> Iterator[Restriction]:
        """The same, of those that rest on an answer."""
        return filter(_bars_some, self._by_answers(inputs))

    def _finding(self, inputs: Inputs, name: str) -> Floats:
        if name not in self.encoder.findings:
            return np.full(len(inputs), np.nan)
        return inputs.findings[:, self.encoder.findings.index(name)]

    @cached_property
    def _limits(self) -> dict[str, np.ndarray]:
        """Some facts of the causes, each as an array."""
        names = ("sex", "youngest", "oldest", "born", "maternal")
        return {name: np.array([getattr(cause, name) for cause in self.causes]) for name in names}

    @cached_property
    def _by_age(self) -> dict[str, list[tuple[float, Flags]]]:
        """Each youngest and each oldest age, with the causes that have it."""
        limits = {name: self._limits[name].astype(float) for name in ("youngest", "oldest")}
        return {
            name: [(age, ages == age) for age in np.unique(ages[~np.isnan(ages)]).tolist()]
            for name, ages in limits.items()
        }

    def _by_sex_and_age(self, inputs: Inputs) -> Iterator[Restriction]:
        sexes = self._limits["sex"]
        yield Restriction(inputs.female, sexes == "male", "the deceased was female")
        yield Restriction(inputs.male, sexes == "female", "the deceased was male")
        for age, causes in self._by_age["youngest"]:
            too_young = (inputs.ages < age) | (inputs.infants & (age >= 1))
            yield Restriction(too_young, causes, "the deceased was too young")
        for age, causes in self._by_age["oldest"]:
            yield Restriction(inputs.ages > age, causes, "the deceased was too old")

    def _by_answers(self, inputs: Inputs) -> Iterator[Restriction]:
        born, maternal = self._limits["born"], self._limits["maternal"]
        born_dead = self._finding(inputs, "born_dead")
        if (born == "dead").any():
            yield Restriction(born_dead == 1, born != "dead", "the answers say born dead", True)
            yield Restriction(born_dead == 0, born == "dead", "the answers say born alive", True)
        recently, earlier = (self._finding(inputs, name) for name in _PREGNANCY)
        not_pregnant = (recently == 0) & (earlier != 1) & ~inputs.male
        yield Restriction(not_pregnant, maternal, "the answers say that she was not pregnant", True)

    @cached_property
    def _guarded(self) -> list[_Guarded]:
        if not self.evidence:
            return []
        words, items = self.evidence["words"], self.evidence["items"]
        alike: dict[tuple[object, ...], _Guarded] = {}  # the maternal causes share their evidence
        for column in np.flatnonzero(words.any(axis=0) | items.any(axis=0)).tolist():
            signs = _signs_of(self.causes[column])
            guarded = _Guarded(
                causes=np.zeros(len(self.causes), dtype=bool),
                words=words[:, column].copy(),
                items=np.flatnonzero(items[:, column]),
                findings=np.flatnonzero([name in signs for name in self.encoder.findings]),
            )
            evidence = guarded.words.tobytes(), guarded.items.tobytes(), *signs
            alike.setdefault(evidence, guarded).causes[column] = True
        return list(alike.values())

    def _inquiries(self, inputs: Inputs) -> Iterator[Restriction]:
        # A learner may read words that the vocabulary lacks.
        unread = inputs.unread & ~inputs.answered & bool(self.encoder.vocabulary)
        for guarded in self._guarded:
            shown = unread | (inputs.items[:, guarded.items] == 1).any(axis=1)
            shown |= (inputs.findings[:, guarded.findings] == 1).any(axis=1)
            shown[inputs.tokens.owners[guarded.words.take(inputs.tokens.ids)]] = True
            yield Restriction(~shown, guarded.causes, "nothing in the record is evidence of it")


def _bars_some(rule: Restriction) -> bool:
    return bool(rule.deaths.any() and rule.causes.any())


def _signs_of(cause: Cause) -> list[str]:
    if cause.maternal:
        return list(_PREGNANCY)
    return [finding for code in cause.who_codes for finding in _SIGNS.get(code, ())]


def known_evidence(causes: tuple[Cause, ...], encoder: Encoder) -> Arrays:
    """The evidence that needs no training: each cause's cue words and its deciding findings."""
    words = np.zeros((len(encoder.words), len(causes)), dtype=bool)
    items = np.zeros((len(encoder.items), len(causes)), dtype=bool)
    for column, cause in enumerate(causes):
        if cause.needs_evidence:
            cues, signs = {*cause.strong_cues, *cause.weak_cues}, _signs_of(cause)
            words[:, column] = [word in cues for word in encoder.words]
            items[:, column] = [item in signs for item in encoder.items]
    return {"words": words, "items": items}


def fit_evidence(
    causes: tuple[Cause, ...], encoder: Encoder, inputs: Inputs, labels: Ints
) -> Arrays:
    """The known evidence, and the words and answers that go with each cause in these deaths."""
    members = np.eye(len(causes), dtype=np.float32)[labels]
    guarded = np.array([cause.needs_evidence for cause in causes])
    least_shares = np.maximum(LEAST_SHARE, LEAST_LIFT * members.mean(axis=0))
    holders = {"words": inputs.tokens.counts(len(encoder.words)) > 0, "items": inputs.items == 1}
    evidence = known_evidence(causes, encoder)
    for kind, held in holders.items():
        deaths = held.T @ members
        shares = deaths / deaths.sum(axis=1, keepdims=True).clip(1)
        evidence[kind] |= guarded & (deaths >= LEAST_DEATHS) & (shares >= least_shares)
    return evidence
