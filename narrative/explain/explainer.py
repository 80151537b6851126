"""Explain deaths: weigh each one's words, then its answers, for the cause that it was given."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

import numpy as np

from narrative.ensemble.model import Model
from narrative.ensemble.part import Part
from narrative.explain.answers import given_answers
from narrative.explain.explanation import Answer, Explanation, Fit, Word
from narrative.explain.surrogate import Surrogate, fit_surrogate
from narrative.explain.variants import AnswerVariants, WordVariants
from narrative.explain.verdicts import Deaths, Opinions, check_explainable, chunks
from narrative.learners.expert.methods import Expert
from narrative.records.names import key
from narrative.records.records import Records
from narrative.runtime.arrays import Flags, Floats
from narrative.runtime.parallel import SERIAL, Compute, run_tasks

CHUNK = 25  # deaths in one task
MOST_ANSWERS = 20
_CLEAR = 3.5  # standard errors; among hundreds of questions, idle ones draw weights by chance
_DECIMALS = 5


def explain_records(
    model: Model, records: Records, seed: int = 0, compute: Compute = SERIAL
) -> Iterator[Explanation]:
    """Explanations, in order. Only the model, the death and the seed decide each one."""
    total = -(-len(records) // CHUNK)
    return chain.from_iterable(explain_chunks(model, chunks(records, CHUNK), total, seed, compute))


def explain_chunks(
    model: Model, tasks: Iterable[Records], total: int, seed: int, compute: Compute
) -> Iterator[list[Explanation]]:
    check_explainable(model)
    label = f"Explaining, {CHUNK} deaths a step"
    return run_tasks(partial(explain_chunk, model, seed=seed), tasks, compute, label, total)


def explain_chunk(model: Model, records: Records, seed: int) -> list[Explanation]:
    """The work of one task."""
    deaths, found = Deaths(model, records), {}
    for part, rows, own in model.by_part(records):
        inputs = part.encode(own)
        for place, row in enumerate(rows):
            # Scored alone, since the last digits of a matrix product depend on the batch.
            opinions = Opinions(part, inputs.take(np.array([place])))
            found[row] = verdict = deaths.verdict(row, opinions, 0)
            if verdict.coded:
                evidence = _words(opinions, seed) | _answers(opinions, own, place, seed)
                found[row] = verdict.model_copy(update=evidence)
    return [found[row] for row in range(len(records))]


def _words(death: Opinions, seed: int) -> dict[str, object]:
    part = death.part
    readers = [name for name in death.teams[0] if part.learners[name].reads_text]
    if not (readers and part.encoder.vocabulary):
        return {}
    original = any(part.learners[name].reads_original for name in readers)
    variants = WordVariants(death.inputs, part.encoder.vocabulary, original)
    if not len(variants):
        return {}
    surrogate = _weigh(death, variants, readers, seed)
    words = [
        Word(word=own.written, term=own.term, role=own.role, spans=own.spans, **weights)
        for number, weights in _by_weight(surrogate)
        if (own := variants.phrases[number]).spans
    ]
    return {"words": words, "word_fit": _fit(surrogate)}


def _answers(death: Opinions, records: Records, row: int, seed: int) -> dict[str, object]:
    part, rules = death.part, death.part.encoder.rules
    readers = [name for name in death.teams[0] if part.learners[name].reads_answers]
    if not readers or rules is None:
        return {}
    variants = AnswerVariants(death.inputs, rules, _who_died(part))
    if not len(variants):
        return {}
    surrogate = _weigh(death, variants, readers, seed)
    given = {key(column): text for column, text in given_answers(records, row).items()}
    wording, answers = {**records.questions, **rules.questions}, []
    for number, weights in _by_weight(surrogate):
        if abs(weights["weight"]) > _CLEAR * surrogate.errors[number]:
            column = variants.columns[number]
            question, answer = wording.get(column, column), given[key(column)]
            answers.append(Answer(column=column, question=question, answer=answer, **weights))
    return {"answers": answers[:MOST_ANSWERS], "answer_fit": _fit(surrogate)}


def _who_died(part: Part) -> set[str]:
    """Age and sex are not evidence to take away: the expert methods cannot score without them."""
    fixed = {"sex", "age"}
    for learner in part.learners.values():
        if isinstance(learner, Expert):
            fixed |= {*learner.task.items[learner.format.ages]}
            fixed |= {*learner.task.items[learner.format.sexes]}
    return fixed


def _weigh(
    death: Opinions, variants: WordVariants | AnswerVariants, readers: list[str], seed: int
) -> Surrogate:
    """Only the `readers` can notice a change, so the other learners' votes are reused."""
    part, team = death.part, death.teams[0]

    def score(kept: Flags) -> Floats:
        inputs = variants.inputs(kept)
        others = {name: death.votes[name].repeat(len(kept), axis=0) for name in team}
        return part.combine(inputs, others | part.votes(inputs, readers), only=team)

    return fit_surrogate(variants, score, death.ranks[0][:2], np.random.default_rng(seed))


def _by_weight(surrogate: Surrogate) -> Iterator[tuple[int, dict[str, float]]]:
    weights, contrasts = np.round([surrogate.weights, surrogate.contrasts], _DECIMALS)
    for number in np.argsort(-np.abs(weights), kind="stable"):
        yield number, {"weight": weights[number], "contrast": contrasts[number]}


def _fit(surrogate: Surrogate) -> Fit:
    return Fit(
        baseline=round(surrogate.baseline, _DECIMALS),
        intercept=round(surrogate.intercept, _DECIMALS),
        estimate=round(surrogate.estimate, _DECIMALS),
        r2=round(surrogate.r2, 3),
        samples=surrogate.samples,
        exact=surrogate.exact,
        stability=round(surrogate.stability, 2),
    )
