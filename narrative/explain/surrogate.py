"""LIME's linear surrogate, from as few calls of the model as settle its leading weights.

It estimates the weights that `LimeTextExplainer` would reach with unlimited samples. That
explainer keeps a uniform share of the words and then all but ignores the variants that kept few.
Here variants are drawn in proportion to its kernel, so that each one counts in full.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from narrative.runtime.arrays import Flags, Floats, normalise, softmax

LEADING = 5  # the weights that must settle
SETTLED = 0.95  # the expected share of them that is right when sampling stops
ROUNDS = 3  # each doubles the sample
EXACT_UP_TO = 8  # words or answers; scoring every variant then costs no more than sampling
BATCH = 512  # variants in one call of the model, which bounds the memory

_KERNEL_WIDTH = 25  # as in LimeTextExplainer, whose distance is 100 times the cosine distance
_SHARES = (np.arange(512) + 0.5) / 512
_CLOSENESS = normalise(np.exp(-((100 * (1 - np.sqrt(_SHARES)) / _KERNEL_WIDTH) ** 2) / 2))
_IMAGINED = 4096  # variants that only the stand-in scores
_RIVALS = 6  # causes that the stand-in tells apart; the others are pooled
_RIDGE = 0.01


class Features(Protocol):
    most: int | None  # how many the surrogate keeps; None for all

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


class _Scorer:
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
    return random.random((count, size)) < shares[:, None]


def _every(size: int) -> tuple[Flags, Floats]:
    """All variants, from the whole to the empty, and the chance that `_draw` gives each."""
    variants = (np.arange(2**size)[:, None] >> np.arange(size)) & 1 == 0
    kept = np.arange(size + 1)[:, None]
    chances = (_SHARES**kept * (1 - _SHARES) ** (size - kept)) @ _CLOSENESS
    return variants, chances[variants.sum(axis=1)]


def _design(features: Features, variants: Flags) -> Floats:
    """The surrogate's columns. An undefined feature stands at its mean, where it has no pull."""
    return np.where(features.defined(variants), variants, _SHARES @ _CLOSENESS)


class _Regression:
    """Least squares on fixed columns and a constant, for any number of targets."""

    def __init__(self, columns: Floats, closeness: Floats | None = None) -> None:
        self.columns = np.column_stack([np.ones(len(columns)), columns])
        penalty = _RIDGE * np.eye(self.columns.shape[1])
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
        self.linear, self.terms = _Regression(_design(features, imagined)), self._terms(imagined)

    @staticmethod
    def _terms(variants: Flags) -> Floats:
        """Learners scale by a narrative's length, so a word counts for more among few."""
        share = variants.mean(axis=1, keepdims=True)
        return np.hstack([share**0.5, share**2, variants / np.sqrt(share + 0.1)])

    def curvature(
        self, variants: Flags, linear: _Regression, probabilities: Floats, ranks: list[int]
    ) -> Floats:
        """The part of the two targets that no line can follow, for these variants."""
        likeliest = np.argsort(-probabilities.mean(axis=0), kind="stable")[:_RIVALS]
        rivals = probabilities[:, list(dict.fromkeys([*ranks, *likeliest]))]
        logs = np.log(np.column_stack([rivals, 1 - rivals.sum(axis=1)]).clip(1e-6))
        own = _Regression(self._terms(variants))
        slopes = own.solve(logs)
        # With causes down the rows, each step of the softmax runs over contiguous memory.
        imagined = softmax((slopes[1:].T @ self.terms.T).T + slopes[0])
        places = list(range(len(ranks)))
        line = linear.columns @ self.linear.solve(_targets(imagined, places))
        return _targets(softmax(own.columns @ slopes), places) - line


def _targets(probabilities: Floats, ranks: list[int]) -> Floats:
    """The first cause's probability, and its lead over the second."""
    first = probabilities[:, ranks[0]]
    return np.column_stack([first, first - probabilities[:, ranks[-1]]])


def _stability(weights: Floats, errors: Floats, random: np.random.Generator) -> float:
    """The share of the leading weights that stay in the lead when their errors are redrawn."""
    redrawn = np.abs(weights + errors * random.standard_normal((64, len(weights))))
    leaders = np.argsort(-np.abs(weights))[:LEADING]
    return float(np.isin(np.argsort(-redrawn, axis=1)[:, :LEADING], leaders).mean())


def _lime(design: Floats, targets: Floats, closeness: Floats) -> Floats:
    """The intercept, then the weights for the first cause."""
    from lime.lime_base import LimeBase
    from sklearn import config_context
    from sklearn.linear_model import Ridge

    lime = LimeBase(kernel_fn=lambda given: given)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        intercept, pairs, _, _ = lime.explain_instance_with_data(
            design, targets, closeness, 0, design.shape[1], "none", Ridge(_RIDGE)
        )
    return np.array([intercept, *(weight for _, weight in sorted(pairs))])


def fit_surrogate(
    features: Features,
    score: Callable[[Flags], Floats],
    ranks: list[int],
    random: np.random.Generator,
) -> Surrogate:
    """Weigh the features for the causes in `ranks`: the first, and the second if there is one."""
    size, scorer = len(features), _Scorer(score)
    nothing, exact = np.zeros((1, size), dtype=bool), size <= EXACT_UP_TO
    if exact:
        variants, closeness = _every(size)
        probabilities, errors, stability = scorer(variants), np.zeros(size), 1.0
        targets, closeness = _targets(probabilities, ranks), closeness * _IMAGINED
    else:
        stand_in, variants = _StandIn(features, random), nothing[:0]
        for _ in range(ROUNDS):
            more = _draw(len(variants) or 64 + 2 * size, size, random)
            variants = np.vstack([variants, more])
            probabilities = scorer(np.vstack([nothing, variants]))[1:]
            linear = _Regression(_design(features, variants))
            curvature = stand_in.curvature(variants, linear, probabilities, ranks)
            targets = _targets(probabilities, ranks) - curvature
            line = linear.solve(targets[:, 0])
            # Both the line and the stand-in were fitted to this sample, a weight each a feature.
            spare = (len(variants) - size - 1) ** 2 / len(variants)
            noise = np.sum((targets[:, 0] - linear.columns @ line) ** 2) / spare
            errors = np.sqrt(noise * np.diag(linear.inverse)[1:])
            leading = stand_in.linear.narrowed(line, features.most)[1:]
            if (stability := _stability(leading, errors, random)) >= SETTLED:
                break
        closeness = np.ones(len(variants))

    design, truth = _design(features, variants), probabilities[:, ranks[0]]
    line = _lime(design, targets, closeness)
    # Stock LIME refits its leading words alone. On so few variants that would bring the noise back.
    short = line if exact else stand_in.linear.narrowed(line, features.most)
    intercept, weights = float(short[0]), short[1:]
    contrasts = _Regression(design, closeness).solve(targets[:, 1])[1:]
    missed = np.average((truth - intercept - design @ weights) ** 2, weights=closeness)
    spread = np.cov(truth, aweights=closeness, ddof=0)
    return Surrogate(
        np.where(weights != 0, weights, line[1:]),
        contrasts,
        errors,
        baseline=float(scorer(nothing)[0, ranks[0]]),
        intercept=intercept,
        estimate=float(short.sum()),
        r2=max(0.0, float(1 - missed / spread)) if spread > 1e-12 else 1.0,
        samples=len(scorer.known),
        exact=exact,
        stability=stability,
    )
