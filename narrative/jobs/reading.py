"""Reading deaths for a model that will score them."""

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from narrative.records.records import Records

if TYPE_CHECKING:
    from narrative.model.model import Model

log = logging.getLogger(__name__)


def options_for(model: "Model", reading: Mapping[str, Any]) -> dict[str, Any]:
    """The options of `read`, with the columns that the model knows as numbers or categories."""
    rules = [
        submodel.encoder.rules for submodel in model.submodels.values() if submodel.encoder.rules
    ]
    return {
        "numbers": [name for own in rules for name in own.scales],
        "categories": [name for own in rules for name in own.levels],
        **reading,
    }


def mention_unused_answers(model: "Model", records: Records) -> None:
    rules = (submodel.encoder.rules for submodel in model.submodels.values())
    if not any(own and own.columns for own in rules) and records.answered().any():
        advice = " --model interva5 reads them." * ("2016" in records.layout)
        log.info("This model reads the narrative, age and sex, and not the answers.%s", advice)
