"""The knowledge that comes with the package, fitted to one trained sub-model's causes and words."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from hashlib import sha256

from narrative.causes.cause import Cause
from narrative.causes.lists import cause_list
from narrative.causes.maps import who_codes_held
from narrative.learners.knowledge.conditions import parse
from narrative.learners.knowledge.estimator import Knowledge, Weights
from narrative.learners.knowledge.profiles import DATA, profile_in, read_profiles, read_symptoms
from narrative.learners.knowledge.reader import read_reader

READER_FILE = DATA / "reader.safetensors"


@cache
def findings_read() -> tuple[str, ...]:
    """The findings that the knowledge asks about."""
    conditions = [
        condition
        for table in read_profiles().values()
        for condition in table["signs"] | table["untaught"]
    ]
    terms = [term for condition in conditions for clause in parse(condition) for term in clause]
    return tuple(sorted({t.subject for t in terms if t.kind == "finding"}.union(read_symptoms())))


def builtin_digest() -> str:
    """Changes with any change to the built-in knowledge, but not with a system's line ends."""
    causes = [cause.to_json() for cause in cause_list("who")]
    facts = json.dumps([read_profiles(), read_symptoms(), asdict(Weights()), causes])
    return sha256(facts.encode() + READER_FILE.read_bytes()).hexdigest()


def builtin_knowledge(
    module: str, trained: Sequence[Cause], findings: Sequence[str], words: Sequence[str]
) -> Knowledge:
    """The knowledge of `cause_list("who").of_module(module)`, in that order."""
    codes = [cause.who_code for cause in cause_list("who").of_module(module)]
    profiles = [profile_in(module, read_profiles()[code]) for code in codes]
    pools = [
        [codes.index(code) for code in who_codes_held(cause, trained, module)] for cause in trained
    ]
    reader = read_reader(READER_FILE, codes, words)
    return Knowledge(profiles, pools, read_symptoms(), reader, findings, words)
