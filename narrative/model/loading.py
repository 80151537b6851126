"""Open a model folder, or a built-in model by its name."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

import numpy as np

from narrative.causes.lists import cause_list
from narrative.features.answers import AnswerEncoder
from narrative.features.encoder import Encoder
from narrative.features.items import ItemRules
from narrative.model.migrations import migrated
from narrative.model.model import Model
from narrative.model.packing import unpack_submodel
from narrative.model.prevalence import interva_letter, state_prevalence
from narrative.model.published import ExpertSubModel
from narrative.model.routing import ALL, INFANTS
from narrative.model.store import INDEX, read_folder
from narrative.model.who import on_who_list
from narrative.runtime.errors import InputError, option, suggestion
from narrative.text.vocabulary import Vocabulary

SHIPPED = "phmrc"
WHO = "who"  # the shipped weights, on WHO's cause list
# Each expert model's name, and that of its cause list.
EXPERT = {"interva4": "interva4", "interva5": "interva5", "insilicova": "interva5"}
BUILT_IN = (WHO, SHIPPED, *EXPERT)


def load(
    model: str | Path = WHO,
    hiv: str | None = None,
    malaria: str | None = None,
    probbase: str | Path | None = None,
    prevalence: Mapping[str, str] | None = None,
) -> Model:
    """Open a model.

    Args:
        model: A model folder, or the name of a built-in model: "who" answers on WHO's cause list,
            and "phmrc" is the same weights on PHMRC's lists.
        hiv: How common HIV is where the deaths took place: "high" (the default), "low",
            "very low" or "none". InterVA's "h", "l" and "v" mean the first three.
        malaria: The same for malaria.
        probbase: For an expert model, a probbase file to use in place of the published one.
        prevalence: Such a level for any cause, as in `{"Measles": "none"}`.

    Example:
        >>> narrative.load().predict(["He fell into the river and drowned."])
    """
    if model in BUILT_IN and (Path(model) / INDEX).exists():
        raise InputError(
            f"'{model}' names both a built-in model and a model folder here. Write ./{model} for "
            "the folder, or rename the folder to use the built-in model."
        )
    if model in EXPERT:
        if prevalence:
            raise InputError(
                f"An expert model takes only {option('hiv')} and {option('malaria')}. Leave out "
                f"{option('prevalence')}."
            )
        letters = interva_letter(hiv), interva_letter(malaria)
        return _expert(str(model), *letters, Path(probbase) if probbase else None)
    if probbase:
        raise InputError(
            f"Only the expert models, such as interva5, take {option('probbase')}. Leave it out, "
            "or choose one of them."
        )
    trained = _trained(model)
    trained.name = Path(model).resolve().name
    stated = [("HIV/AIDS", hiv), ("Malaria", malaria), *(prevalence or {}).items()]
    if levels := [(cause, level) for cause, level in stated if level]:
        state_prevalence(trained, levels)
    return trained


def _trained(model: str | Path) -> Model:
    folder = Path(model)
    if model in (WHO, SHIPPED):
        shipped = _from_folder(Path(str(files("narrative.models") / SHIPPED)))
        return on_who_list(shipped) if model == WHO else shipped
    if not folder.is_dir():
        hint = suggestion(str(model), BUILT_IN)
        raise InputError(f"'{model}' is neither a model folder nor a built-in model. {hint}")
    return _from_folder(folder)


def _from_folder(folder: Path) -> Model:
    stored = migrated(read_folder(folder))
    vocabulary = Vocabulary.from_json(stored.vocabulary) if stored.vocabulary else None
    submodels = {
        module: unpack_submodel(description, stored.arrays[module], vocabulary)
        for module, description in stored.index["submodels"].items()
    }
    vectors, router = stored.common.get("vectors"), submodels.pop(INFANTS, None)
    model = Model(stored.index["method"], submodels, vectors, stored.index["facts"], router)
    model.fingerprint = stored.checksum
    return model


def _expert(name: str, hiv: str | None, malaria: str | None, probbase: Path | None) -> Model:
    from narrative.learners.expert.builtin import expert_learner

    learner, known = expert_learner(name, hiv, malaria, probbase), cause_list(EXPERT[name])
    causes = tuple(known[cause] for cause in learner.task.causes)
    encoder = Encoder(
        None, AnswerEncoder(ItemRules.of_names(learner.task.items, learner.questions))
    )
    submodel = ExpertSubModel(causes, np.zeros(len(causes), dtype=int), encoder, name, learner)
    return Model(name, {ALL: submodel}, name=name, storable=False)
