"""What a user knows of how common some causes are where the deaths took place."""

from collections.abc import Iterable
from hashlib import sha256

import numpy as np

from narrative.causes.matching import find_cause
from narrative.model.model import Model
from narrative.runtime.errors import InputError, option, suggestion

# What each level multiplies a cause's odds by. The steps are those between InterVA's priors for
# high, low and very low prevalence: 0.05, 0.005 and 0.00001.
LEVELS = {"high": 1.0, "low": 0.1, "very low": 0.0002, "none": 0.0}
_LETTERS = {"h": "high", "l": "low", "v": "very low"}


def level_named(name: str) -> str:
    """One of `LEVELS`, from its name or InterVA's letter for it."""
    text = str(name).strip().casefold().replace("-", " ").replace("_", " ")
    level = _LETTERS.get(text, text)
    if level not in LEVELS:
        raise InputError(f"'{name}' is not a level of prevalence. {suggestion(text, LEVELS)}")
    return level


def interva_letter(name: str | None) -> str | None:
    """InterVA rules no cause out, so "none" is its "very low"."""
    if not name:
        return None
    level = level_named(name)
    return "v" if level == "none" else level[0]


def state_prevalence(model: Model, stated: Iterable[tuple[str, str]]) -> None:
    """Make every result of the model follow these pairs of a cause and its level."""
    if any(submodel.estimator for submodel in model.submodels.values()):
        raise InputError(
            f"The {model.method} method is used as its authors defined it, and takes no "
            f"prevalence. Leave out {option('hiv')}, {option('malaria')} and "
            f"{option('prevalence')}."
        )
    levels: dict[str, str] = {}
    for name, given in stated:
        cause, level = find_cause(name, model.cause_facts.values()), level_named(given)
        if cause is None:
            raise InputError(f"The model has no cause '{name}'. {suggestion(name, model.causes)}")
        if levels.setdefault(cause, level) != level:
            raise InputError(f"{cause} is given two levels of prevalence. Keep one.")
    for module, submodel in model.submodels.items():
        submodel.prevalence = np.array([LEVELS[levels.get(c, "high")] for c in submodel.causes])
        if not submodel.prevalence.any():
            raise InputError(f"Every {module} cause is ruled out. Leave at least one possible.")
    # Results that were kept under other levels must not be taken for these.
    decisive = model.fingerprint + repr(sorted(levels.items()))
    model.fingerprint = sha256(decisive.encode()).hexdigest()
    model.prevalence = levels
