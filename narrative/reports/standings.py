"""The main scores and the best method, as text for a terminal and sentences for a page."""

from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from narrative.validation.standings import Lead, Summaries, best_first, leads
from narrative.validation.summary import HEADLINE

# An existing model is judged on the causes that it gives, so an undetermined death is a miss.
STRICT = "accuracy_strict"
EVALUATION_HEADLINE = (STRICT, "undetermined", "accuracy", "top3", "ccc", "csmf_accuracy")
_SUBJECTS = {
    "accuracy": ("single deaths", "accuracy"),
    STRICT: ("single deaths", "strict accuracy"),
    "csmf_accuracy": ("cause fractions", "CSMF accuracy"),
}


def lead_sentence(lead: Lead) -> str:
    subject, metric = _SUBJECTS[lead.metric]
    gap = round(lead.score - lead.runner_up_score, 3)
    if gap == 0:
        return (
            f"On {subject}, {lead.best} and {lead.runner_up} are level: {metric} {lead.score:.3f}."
        )
    return (
        f"On {subject}, {lead.best} is best: {metric} {lead.score:.3f}, which is {gap:.3f} ahead "
        f"of {lead.runner_up}."
    )


def headline_text(summary: dict[str, Any]) -> str:
    """The main medians of metrics.json as a table, in its own order."""
    return "\n".join(_table(entries, HEADLINE, name) for name, entries in _by_module(summary))


def validation_text(summary: dict[str, Any], methods: Collection[str]) -> str:
    """For each module the `methods`, best first, with the ensemble's members apart below them."""
    blocks = []
    for module, entries in _by_module(summary):
        named = {name: entry for name, entry in entries.items() if name in methods}
        members = {name: entry for name, entry in entries.items() if name not in methods}
        rows = {name: named[name] for name in best_first(named)}
        rows |= {f"  in ensemble: {name}": members[name] for name in best_first(members)}
        blocks.append([_table(rows, HEADLINE, module), *map(lead_sentence, leads(named))])
    return "\n\n".join("\n".join(lines) for lines in blocks)


def evaluation_text(summary: dict[str, Any]) -> str:
    """For each module the models, best first."""
    blocks = []
    for module, entries in _by_module(summary):
        rows = {name: entries[name] for name in best_first(entries, STRICT)}
        sentences = map(lead_sentence, leads(entries, STRICT))
        blocks.append([_table(rows, EVALUATION_HEADLINE, module), *sentences])
    return "\n\n".join("\n".join(lines) for lines in blocks)


def _by_module(summary: dict[str, Any]) -> list[tuple[str, Summaries]]:
    """metrics.json turned inside out. With one module it names none, and nor does this."""
    modules: dict[str, dict[str, Any]] = {}
    for method, entry in summary.items():
        by_module = {"": entry} if "accuracy" in entry else entry
        for module, scores in by_module.items():
            modules.setdefault(module, {})[method] = scores
    return list(modules.items())


def _table(entries: Summaries, metrics: Sequence[str], corner: str) -> str:
    rows = [[entry.get(metric) for metric in metrics] for entry in entries.values()]
    table = pd.DataFrame(rows, index=list(entries), columns=metrics, dtype=float)
    return table.rename_axis(columns=corner).to_string(float_format="%.3f", na_rep="-")
