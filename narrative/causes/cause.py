"""One cause of death, and what is known of it before any training."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Cause:
    """A plain `Cause(name)` has no codes and no cues, and anyone can die of it."""

    name: str
    who_code: str = ""  # as "VAs-01.07", or blank where no one WHO cause fits
    icd10: str = ""  # codes and ranges, as "A39; G00-G05"
    icd11: str = ""
    group: str = ""
    synonyms: tuple[str, ...] = ()
    who_codes: tuple[str, ...] = ()  # every WHO cause that it covers, in whole or in part
    modules: tuple[str, ...] = ()  # where its list uses it; empty for everywhere
    sex: str = ""  # "female" or "male", if only one can die of it
    youngest: float | None = None  # in years: any younger is impossible
    oldest: float | None = None
    born: str = ""  # "dead" for a stillbirth, "alive" for other known causes
    maternal: bool = False  # only during or after a pregnancy
    needs_evidence: bool = False  # it sets off an inquiry, so age and sex alone never give it
    strong_cues: tuple[str, ...] = ()  # English lemmas that all but name it
    weak_cues: tuple[str, ...] = ()  # English lemmas that suggest it

    def used_in(self, module: str) -> bool:
        """Whether its list uses it for "adult", "child" or "neonate". Blank is any module."""
        return not module or not self.modules or module in self.modules

    def to_json(self) -> dict[str, Any]:
        """The facts that differ from a plain cause's, as JSON values."""
        plain = asdict(Cause(""))
        return {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in asdict(self).items()
            if key == "name" or value != plain[key]
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Cause":
        facts: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in stored.items()
        }
        return cls(**facts)


def pooled(name: str, members: Sequence[Cause]) -> Cause:
    """The cause that covers all the members. Whoever can die of one of them can die of it."""
    youngest = [cause.youngest for cause in members if cause.youngest is not None]
    oldest = [cause.oldest for cause in members if cause.oldest is not None]
    return Cause(
        name,
        who_code=_agreed(cause.who_code for cause in members),
        icd10="; ".join(_distinct([cause.icd10] for cause in members)),
        icd11="; ".join(_distinct([cause.icd11] for cause in members)),
        group=_agreed(cause.group for cause in members),
        who_codes=_distinct(cause.who_codes for cause in members),
        modules=_distinct(cause.modules for cause in members),
        sex=_agreed(cause.sex for cause in members),
        youngest=min(youngest) if len(youngest) == len(members) else None,
        oldest=max(oldest) if len(oldest) == len(members) else None,
        born=_agreed(cause.born for cause in members),
        maternal=all(cause.maternal for cause in members),
        needs_evidence=all(cause.needs_evidence for cause in members),
        strong_cues=_distinct(cause.strong_cues for cause in members),
        weak_cues=_distinct(cause.weak_cues for cause in members),
    )


def _agreed(values: Iterable[str]) -> str:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else ""


def _distinct(lists: Iterable[Sequence[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(value for values in lists for value in values))
