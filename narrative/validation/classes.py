"""The classes of causes in which a user's labels and several models' causes can be compared."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from narrative.causes.cause import Cause
from narrative.causes.lists import LISTS, CauseList, cause_list
from narrative.causes.maps import common_classes
from narrative.causes.matching import describe_all
from narrative.runtime.arrays import Ints

OUTSIDE = "Any cause that no label covers"


@dataclass(frozen=True)
class CauseClasses:
    """The finest classes that the labels and all the models tell apart, in one module."""

    deaths: Counter[str]  # of each label
    of_label: dict[str, str]  # each label's class, with the unused causes of the labels' list
    of_cause: dict[str, dict[str, str]]  # by model, each of its causes' class

    @classmethod
    def between(
        cls,
        labels: Sequence[str],
        source: CauseList | None,
        models: Mapping[str, Sequence[Cause]],
        module: str,
    ) -> "CauseClasses":
        """`labels` has one for each death, and `source` is the list that they come from.

        The whole of that list is needed, whichever causes the deaths happen to have: PHMRC's
        "Other Infectious Diseases" never holds an adult's tuberculosis, even if nobody died of it.
        """
        deaths = Counter(labels)
        used = {label.casefold() for label in deaths}
        listed = source.of_module(module).names if source else ()
        names = sorted([*deaths, *(name for name in listed if name.casefold() not in used)])
        of_label, *of_models = common_classes([describe_all(names), *models.values()], module)
        titles = _titles(of_label, of_models)
        of_cause = {
            model: {cause: titles.get(name, OUTSIDE) for cause, name in classes.items()}
            for model, classes in zip(models, of_models, strict=True)
        }
        in_use = {of_label[label] for label in deaths}.union(*map(dict.values, of_models))
        of_label = {label: titles[name] for label, name in of_label.items() if name in in_use}
        return cls(deaths, of_label, of_cause)

    @property
    def names(self) -> list[str]:
        """The labels' classes, and last `OUTSIDE` if some model has such a cause."""
        names = sorted(set(self.of_label.values()))
        if any(OUTSIDE in classes.values() for classes in self.of_cause.values()):
            names.append(OUTSIDE)
        return names

    def of_labels(self, labels: Sequence[str]) -> Ints:
        """Each label's position in `names`."""
        positions = {name: position for position, name in enumerate(self.names)}
        return np.array([positions[self.of_label[label]] for label in labels])

    def of_causes(self, model: str) -> Ints:
        """The position in `names` of each of a model's causes, in their order."""
        names = self.names
        return np.array([names.index(name) for name in self.of_cause[model].values()])

    def unmatched(self) -> dict[str, list[str]]:
        """Each label that matches no cause of some model, with those models."""
        lacking = {
            label: [
                model
                for model, classes in self.of_cause.items()
                if self.of_label[label] not in classes.values()
            ]
            for label in sorted(self.deaths)
        }
        return {label: models for label, models in lacking.items() if models}

    def table(self) -> pd.DataFrame:
        """A row for each class and model: its labels and deaths, and the model's causes in it."""
        rows = []
        for name in self.names:
            labels = _members(self.of_label, name)
            deaths = sum(self.deaths[label] for label in labels)
            for model, classes in self.of_cause.items():
                causes = _members(classes, name)
                pooled = name != OUTSIDE and max(len(labels), len(causes)) > 1
                rows.append((name, deaths, pooled, "; ".join(labels), model, "; ".join(causes)))
        columns = ["class", "deaths", "pooled", "labels", "model", "causes"]
        return pd.DataFrame(rows, columns=columns)


def list_of_labels(labels: Collection[str]) -> CauseList | None:
    """The built-in list that most of the labels are named from. Among equals, the finest."""
    wanted = {label.casefold() for label in labels}

    def shared(known: CauseList) -> int:
        return len(wanted & {name.casefold() for name in known.names})

    nearest = max(map(cause_list, LISTS), key=lambda known: (shared(known), len(known)))
    strangers = wanted - {name.casefold() for name in nearest.names}
    # A known cause from elsewhere, such as "Cancer", shows that the list is the user's own.
    if any(cause.who_codes for cause in describe_all(strangers)):
        return None
    return nearest if shared(nearest) > len(strangers) else None


def _members(classes: Mapping[str, str], name: str) -> list[str]:
    return sorted(cause for cause, its_class in classes.items() if its_class == name)


def _titles(of_label: Mapping[str, str], of_models: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """A title for each class of the labels: theirs, or a model's names where they are codes."""
    titles = {}
    for name in of_label.values():
        titles[name] = name
        if all(_is_code(label) for label in _members(of_label, name)):
            causes = next(filter(None, (_members(classes, name) for classes in of_models)), [])
            titles[name] = " / ".join(causes) or name
    return titles


def _is_code(label: str) -> bool:
    return " " not in label.strip() and any(character.isdigit() for character in label[:5])
