"""Older model folders, brought to today's format in memory. The folder itself is left as it is.

Format 1 relied on constants in the code. They are frozen here at the values that it had.
"""

import re
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from narrative.causes.cause import Cause
from narrative.causes.matching import describe_all
from narrative.model.packing import Description
from narrative.model.store import Stored
from narrative.runtime.arrays import Arrays, nested, within

_DAY = 1 / 365.25
_AGE_KNOTS = (0, _DAY, 3 * _DAY, 7 * _DAY, 28 * _DAY, 0.5, 1, 3, 6, 12, 20, 30, 45, 60, 75, 90)
_PROFILE_SIZE = 18
_AGE_BANDS = {
    "under 1 day": (0, _DAY),
    "1-6 days": (_DAY, 6.99 * _DAY),
    "7-27 days": (6.99 * _DAY, 27.99 * _DAY),
    "1-11 months": (27.99 * _DAY, 1),
    "1-4 years": (1, 5),
    "5-11 years": (5, 12),
    "12-19 years": (12, 20),
    "20-34 years": (20, 35),
    "35-49 years": (35, 50),
    "50-64 years": (50, 65),
    "65 years or more": (65, 200),
}
_RIDGE_SHARPNESS = 8.0

# Format 1 told from a cause's name which sex can die of it, and its meta-learners were fitted so.
_FEMALE = re.compile(
    r"matern|obstetric|pregnan|abortion|eclampsia|puerper|post.?partum|childbirth|obstructed lab"
    r"|\bcervi(x|cal (cancer|carcinoma|neoplasm))|\bovar(y|ian)|\buter(us|ine)|\bendometri"
    r"|\bfemale|\bvulva|\bvagina"
)
_MALE = re.compile(r"prostat|\btestic|\btestis|\bpenile|\bmale\b")
_EITHER = re.compile(
    r"neonat|perinat|newborn|f(o)?etal|f(o)?etus|stillb|infant|congenital|nutrition|communicable"
    r"|\bnon.?(matern|obstetric|pregnan)|\bnot\b|\bbreast\b.*\b(and|or)\b|\b(and|or)\b.*\bbreast\b"
)

# Where format 1 had each learner's scoring settings. A setting keeps its last name.
_NETWORK = ("network.architecture", "network.width", "accelerator")
_KING_LU = ("classic.king_lu.subset_size", "classic.king_lu.subsets")
_PATTERN_KEYS = ("models", "prior", "top_items", "cluster_size", "partitions", "smoothing")
_PATTERN = (
    *(f"classic.symptom_pattern.{key}" for key in _PATTERN_KEYS),
    "classic.tariff.zero_spread",
    *_KING_LU,
)
_SAMPLER_KEYS = (
    "conversion", "midpoints", "chains", "warm_up", "draws", "max_draws", "max_rhat", "min_ess",
    "max_spread",
)  # fmt: skip
_SETTINGS = {
    "cnn": _NETWORK,
    "lstm": _NETWORK,
    "dense": _NETWORK,
    "transformer": ("transformer.max_tokens", "transformer.fine_tune", "accelerator"),
    "tariff": ("classic.tariff.redistribute",),
    "forest": ("classic.forest.trees",),
    "naive-bayes": ("classic.naive_bayes.prior",),
    "king-lu": _KING_LU,
    "ssp": _PATTERN,
    "symptom-pattern": _PATTERN,
    "interva": ("expert.interva.fractions",),
    "insilicova": ("seed", *(f"expert.insilicova.{key}" for key in _SAMPLER_KEYS)),
}


def migrated(stored: Stored) -> Stored:
    if stored.format == 1:
        stored = _from_format_1(stored)
    return stored


def _from_format_1(stored: Stored) -> Stored:
    parts, descriptions, arrays = stored.index["parts"], {}, {}
    for module, part in parts.items():
        descriptions[module], arrays[module] = _submodel(part, stored.arrays[module])
    facts = stored.index["facts"] | {"settings": next(iter(parts.values()))["settings"]}
    index = {"method": stored.index["method"], "facts": facts, "submodels": descriptions}
    return replace(stored, format=2, index=index, arrays=arrays)


