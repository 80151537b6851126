"""Progress, agreement and opinion scores, for the coordinator."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import stdtrit
from sqlalchemy import select

from narrative.causes.matching import describe_all
from narrative.web.review.offer import as_model_cause
from narrative.web.review.outcome import Outcome, outcomes, standing, usable_sample
from narrative.web.review.schema import Person, Study
from narrative.web.review.store import Store
from narrative.web.review.workflow import RATINGS


@dataclass(frozen=True)
class Agreement:
    deaths: int
    share: float | None = None
    kappa: float | None = None  # Cohen's; None when chance alone would always agree

    def __str__(self) -> str:
        if self.share is None:
            return "no deaths yet"
        kappa = "undefined" if self.kappa is None else f"{self.kappa:z.2f}"
        return f"{self.share:.0%} of {self.deaths}, kappa {kappa}"


@dataclass(frozen=True)
class Opinion:
    counts: dict[str, int]  # by the rating's name
    mean: float | None = None
    lower: float | None = None
    upper: float | None = None

    def __str__(self) -> str:
        if self.lower is None:
            return "no ratings yet" if self.mean is None else f"{self.mean:.2f} from one rating"
        interval = f"95% interval {self.lower:.2f} to {self.upper:.2f}"
        return f"{self.mean:.2f} from {sum(self.counts.values())} ratings ({interval})"


@dataclass(frozen=True)
class Reviewer:
    name: str
    coded: int
    revoked: bool


@dataclass(frozen=True)
class Summary:
    study: Study
    progress: dict[str, int]
    sample: int
    usable: int  # deaths of the random sample that may calibrate fractions now
    reviewers: list[Reviewer]
    agreement: dict[str, Agreement]
    opinion: Opinion
    warnings: list[str]

    def as_text(self) -> str:
        lines = [
            self.study.title,
            *(f"  {stage}: {count}" for stage, count in self.progress.items()),
            f"  Random sample ready for calibration: {self.usable} of {self.sample}",
            "Deaths coded by each reviewer",
            *(f"  {r.name}{' (revoked)' if r.revoked else ''}: {r.coded}" for r in self.reviewers),
            "Agreement",
            *(f"  {name}: {row}" for name, row in self.agreement.items()),
            f"Mean opinion score: {self.opinion}",
            *self.warnings,
        ]
        return "\n".join(lines)


def agreement(pairs: Sequence[tuple[str, str]]) -> Agreement:
    """The share of equal pairs, and Cohen's (1960) kappa = (share - chance) / (1 - chance)."""
    if not pairs:
        return Agreement(0)
    first, second = (Counter(side) for side in zip(*pairs, strict=True))
    share = sum(one == other for one, other in pairs) / len(pairs)
    chance = sum(count * second[cause] for cause, count in first.items()) / len(pairs) ** 2
    return Agreement(len(pairs), share, (share - chance) / (1 - chance) if chance < 1 else None)


def opinion(ratings: Sequence[int]) -> Opinion:
    """The mean opinion score with Student's 95% interval, kept within the scale."""
    counts = {name: ratings.count(score) for score, name in RATINGS.items()}
    if len(ratings) < 2:
        return Opinion(counts, float(ratings[0]) if ratings else None)
    mean = float(np.mean(ratings))
    half = stdtrit(len(ratings) - 1, 0.975) * np.std(ratings, ddof=1) / np.sqrt(len(ratings))
    return Opinion(counts, mean, *np.clip([mean - half, mean + half], 1, 5).tolist())


def summarise(store: Store) -> Summary:
    study = store.study
    with store.reading() as session:
        people = session.scalars(select(Person).filter_by(coordinator=False).order_by("id")).all()
        queue = outcomes(session, study.coders)
    latest = [
        code for outcome in queue for code in standing(outcome.death.decisions, prefer_blind=False)
    ]
    coded = Counter(code.person_id for code in latest)
    active = {person.id for person in people if person.token_hash}
    return Summary(
        study=study,
        progress=_progress(queue, study.coders),
        sample=sum(outcome.death.sampled for outcome in queue),
        usable=len(usable_sample(queue)),
        reviewers=[
            Reviewer(person.name, coded[person.id], revoked=person.id not in active)
            for person in people
        ],
        agreement=_between_physicians(queue, study.coders) | _with_model(queue, study),
        opinion=opinion([code.rating for code in latest if code.rating]),
        warnings=_warnings(queue, study.coders, active),
    )


def _progress(queue: list[Outcome], coders: int) -> dict[str, int]:
    waiting = ["Waiting for a second code", "Waiting for a third code"] if coders == 2 else []
    stages = Counter(map(_stage, queue))
    return {stage: stages[stage] for stage in ("Final", *waiting, "Not started")}


def _stage(outcome: Outcome) -> str:
    if not outcome.wanted:
        return "Final"
    if outcome.disputed:
        return "Waiting for a third code"
    return "Waiting for a second code" if outcome.death.decisions else "Not started"


def _between_physicians(queue: list[Outcome], coders: int) -> dict[str, Agreement]:
    if coders == 1:
        return {}
    # Two physicians who both changed their minds on seeing the model did not agree independently.
    unaided = [standing(outcome.death.decisions, prefer_blind=True) for outcome in queue]
    pairs = [(codes[0].cause, codes[1].cause) for codes in unaided if len(codes) > 1]
    return {"First and second physician": agreement(pairs)}


def _with_model(queue: list[Outcome], study: Study) -> dict[str, Agreement]:
    """A physician who names the kind of maternal death agrees with a model's "Maternal"."""
    model_lists = {key: describe_all(names) for key, names in study.causes.items()}

    @cache
    def in_model_terms(cause: str, model_list: str) -> str:
        return as_model_cause(cause, model_lists[model_list])

    def compare(group: list[Outcome]) -> Agreement:
        pairs = []
        for outcome in group:
            death = outcome.death
            pairs.append((death.model_cause, in_model_terms(outcome.cause, death.cause_list)))
        return agreement(pairs)

    final = [outcome for outcome in queue if not outcome.wanted]
    blind = [outcome for outcome in final if outcome.blind]
    return {
        "Final cause and model, all deaths": compare(final),
        "Final cause and model, coded blind": compare(blind),
        "Final cause and model, random sample": compare(usable_sample(queue)),
    }


def _warnings(queue: list[Outcome], coders: int, active: set[int]) -> list[str]:
    warnings = []
    if len(active) < coders:
        warnings.append("The study has too few reviewers. Add one with `narrative review add`.")
    disputes = [outcome.death for outcome in queue if outcome.wanted and outcome.disputed]
    stuck = sum(active <= {code.person_id for code in death.decisions} for death in disputes)
    if stuck:
        warnings.append(
            f"Disagreements that no present reviewer can settle: {stuck}. Add a third reviewer "
            "with `narrative review add`."
        )
    return warnings
