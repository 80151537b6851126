"""The card that travels with a model: what it is, how well it did, and its limits."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from narrative.model.submodel import SubModel

_LIMITS = """\
- It assists physicians and statisticians. It does not certify a death.
- It can name only the causes below, and any other death is given the nearest of them.
- It is less accurate at a site, or in a language, unlike its training data. Check it on local
  deaths with known causes before its results steer a decision.
- It holds words that occur in several training narratives, but no narrative or identifier."""
_PATTERNS = "It holds the training deaths' yes/no answers, without order or IDs. Guard it as data."
_KNOWLEDGE = """\
It was trained, and any accuracy above was measured, on PHMRC's causes. Model-written clinical
  knowledge carries them to WHO's list. The causes that have training deaths below were checked on
  real deaths. The rest are marked "knowledge alone": no real death has checked them."""


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        texts = [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells]
        plain = (text.replace("|", "\\|").replace("<", "&lt;") for text in texts)
        return f"| {' | '.join(plain)} |"

    return "\n".join([line(header), line(["---"] * len(header)), *map(line, rows)])


def card(method: str, submodels: Mapping[str, SubModel], facts: Mapping[str, Any]) -> str:
    blocks = [
        "# Cause-of-death model",
        f"Method: {method}. Score deaths with `narrative predict DATA --model FOLDER --out "
        "causes.csv`. The settings and library versions are in `model.json`.",
    ]
    if "credit" in facts:
        blocks += ["## Training data", facts["credit"]]
    if scores := facts.get("scores"):
        rows = [(module, *measures.values()) for module, measures in scores.items()]
        header = ["module", *next(iter(scores.values()))]
        blocks += ["## Accuracy", facts["scores_method"], markdown_table(header, rows)]
    limits = list(facts.get("limits", ()))
    learners = [learner for sub in submodels.values() for learner in sub.learners.values()]
    if any("patterns" in learner.state for learner in learners):
        limits.append(_PATTERNS)
    if any(submodel.knowledge_only for submodel in submodels.values()):
        limits.append(_KNOWLEDGE)
    blocks += ["## Limits", "\n".join([_LIMITS, *(f"- {limit}" for limit in limits)])]
    for module, submodel in submodels.items():
        deaths = dict(zip(submodel.causes, submodel.counts, strict=True))
        deaths |= dict.fromkeys(submodel.knowledge_only, "none: knowledge alone")
        blocks += [
            f"## Causes: {module}",
            f"Learners: {', '.join(submodel.learners)}.",
            markdown_table(["cause", "training deaths"], deaths.items()),
        ]
    return "\n\n".join(blocks) + "\n"
