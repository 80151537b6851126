"""LIME's linear surrogate, from as few calls of the model as settle its leading weights.

LIME (Ribeiro, Singh and Guestrin, 2016) explains a probability f by the weights w that minimise

    sum over variants z of  k(z) (f(z) - b - w·z)² + 0.01 |w|²

where z flags the words that a variant keeps, and the kernel k favours variants that keep most.

The `lime` package does one step: `LimeBase` fits that regression for the first cause (`lime_fit`).
The rest is ours, and `LimeTextExplainer` is never called:

- The variants. That explainer keeps a uniform share of the words, and its kernel then all but
  ignores the variants that kept few. `_draw` samples in proportion to the same kernel, so that
  every variant counts in full, and `_every` lists them all when they are few.
- A control variate, `_StandIn`, which takes noise out of the sample, and the rule for stopping.
- The choice and refit of the leading words, the contrasts, the standard errors and R².

The aim is the weights that `LimeTextExplainer` would reach with unlimited samples.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from narrative.explain.lime_fit import RIDGE, lime_line
from narrative.runtime.arrays import Flags, Floats, normalise, softmax

LEADING = 5  # the weights that must settle
FIRST_SAMPLE = 128  # variants, and a little over one more for each word or answer
ROUNDS = 3  # each doubles the sample
EXACT_UP_TO = 8  # words or answers; scoring every variant then costs no more than sampling
BATCH = 512  # variants in one call of the model, which bounds the memory

_KERNEL_WIDTH = 25  # as in LimeTextExplainer, whose distance is 100 times the cosine distance
_SHARES = (np.arange(512) + 0.5) / 512
_CLOSENESS = normalise(np.exp(-((100 * (1 - np.sqrt(_SHARES)) / _KERNEL_WIDTH) ** 2) / 2))
_IMAGINED = 2048  # variants that only the stand-in scores
_RIVALS = 6  # causes that the stand-in tells apart; the others are pooled


class Features(Protocol):
    most: int | None  # how many the surrogate keeps; None for all
    settled: float  # sampling stops when this share of the LEADING weights is expected to be right

    def __len__(self) -> int: ...

    def defined(self, variants: Flags) -> Flags:
        """Where a feature still means what it does in the whole death."""


@dataclass(frozen=True)
class Surrogate:
    weights: Floats  # for the first cause
    contrasts: Floats  # for its lead over the second
    errors: Floats  # the standard error of each weight
    baseline: float
    intercept: float
    estimate: float
    r2: float
    samples: int
    exact: bool
    stability: float


class _CachedScorer:
    """Scores each distinct variant once, in bounded batches."""

    def __init__(self, score: Callable[[Flags], Floats]) -> None:
        self.score = score
        self.known: dict[bytes, Floats] = {}

    def __call__(self, variants: Flags) -> Floats:
        keys = [row.tobytes() for row in variants]
        new = list({key: row for row, key in enumerate(keys) if key not in self.known}.values())
        for start in range(0, len(new), BATCH):
            rows = new[start : start + BATCH]
            self.known.update(zip((keys[r] for r in rows), self.score(variants[rows]), strict=True))
        return np.array([self.known[key] for key in keys])


def _draw(count: int, size: int, random: np.random.Generator) -> Flags:
    """Variants whose shares of kept features are spread evenly over the kernel."""
    shares = np.interp((np.arange(count) + 0.5) / count, np.cumsum(_CLOSENESS), _SHARES)
    return random.random((count, size), np.float32) < shares[:, None]


def _every(size: int) -> tuple[Flags, Floats]:
    """All variants, from the whole to the empty, and the chance that `_draw` gives each."""
    variants = (np.arange(2**size)[:, None] >> np.arange(size)) & 1 == 0
    kept = np.arange(size + 1)[:, None]
    chances = (_SHARES**kept * (1 - _SHARES) ** (size - kept)) @ _CLOSENESS
    return variants, chances[variants.sum(axis=1)]


def _design(features: Features, variants: Flags) -> Floats:
    """The surrogate's columns. An undefined feature stands at its mean, where it has no pull."""
    design = variants.astype(float)
    design[~features.defined(variants)] = _SHARES @ _CLOSENESS
    return design


