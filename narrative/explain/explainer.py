"""Explain deaths: weigh each one's words, then its answers, for the cause that it was given."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from narrative.explain.answers import AnswerVariants
from narrative.explain.explanation import Explanation, SurrogateFit, WeighedAnswer, Word
from narrative.explain.surrogate import Surrogate, fit_surrogate
from narrative.explain.verdicts import Opinions, ScoredDeaths, check_explainable, chunks
from narrative.explain.words import WordVariants, glossed, set_aside_in
from narrative.features.inputs import Inputs
from narrative.features.provenance import questions_behind
from narrative.learners.placement import place_of_scoring
from narrative.model.model import Model
from narrative.model.submodel import Rescorer, SubModel
from narrative.records.asked import Asked, answers_by_column
from narrative.records.names import key
from narrative.records.records import Records
from narrative.runtime.arrays import Flags, Floats
from narrative.runtime.parallel import SERIAL, Compute, run_tasks
from narrative.text.background import Background
from narrative.text.reading import ReadText

CHUNK = 25  # deaths in one task
MOST_ANSWERS = 20
_CLEAR = 3.5  # standard errors; among hundreds of questions, idle ones draw weights by chance
_DECIMALS = 5


class _Case(NamedTuple):
    """One death whose evidence is to be weighed."""

    submodel: SubModel
    inputs: Inputs
    columns: list[int]  # of its first cause and the runner-up
    seed: int


def explain_records(
    model: Model, records: Records, seed: int = 0, compute: Compute = SERIAL
) -> Iterator[Explanation]:
    """Explanations, in order. Only the model, the death and the seed decide each one."""
    check_explainable(model)
    explain, total = partial(explain_chunk, model, seed=seed), math.ceil(len(records) / CHUNK)
    place = place_of_scoring(model.learners)
    results = run_tasks(explain, chunks(records, CHUNK), compute, "Explaining", total, place=place)
    return chain.from_iterable(results)


def explain_chunk(model: Model, records: Records, seed: int) -> list[Explanation]:
    """The work of one task."""
    deaths, explanations = ScoredDeaths(model, records), {}
    for routed in model.by_submodel(records, deaths.routes):
        submodel, inputs = routed.submodel, routed.submodel.encode(routed.records)
        vocabulary, background = submodel.encoder.vocabulary, Background.of(routed.records)
        traces = vocabulary.trace(list(inputs.narratives), background) if vocabulary else []
        for place, row in deaths.places_in(routed):
            # Scored alone, since the last digits of a matrix product depend on the batch.
            opinions = Opinions(submodel, inputs.take(np.array([place])))
            verdict, text = deaths.verdict(row, opinions, 0), inputs.narratives[place]
            read, evidence = None, {}
            if vocabulary:
                read = traces[place]
                evidence = _reading(text, read)
            if verdict.coded:
                leaders = [rank.cause for rank in verdict.top if rank.cause in submodel.causes]
                columns = [submodel.causes.index(cause) for cause in leaders[:2]]
                death = _Case(submodel, opinions.inputs, columns, seed)
                evidence |= _words(death, read) | _answers(death, routed.records, place)
            explanations[row] = verdict.model_copy(update=evidence)
    return [explanations[row] for row in range(len(records))]


def _reading(text: str, read: ReadText) -> dict[str, object]:
    """How the narrative was read, which also shows why a death has no cause."""
    languages, english = glossed(read)
    return {"set_aside": set_aside_in(text, read), "languages": languages, "english": english}


def _words(death: _Case, read: ReadText | None) -> dict[str, object]:
    submodel, encoder = death.submodel, death.submodel.encoder
    rescore = submodel.rescorer(death.inputs, "narrative")
    if not (rescore and read):
        return {}
    variants = WordVariants(death.inputs, encoder, read, submodel.reads_original(death.inputs))
    if not len(variants):
        return {}
    surrogate = _weigh(death, variants, rescore)
    words = [
        Word(
            word=phrase.written,
            term=phrase.term,
            role=phrase.role,
            language=phrase.language,
            spans=phrase.spans,
            **weights,
        )
        for number, weights in _by_weight(surrogate)
        if (phrase := variants.phrases[number]).spans
    ]
    return {"words": words, "word_fit": _fit(surrogate)}


def _answers(death: _Case, records: Records, row: int) -> dict[str, object]:
    submodel, encoder = death.submodel, death.submodel.encoder
    rescore = submodel.rescorer(death.inputs, "answers")
    if not (rescore and encoder.rules):
        return {}
    given = answers_by_column(records, row)
    layout, module = records.known_layouts()[row], records.known_modules()[row]
    columns = questions_behind(encoder, layout, module, given)
    # The columns of one question, such as a duration in two units, are weighed as one.
    by_key = {key(column): asked for column, asked in given.items()}
    questions = [_question_of(column, by_key) for column in columns]
    variants = AnswerVariants(death.inputs, questions, submodel.fixed_questions)
    if not len(variants):
        return {}
    surrogate, answers = _weigh(death, variants, rescore), []
    by_question = {asked.column: asked for asked in given.values()}
    for number, weights in _by_weight(surrogate):
        if abs(weights["weight"]) > _CLEAR * surrogate.errors[number]:
            column, wording, answer = by_question[variants.columns[number]]
            if wording == column:  # the file has no wording, but the model may have kept one
                wording = encoder.rules.questions.get(column, column)
            answers.append(WeighedAnswer(column=column, question=wording, answer=answer, **weights))
    return {"answers": answers[:MOST_ANSWERS], "answer_fit": _fit(surrogate)}


def _question_of(column: str | None, by_key: Mapping[str, Asked]) -> str | None:
    """The question that the death answered in this column of the model's, if it did."""
    asked = by_key.get(key(column or ""))
    return asked.column if asked else None


def _weigh(death: _Case, variants: WordVariants | AnswerVariants, rescore: Rescorer) -> Surrogate:
    def score(kept: Flags) -> Floats:
        return rescore(variants.inputs(kept))

    return fit_surrogate(variants, score, death.columns, np.random.default_rng(death.seed))


def _by_weight(surrogate: Surrogate) -> Iterator[tuple[int, dict[str, float]]]:
    weights, contrasts = np.round([surrogate.weights, surrogate.contrasts], _DECIMALS)
    for number in np.argsort(-np.abs(weights), kind="stable"):
        yield number, {"weight": weights[number], "contrast": contrasts[number]}


def _fit(surrogate: Surrogate) -> SurrogateFit:
    return SurrogateFit(
        baseline=round(surrogate.baseline, _DECIMALS),
        intercept=round(surrogate.intercept, _DECIMALS),
        estimate=round(surrogate.estimate, _DECIMALS),
        r2=round(surrogate.r2, 3),
        samples=surrogate.samples,
        exact=surrogate.exact,
        stability=round(surrogate.stability, 2),
    )
