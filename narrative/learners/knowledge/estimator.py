"""From a trained model's probabilities p, on its own list, to probabilities on WHO's list.

For each WHO cause c, the knowledge gives three sums of points: its signs s, which include what the
narrative says, its untaught evidence u, and the findings that it cannot explain x. Then:

1. Split each trained cause k among the WHO causes in its pool, by Bayes' rule:
       a[c] = sum over k of  p[k] share[c] exp(T s[c]) / sum over d in k of share[d] exp(T s[d])
2. Let evidence that training could not teach move probability across pools. The floor F lets it
   reach a cause that the trained model all but ruled out:
       b[c] ~ a[c] exp(u[c]) + F max(exp(u[c]) - 1, 0)
3. Give the knowledge a vote of its own, which grows as the death nears a textbook case:
       q[c] ~ (b[c] + F) exp(K (s[c] - x[c]))
       w = W sigmoid((max over c of (s[c] - x[c]) - textbook) / softness)
       result = (1 - w) b + w q

Step 3 is a gated mixture of two experts, with a gate that is written and not learnt. Real
interviews report many findings that no one cause explains, so they seldom open it far.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from narrative.features.inputs import Inputs
from narrative.learners.knowledge.conditions import Conditions, parse
from narrative.learners.knowledge.profiles import Profile
from narrative.learners.knowledge.reader import log_odds_gain
from narrative.runtime.arrays import Arrays, Flags, Floats, normalise

_TRACE = 1e-30  # keeps a death rankable when all of its trained probability is ruled out


@dataclass(frozen=True)
class Weights:
    """The constants of the equations.

    They were chosen on out-of-fold predictions of real deaths, and on model-written cases.
    """

    split: float = 0.7  # T
    floor: float = 0.005  # F
    most: float = 0.78  # W
    textbook: float = 9.5
    softness: float = 1.5
    sharpness: float = 0.6  # K
    two_sources: float = 7.0  # added to x where answers and a narrative both give points
    narrative: float = 2.25  # points for each unit of the narrative's log odds


class KnowledgeRule(NamedTuple):
    kind: str  # "sign", "untaught" or "unexplained"
    column: int  # of the cause
    condition: str
    points: float


class Steps(NamedTuple):
    """The terms of the equations, as deaths by WHO causes."""

    split: Floats  # a
    moved: Floats  # b
    opinion: Floats  # q
    vote: Floats  # w, in one column
    probabilities: Floats


@dataclass(eq=False)
class Knowledge:
    """The knowledge of one module's WHO causes."""

    profiles: Sequence[Profile]
    pools: Sequence[Sequence[int]]  # for each trained cause, the columns of its WHO causes
    symptoms: dict[str, float]  # see `read_symptoms`
    reader: Arrays  # see reader.py
    findings: Sequence[str]  # the names of the inputs' findings
    words: Sequence[str]  # and those of their tokens
    weights: Weights = field(default_factory=Weights)

    @cached_property
    def rules(self) -> list[KnowledgeRule]:
        rules = []
        for column, profile in enumerate(self.profiles):
            rules += [KnowledgeRule("sign", column, *sign) for sign in profile.signs.items()]
            rules += [KnowledgeRule("untaught", column, *sign) for sign in profile.untaught.items()]
            explained = _explained_by(profile)
            rules += [
                KnowledgeRule("unexplained", column, finding, points)
                for finding, points in self.symptoms.items()
                if finding not in explained
            ]
        return rules

    @cached_property
    def signs_by_cause(self) -> list[list[KnowledgeRule]]:
        """Each cause's rules, without those for the findings that it cannot explain."""
        signs: list[list[KnowledgeRule]] = [[] for _ in self.profiles]
        for rule in self.rules:
            if rule.kind != "unexplained":
                signs[rule.column].append(rule)
        return signs

    @cached_property
    def condition_rows(self) -> dict[str, int]:
        """Many rules share a condition, which is tested once."""
        distinct = dict.fromkeys(rule.condition for rule in self.rules)
        return {condition: row for row, condition in enumerate(distinct)}

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions(list(self.condition_rows), self.findings, self.words)

    @cached_property
    def _points(self) -> Floats:
        """Conditions by causes: for s, then u, then x."""
        table = np.zeros((3, len(self.condition_rows), len(self.profiles)), dtype=np.float32)
        layers = {"sign": 0, "untaught": 1, "unexplained": 2}
        for kind, column, condition, points in self.rules:
            table[layers[kind], self.condition_rows[condition], column] = points
        return np.hstack(list(table))

    @cached_property
    def _members(self) -> Floats:
        """Trained causes by WHO causes: each cause's share, where it is in the pool."""
        members = np.zeros((len(self.pools), len(self.profiles)))
        for row, columns in enumerate(self.pools):
            members[row, columns] = [self.profiles[column].share for column in columns]
        return members

    def split_by_shares(self, trained: Floats) -> Floats:
        """Step 1 with no evidence."""
        return trained @ normalise(self._members)

    def narrative_points(self, inputs: Inputs, possible: Flags) -> Floats:
        """Deaths by WHO causes: the reader's part of s."""
        return self.weights.narrative * log_odds_gain(self.reader, inputs.tokens, possible)

    def evidence(self, inputs: Inputs, possible: Flags) -> Floats:
        """Deaths by (s, u, x) by WHO causes. An impossible cause's s is minus infinity."""
        met = self.conditions.met(inputs)
        in_play = np.flatnonzero(met.any(axis=0))  # without answers, few are
        points = met[:, in_play].astype(np.float32) @ self._points[in_play]
        evidence = points.reshape(len(inputs), 3, len(self.profiles))
        by_narrative = self.narrative_points(inputs, possible)
        evidence[:, 0] = np.where(possible, evidence[:, 0] + by_narrative, -np.inf)
        both = by_narrative.any(axis=1) & (inputs.findings == 1).any(axis=1)
        evidence[both, 2] += self.weights.two_sources
        return evidence

    def split(self, trained: Floats, evidence: Floats) -> Floats:
        """Step 1. `trained` is deaths by trained causes, and `evidence` is from that method."""
        signs = evidence[:, 0]
        likelihood = np.exp(self.weights.split * signs).astype(float)
        pool_totals = likelihood @ self._members.T
        per_unit = np.divide(
            trained, pool_totals, out=np.zeros_like(pool_totals), where=pool_totals > 0
        )
        return normalise((per_unit @ self._members) * likelihood + _TRACE * np.isfinite(signs))

    def steps(self, trained: Floats, evidence: Floats) -> Steps:
        """All three steps, from the same arguments."""
        weights, split = self.weights, self.split(trained, evidence)
        signs, untaught, unexplained = np.ascontiguousarray(evidence.transpose(1, 0, 2))
        possible = np.isfinite(signs)

        odds = np.exp(untaught)
        moved = normalise((split * odds + weights.floor * np.maximum(odds - 1, 0)) * possible)

        match = signs - unexplained
        best = match.max(axis=1, keepdims=True)
        opinion = normalise((moved + weights.floor) * np.exp(weights.sharpness * (match - best)))
        excess = (best.astype(float) - weights.textbook) / weights.softness
        vote = weights.most / (1 + np.exp(-excess))
        return Steps(split, moved, opinion, vote, (1 - vote) * moved + vote * opinion)

    def to_json(self) -> dict[str, Any]:
        """All but the reader's arrays, and the names that the encoder holds."""
        return {
            "profiles": [asdict(profile) for profile in self.profiles],
            "pools": self.pools,
            "symptoms": self.symptoms,
            "weights": asdict(self.weights),
        }

    @classmethod
    def from_json(
        cls, stored: dict[str, Any], reader: Arrays, findings: Sequence[str], words: Sequence[str]
    ) -> "Knowledge":
        profiles = [Profile(**profile) for profile in stored["profiles"]]
        weights = Weights(**stored["weights"])
        return cls(profiles, stored["pools"], stored["symptoms"], reader, findings, words, weights)


def _explained_by(profile: Profile) -> set[str]:
    in_favour = [parse(condition) for condition, points in profile.signs.items() if points > 0]
    terms = [term for condition in in_favour for clause in condition for term in clause]
    reported = {term.subject for term in terms if term.kind == "finding" and not term.qualifier}
    return reported.union(profile.explains.split())