class _Regression:
    """Least squares on fixed columns and a constant, for any number of targets."""

    def __init__(self, columns: Floats, closeness: Floats | None = None) -> None:
        self.columns = np.column_stack([np.ones(len(columns)), columns])
        penalty = RIDGE * np.eye(self.columns.shape[1])
        self.weighted = self.columns.T if closeness is None else self.columns.T * closeness
        self.gram = self.weighted @ self.columns + penalty
        self.inverse = np.linalg.inv(self.gram)

    def solve(self, targets: Floats) -> Floats:
        return self.inverse @ (self.weighted @ targets)

    def narrowed(self, line: Floats, most: int | None) -> Floats:
        """The best fit to `line` with its constant and its `most` largest weights alone."""
        kept = np.append(0, 1 + np.argsort(-np.abs(line[1:]), kind="stable")[:most])
        short = np.zeros_like(line)
        short[kept] = np.linalg.solve(self.gram[np.ix_(kept, kept)], self.gram[kept] @ line)
        return short


class _StandIn:
    """A cheap softmax model of the real one, which takes most of the noise out of a sample.

    The surrogate's error comes from the part of the model that is not linear. The stand-in
    predicts that part, and thousands of imagined variants tell it from the linear part. Over all
    variants it adds nothing to any weight, so subtracting it changes the noise and not the answer.
    """

    def __init__(self, features: Features, random: np.random.Generator) -> None:
        imagined = _draw(_IMAGINED, len(features), random)
        self.linear = _Regression(_design(features, imagined))
        self.terms = self._terms(imagined, np.float32)

    @staticmethod
    def _terms(variants: Flags, precision: type = float) -> Floats:
        """Learners scale by a narrative's length, so a word counts for more among few."""
        share = (variants @ np.full(variants.shape[1], 1 / variants.shape[1], precision))[:, None]
        return np.hstack([share**0.5, share**2, variants / np.sqrt(share + 0.1)])

    def curvature(
        self, variants: Flags, linear: _Regression, probabilities: Floats, causes: list[int]
    ) -> Floats:
        """The part of the two targets that no line can follow, for these variants."""
        likeliest = np.argsort(-probabilities.mean(axis=0), kind="stable")[:_RIVALS]
        rivals = probabilities[:, list(dict.fromkeys([*causes, *likeliest]))]
        logs = np.log(np.column_stack([rivals, 1 - rivals.sum(axis=1)]).clip(1e-6))
        sampled = _Regression(self._terms(variants))
        slopes = sampled.solve(logs)
        # With causes down the rows, each step of the softmax runs over contiguous memory.
        rough = slopes.astype(np.float32)
        imagined = softmax((rough[1:].T @ self.terms.T).T + rough[0])
        places = list(range(len(causes)))
        line = linear.columns @ self.linear.solve(_targets(imagined, places))
        return _targets(softmax(sampled.columns @ slopes), places) - line


def _targets(probabilities: Floats, causes: list[int]) -> Floats:
    """The first cause's probability, and its lead over the second."""
    first = probabilities[:, causes[0]]
    return np.column_stack([first, first - probabilities[:, causes[-1]]])


def _stability(weights: Floats, errors: Floats, random: np.random.Generator) -> float:
    """The share of the leading weights that stay in the lead when their errors are redrawn."""
    redrawn = np.abs(weights + errors * random.standard_normal((64, len(weights))))
    leaders = np.argsort(-np.abs(weights))[:LEADING]
    return float(np.isin(np.argsort(-redrawn, axis=1)[:, :LEADING], leaders).mean())