def _submodel(part: Description, old: Arrays) -> tuple[Description, Arrays]:
    arrays, learners = Arrays(), {}
    for name in part["learners"]:
        learners[name] = {
            path.split(".")[-1]: reduce(dict.__getitem__, path.split("."), part["settings"])
            for path in _SETTINGS.get(name, ())
        }
        state = within(f"learner/{name}", old)
        arrays |= nested(
            f"learner/{name}", _state(name, state, learners[name], len(part["causes"]))
        )
    description = {
        "kind": "stacked" if part["teams"] else "published",
        "causes": [_cause(known).to_json() for known in describe_all(part["causes"])],
        "counts": part["counts"],
        "encoder": _encoder(part),
        "learners": learners,
    }
    if not part["teams"]:
        return description, arrays

    for team in part["teams"]:
        stack = within(f"stack/{team}", old) | {"floor": np.array([1e-6])}
        arrays |= nested(f"stack/{team}", stack)
    if reference := within("reference", old):
        arrays |= nested("reference", _reference(reference))
    earlier = {}
    for module, source in part["sources"].items():
        earlier[module], source_arrays = _submodel(source, within(f"source/{module}", old))
        arrays |= nested(f"earlier/{module}", source_arrays)
    return description | {"teams": part["teams"], "anchor": None, "earlier": earlier}, arrays


def _encoder(part: Description) -> Description:
    answers = None
    if rules := part["rules"]:
        bands = [[band, _AGE_BANDS[band]] for band in rules["age_bands"]]
        answers = {"rules": rules | {"age_bands": bands}, "findings": [], "forms": []}
    return {
        "word_count": part["words"],
        "answers": answers,
        "findings": [],
        "age_knots": _AGE_KNOTS,
    }


def _reference(old: Arrays) -> Arrays:
    """Format 1 took each word's mean over all deaths, and not only those with a narrative."""
    counts, words = old["counts"].copy(), old["kinds"] == 3
    scales = np.where(words, ((counts[3] + 1) / (counts[2] + 1))[:, None], 1)
    counts[3] = counts[2]
    scaled = {name: old[name] * scales for name in ("pooled", "spreads")}
    return old | scaled | {"counts": counts, "regularisation": np.array([0.3, 0.02, 0.4])}


def _cause(known: Cause) -> Cause:
    """Today's codes and group, with the one limit that the model was trained under."""
    words = known.name.casefold().replace("_", " ")
    female, male = bool(_FEMALE.search(words)), bool(_MALE.search(words))
    sex = ""
    if female != male and not _EITHER.search(words):
        sex = "female" if female else "male"
    return Cause(
        known.name,
        who_code=known.who_code,
        who_codes=known.who_codes,
        icd10=known.icd10,
        icd11=known.icd11,
        group=known.group,
        sex=sex,
    )


def _state(learner: str, state: Arrays, settings: dict[str, Any], causes: int) -> Arrays:
    """A learner's state, with the constants that it scored with folded in or added."""
    state = dict(state)
    if learner in ("linear", "perceptron", "joint", "joint-ngram"):
        state["stand_ins"] = _single(0)
    if learner == "trees":
        state |= {"stand_ins": _single(0.3), "smoothing": np.array([0.03])}
    if learner in ("cnn", "lstm") and settings["architecture"] == "compact":
        for member in {name.split("/")[0] for name in state}:
            state[f"{member}/head.gain"] = _single(4)
            if learner == "lstm":
                state[f"{member}/gain"] = _single(3)
    if learner == "ngram":
        # It read neither the cues nor men's ages apart, so those get no weight.
        state["cues"] = np.zeros(
            (len(state["rarity"]) - len(state["pairs"]), 2, causes), dtype=bool
        )
        unread = (2 * causes, _PROFILE_SIZE - 2), (0, 0)
        state["others"] = np.pad(0.7 * state["others"], unread)
    if learner == "joint-ngram":
        scales = np.concatenate([np.ones(2 * causes), state.pop("scales")], dtype=np.float32)
        state["others"] = state["others"] * scales[:, None]
    if learner in ("ngram", "joint-ngram"):
        state |= {name: _RIDGE_SHARPNESS * state[name] for name in ("terms", "others", "bias")}
    if learner == "transformer" and not settings["fine_tune"]:
        state |= {name: _RIDGE_SHARPNESS * state[name] for name in ("weights", "bias")}
        state["weights"][-_PROFILE_SIZE:] *= 0.4
    return state


def _single(value: float) -> Any:
    return np.array([value], dtype=np.float32)
