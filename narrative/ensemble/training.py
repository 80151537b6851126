"""From labelled records to a model: the one module here that stands above `narrative.model`."""

from dataclasses import replace
from pathlib import Path

from narrative.learners.registry import is_published, learner_class
from narrative.learners.settings import Settings
from narrative.model.adaptation import extend_vectors, local_names, with_names, with_vocabulary
from narrative.model.corpus import written_deaths
from narrative.model.model import Model
from narrative.model.routing import INFANTS, infants_by_module
from narrative.model.selection import labelled_by_module, wanted_learners
from narrative.model.training import Trainer, causes_of
from narrative.records.records import Records
from narrative.runtime.arrays import Floats
from narrative.runtime.parallel import SERIAL, Compute
from narrative.text.vectors import word_vectors
from narrative.text.vocabulary import Vocabulary


def fit_model(
    records: Records,
    method: str,
    settings: Settings,
    compute: Compute = SERIAL,
    work: Path | None = None,
    source: Model | None = None,
) -> Model:
    """Fit a model on these records alone.

    Args:
        records: The deaths. Those without a cause or consent are left out.
        method: "ensemble", or the name of one learner or published method.
        settings: From `narrative.load_settings`.
        compute: Where the fits run.
        work: A folder that keeps finished fits, which are reused if they are found there.
        source: An earlier model to adapt.
    """
    learners = wanted_learners(method, settings, source)
    modules = labelled_by_module(records, source)
    vocabulary, vectors = _fit_text(modules, learners, settings, source)
    trainer = Trainer(method, learners, settings, compute, work, vocabulary, vectors)
    if is_published(method):
        trained = trainer.fit_published(modules)
    else:
        trained = trainer.fit_stacked(modules, source.submodels if source else {})

    model = Model(method, {}, vectors, {"settings": settings.shareable()})
    if source:  # a module with too few local deaths stays as it was
        for module, submodel in source.submodels.items():
            model.submodels[module] = with_vocabulary(submodel, vocabulary)
        if source.infant_router:
            model.infant_router = with_vocabulary(source.infant_router, vocabulary)
    elif vocabulary and (infants := infants_by_module(modules, vocabulary)):
        plain = replace(trainer, learners=["ngram"], settings=settings.changed(corpus=False))
        model.infant_router, _ = plain.fit_stacked({INFANTS: infants}, {})[INFANTS]
    for module, (submodel, history) in trained.items():
        model.submodels[module], model.history[module] = submodel, history
    if source:
        _use_local_names(model, source, modules)
    return model


def _use_local_names(model: Model, source: Model, modules: dict[str, Records]) -> None:
    """What one module's deaths call a cause, every module calls it."""
    names: dict[str, str] = {}
    for module, records in modules.items():
        names |= local_names(source.submodels[module].cause_facts, causes_of(records), module)
    for module, submodel in model.submodels.items():
        local = set(modules[module].causes) if module in modules else set()
        model.submodels[module] = with_names(submodel, names, local)


def _fit_text(
    modules: dict[str, Records], learners: list[str], settings: Settings, source: Model | None
) -> tuple[Vocabulary | None, Floats | None]:
    """All modules share one vocabulary and one set of vectors. Neither sees a death's label."""
    kinds = [learner_class(name) for name in learners]
    narratives = {text for records in modules.values() for text in records.narratives} - {""}
    if not (source or (narratives and any(kind.reads_text for kind in kinds))):
        return None, None
    written: set[str] = set()
    if settings.uses_corpus and not source:
        for records in modules.values():
            written.update(written_deaths(causes_of(records), records).narratives)
    texts = sorted(narratives | written)
    base, glossary = source.vocabulary if source else None, next(iter(modules.values())).glossary
    vocabulary = Vocabulary.fit(narratives, settings.text, base, glossary, written)
    if source and source.vectors is not None:
        return vocabulary, extend_vectors(source.vectors, len(vocabulary.words), settings.seed)
    if not (texts and any(kind.needs_vectors for kind in kinds)):
        return vocabulary, None
    tokens, encoder = vocabulary.encode(texts), settings.transformer
    vectors = word_vectors(vocabulary.words, tokens, settings.vectors, encoder, settings.seed)
    return vocabulary, vectors