@dataclass(frozen=True)
class _Sample:
    """Scored variants, ready for the regression."""

    variants: Flags
    closeness: Floats  # each variant's weight in the regression
    probabilities: Floats  # the model's, of the first cause
    targets: Floats  # see `_targets`; in a random sample, less the stand-in's curvature
    errors: Floats
    stability: float
    stand_in: _StandIn | None  # None when every variant was scored


def _score_every(features: Features, scorer: _CachedScorer, causes: list[int]) -> _Sample:
    variants, chances = _every(len(features))
    probabilities = scorer(variants)
    return _Sample(
        variants,
        closeness=chances * _IMAGINED,
        probabilities=probabilities[:, causes[0]],
        targets=_targets(probabilities, causes),
        errors=np.zeros(len(features)),
        stability=1.0,
        stand_in=None,
    )


def _score_until_settled(
    features: Features, scorer: _CachedScorer, causes: list[int], random: np.random.Generator
) -> _Sample:
    size, stand_in = len(features), _StandIn(features, random)
    nothing, variants = np.zeros((1, size), dtype=bool), np.zeros((0, size), dtype=bool)
    for _ in range(ROUNDS):
        more = _draw(len(variants) or FIRST_SAMPLE + size + size // 4, size, random)
        variants = np.vstack([variants, more])
        # The baseline is scored in the same call of the model.
        probabilities = scorer(np.vstack([nothing, variants]))[1:]
        linear = _Regression(_design(features, variants))
        curvature = stand_in.curvature(variants, linear, probabilities, causes)
        targets = _targets(probabilities, causes) - curvature
        line = linear.solve(targets[:, 0])
        # Both the line and the stand-in were fitted to this sample, with a weight for each feature.
        freedom = (len(variants) - size - 1) ** 2 / len(variants)
        noise = np.sum((targets[:, 0] - linear.columns @ line) ** 2) / freedom
        errors = np.sqrt(noise * np.diag(linear.inverse)[1:])
        leading = stand_in.linear.narrowed(line, features.most)[1:]
        stability = _stability(leading, errors, random)
        if stability >= features.settled:
            break
    closeness, of_first = np.ones(len(variants)), probabilities[:, causes[0]]
    return _Sample(variants, closeness, of_first, targets, errors, stability, stand_in)


def fit_surrogate(
    features: Features,
    score: Callable[[Flags], Floats],
    causes: list[int],
    random: np.random.Generator,
) -> Surrogate:
    """Weigh the features for the columns in `causes`: the first cause, and any runner-up."""
    scorer, exact = _CachedScorer(score), len(features) <= EXACT_UP_TO
    if exact:
        sample = _score_every(features, scorer, causes)
    else:
        sample = _score_until_settled(features, scorer, causes, random)

    design, closeness = _design(features, sample.variants), sample.closeness
    line = short_line = lime_line(design, sample.targets, closeness)
    if sample.stand_in:
        # Stock LIME refits its leading words alone. On so few variants that brings the noise back.
        short_line = sample.stand_in.linear.narrowed(line, features.most)
    intercept, weights = float(short_line[0]), short_line[1:]
    residuals = sample.probabilities - intercept - design @ weights
    missed = np.average(residuals**2, weights=closeness)
    spread = np.cov(sample.probabilities, aweights=closeness, ddof=0)
    return Surrogate(
        weights=np.where(weights != 0, weights, line[1:]),
        contrasts=_Regression(design, closeness).solve(sample.targets[:, 1])[1:],
        errors=sample.errors,
        baseline=float(scorer(np.zeros((1, len(features)), dtype=bool))[0, causes[0]]),
        intercept=intercept,
        estimate=float(short_line.sum()),
        r2=max(0.0, float(1 - missed / spread)) if spread > 1e-12 else 1.0,
        samples=len(scorer.known),
        exact=exact,
        stability=sample.stability,
    )
