"""The built-in expert models, and bringing records into the form that they read."""

import logging
from dataclasses import replace
from pathlib import Path

from narrative.learners.expert.methods import (
    PREVALENCES,
    Expert,
    ExpertInSilicoVA,
    ExpertInterVA,
    InterVA4,
    InterVA5,
)
from narrative.learners.expert.probbase import ALIASES, FORMAT_4, read_probbase
from narrative.learners.settings import Settings
from narrative.records.crossva import who_indicators
from narrative.records.records import Records
from narrative.runtime.downloads import fetch
from narrative.runtime.errors import InputError, listing, option, suggestion

EXPERTS: dict[str, type[Expert]] = {
    "interva4": InterVA4,
    "interva5": InterVA5,
    "insilicova": ExpertInSilicoVA,
}
MOST_ABSENT = 0.1  # of the indicators; leaving out health-care experience stays below this
_log = logging.getLogger(__name__)


def expert_learner(
    name: str,
    hiv: str | None = None,
    malaria: str | None = None,
    probbase: str | Path | None = None,
    settings: Settings | None = None,
) -> Expert:
    """An expert method, ready to score. Without `probbase` the published one is fetched."""
    if name not in EXPERTS:
        raise InputError(f"'{name}' is not an expert model. {suggestion(name, EXPERTS)}")
    method = EXPERTS[name]
    given = {option("hiv"): hiv, option("malaria"): malaria}
    for choice, level in given.items():
        if level and not issubclass(method, ExpertInterVA):
            raise InputError(
                f"InSilicoVA estimates prevalence from the deaths themselves. Leave out {choice}."
            )
        if level and level.lower() not in PREVALENCES:
            raise InputError(f"Give {choice} as h (high), l (low) or v (very low), not '{level}'.")

    path = Path(probbase) if probbase else fetch(method.format.source, option("probbase"))
    learner = method(read_probbase(path, method.format), settings or Settings(), path.parent)
    if isinstance(learner, ExpertInterVA):
        learner.set_prevalence((hiv or "h").lower(), (malaria or "h").lower())
        if unset := [choice for choice, level in given.items() if not level]:
            _log.warning(
                "%s takes %s as h (high prevalence). Give l (low) or v (very low) if it is not.",
                learner.title,
                " and ".join(unset),
            )
    return learner


def as_indicators(learner: Expert, records: Records) -> Records:
    """The records with exactly the learner's indicators as their answers."""
    answers, wanted = records.answers, list(learner.task.items)
    layouts = set(records.known_layouts())
    exports = {layout for layout in layouts if layout.startswith("who2016")}
    if layouts & {"who2022", "openva2022"}:
        raise InputError(
            f"This is from a WHO 2022 export, and {learner.title} has no probbase for it: that "
            "questionnaire lacks 83 of the 353 indicators of probbase v19 and adds 72 that v19 "
            "does not know, so the causes would be wrong. Use the default model, "
            "or a model trained on labelled 2022 interviews."
        )
    if exports and exports != layouts:
        raise InputError(
            f"{learner.title} cannot read WHO exports and other tables in one run. Give them apart."
        )
    if exports:
        if learner.format is FORMAT_4:
            raise InputError(
                "This is a WHO 2016 export, and InterVA-4 reads the indicators of WHO 2012. Use "
                "the model interva5 or insilicova."
            )
        answers = who_indicators(records, learner.folder)

    answers = answers.rename(columns=lambda name: ALIASES.get(name.lower(), name.lower()))
    absent = [name for name in wanted if name not in answers]
    if len(absent) > MOST_ABSENT * len(wanted):
        raise InputError(_wrong_table(learner, absent, set(answers)))
    if absent:
        _log.warning("These indicators are absent, and count as missing: %s.", listing(absent))
    if answers.columns.has_duplicates:
        twice = listing(answers.columns[answers.columns.duplicated()])
        raise InputError(f"The data has two columns for the indicator {twice}. Remove one.")
    return replace(records, answers=answers.reindex(columns=wanted).astype("float32"))


def _wrong_table(learner: Expert, absent: list[str], present: set[str]) -> str:
    if learner.format is FORMAT_4:
        source, other, signs = "a WHO 2012 indicator table", "interva5", {"i019a", "i022a"}
    else:
        source = "a WHO 2016 export or indicator table"
        other, signs = "interva4", {"elder", "midage"}
    remedy = (
        f"These columns suit the model {other}."
        if signs <= present
        else "For other questionnaires, train a model with the method interva or insilicova."
    )
    return (
        f"The data lacks {len(absent)} of the {len(learner.task.items)} indicators of "
        f"{learner.title} ({listing(absent, 5)}), which reads {source}. {remedy}"
    )
