"""Test deaths whose narrative cannot have given the answer away."""

import re

import numpy as np

from narrative.records.records import Records
from narrative.runtime.arrays import Flags

_CERTIFICATE = re.compile(r"cert?if", re.IGNORECASE)


def _wording(narrative: str) -> str:
    return " ".join(narrative.casefold().split())


def fair_subsets(train: Records, test: Records) -> dict[str, Flags]:
    """Flags over the test deaths, by the suffix that their metrics get."""
    if not any(test.narratives):
        return {}
    seen = set(map(_wording, train.narratives)) - {""}
    return {
        "new_text": np.array([_wording(text) not in seen for text in test.narratives]),
        "no_certificate": without_certificates(test),
    }


def without_certificates(deaths: Records) -> Flags:
    """Which narratives mention no death certificate, from which the cause could be quoted."""
    return np.array([not _CERTIFICATE.search(text) for text in deaths.narratives])
