"""Progress, agreement and opinion scores, for the coordinator."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit
from sqlalchemy import select

from narrative.web.review.outcome import outcomes, standing, usable_sample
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


def agreement(pairs: Sequence[tuple[str, str | None]]) -> Agreement:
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
    final = [outcome for outcome in queue if not outcome.wanted]
    disputes = [outcome.death for outcome in queue if outcome.wanted and outcome.disputed]
    sample = usable_sample(queue)
    latest = [code for outcome in queue for code in standing(outcome.death.decisions, False)]
    coded = Counter(code.person_id for code in latest)
    # Two physicians who both changed their minds on seeing the model did not agree independently.
    unaided = [standing(outcome.death.decisions, prefer_blind=True) for outcome in queue]
    with_model = {
        "Final cause and model, all deaths": final,
        "Final cause and model, coded blind": [outcome for outcome in final if outcome.blind],
        "Final cause and model, random sample": sample,
    }
    pairs = {
        name: [(outcome.death.model_cause, outcome.cause) for outcome in group]
        for name, group in with_model.items()
    }
    if study.coders == 2:
        both = [(codes[0].cause, codes[1].cause) for codes in unaided if len(codes) > 1]
        pairs = {"First and second physician": [*both], **pairs}

    active = {person.id for person in people if person.token_hash}
    stuck = sum(active <= {code.person_id for code in death.decisions} for death in disputes)
    warnings = []
    if len(active) < study.coders:
        warnings.append("The study has too few reviewers. Add one with `narrative review add`.")
    if stuck:
        warnings.append(
            f"Disagreements that no present reviewer can settle: {stuck}. Add a third reviewer "
            "with `narrative review add`."
        )
    untouched = sum(not outcome.death.decisions for outcome in queue)
    progress = {
        "Final": len(final),
        "Waiting for a second code": len(queue) - len(final) - len(disputes) - untouched,
        "Waiting for a third code": len(disputes),
        "Not started": untouched,
    }
    return Summary(
        study,
        progress if study.coders == 2 else {"Final": len(final), "Not started": untouched},
        sum(outcome.death.sampled for outcome in queue),
        len(sample),
        [Reviewer(person.name, coded[person.id], person.id not in active) for person in people],
        {name: agreement(group) for name, group in pairs.items()},
        opinion([code.rating for code in latest if code.rating]),
        warnings,
    )
