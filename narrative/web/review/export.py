"""A study's results as tables: the final causes, and every decision that led to them."""

import logging
from pathlib import Path

import pandas as pd
from sqlalchemy import select

from narrative.records.reviewed import LAYOUT
from narrative.records.writing import check_suffix, write_table
from narrative.runtime.destinations import OutputFile
from narrative.runtime.errors import InputError, option
from narrative.web.review.outcome import outcomes, usable_sample
from narrative.web.review.schema import Decision, Person, StudyDeath
from narrative.web.review.store import Store

log = logging.getLogger(__name__)

FINAL_COLUMNS = (
    "id", "narrative", "cause", "sex", "age", "module", "site", "random_sample", "blind",
)  # fmt: skip
_WORDS = {True: "yes", False: "no"}


def final_causes(store: Store) -> pd.DataFrame:
    """The settled deaths with their answers, in the order of the original file."""
    study = store.study
    with store.reading() as session:
        queue = outcomes(session, study.coders)
        answers = {
            row.id: row.answers
            for row in session.execute(select(StudyDeath.id, StudyDeath.answers))
        }
    final = [outcome for outcome in queue if not outcome.wanted]
    final.sort(key=lambda outcome: outcome.death.id)
    if not final:
        raise InputError("No death has a final cause yet. See `narrative review status`.")
    sample = {outcome.death.id for outcome in usable_sample(queue)}
    log.info(
        "%d of %d deaths have a final cause; %d are marked as the random sample.",
        len(final), len(queue), len(sample),
    )  # fmt: skip
    if early := sum(outcome.death.sampled for outcome in final) - len(sample):
        log.warning(
            "Another %d will be marked once the deaths drawn before them are settled: until then "
            "they lean towards the easy ones. See `narrative review status`.",
            early,
        )
    rows = [
        answers[outcome.death.id]
        | outcome.death.record
        | {
            "cause": outcome.cause,
            "random_sample": _WORDS[outcome.death.id in sample],
            "blind": _WORDS[outcome.blind],
        }
        for outcome in final
    ]
    from_forms = any(LAYOUT in outcome.death.record for outcome in queue)
    leading = [*FINAL_COLUMNS, LAYOUT] if from_forms else FINAL_COLUMNS
    table = pd.DataFrame(rows, columns=[*leading, *study.questions], dtype=object)
    table = table.fillna({LAYOUT: "plain"}).fillna("")
    table.loc[table["age"] == "0", "age"] = "0 days"  # a bare 0 reads as any age under one year
    return table


def history(store: Store) -> pd.DataFrame:
    """Every decision, with who made it and when, oldest first."""
    query = (
        select(Decision, StudyDeath, Person.name)
        .join(StudyDeath, StudyDeath.id == Decision.death_id)
        .join(Person, Person.id == Decision.person_id)
        .order_by(Decision.id)
    )
    with store.reading() as session:
        rows = [
            {
                "id": death.record["id"],
                "reviewer": name,
                "time": f"{decision.made_at:%Y-%m-%dT%H:%M:%SZ}",
                "revision": decision.revision,
                "cause": decision.cause,
                "blind": _WORDS[decision.blind],
                "rating": decision.rating,
                "comment": decision.comment,
                "model_cause": death.model_cause,
                "queued_as": death.reason,
                "module": death.record["module"],  # an ID may be unique only within these two
                "site": death.record["site"],
            }
            for decision, death, name in session.execute(query)
        ]
    if not rows:
        raise InputError("Nobody has coded a death yet. See `narrative review status`.")
    return pd.DataFrame(rows).astype({"rating": "Int64"})


def write_export(store: Store, out: Path, every_decision: bool = False) -> None:
    """Write the final causes, or else the history, as CSV, Excel or Parquet."""
    if store.file and out.resolve() == store.file.resolve():
        raise InputError(f"{out} is the study itself. Give {option('out')} another file.")
    check_suffix(out)
    # The kind names the study, whose own source may be the export of an earlier one.
    contents = "decisions" if every_decision else "final causes"
    kind = f"the {contents} of the study made at {store.study.created_at:%Y-%m-%d %H:%M:%S.%f}"
    with OutputFile(out, kind, private=True).draft() as draft:
        write_table(history(store) if every_decision else final_causes(store), draft)
    log.info("Wrote %s.", out)
