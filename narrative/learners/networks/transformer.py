"""A learner on a pretrained encoder, frozen or fine-tuned."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import ClassVar

import numpy as np
import torch

from narrative.features.inputs import Inputs
from narrative.learners.base import Classifier, Cost, Task
from narrative.learners.networks.device import scoring_device
from narrative.learners.networks.settings import TransformerSettings
from narrative.learners.placement import gpu_if_any
from narrative.learners.ridge import fit_ridge
from narrative.learners.settings import Settings
from narrative.runtime.arrays import Arrays, Floats, Ints, nested, softmax, within
from narrative.runtime.parallel import Compute, run_tasks
from narrative.text.nearby import NearbyVectors
from narrative.text.pretrained import pretrained
from narrative.text.transformer import TextEncoder

PENALTY = 1.0
PROFILE_WEIGHT = 0.4
_TEXTS_AT_ONCE = 256

# A frozen encoder gives a training narrative the same vector in every fold and split.
_embedded: dict[tuple[bytes, int], dict[str, Floats]] = {}


@lru_cache(maxsize=1)
def _frozen(settings: TransformerSettings, device: torch.device) -> TextEncoder:
    return TextEncoder(pretrained(settings), settings.max_tokens).to(device)


def _embed(settings: Settings, texts: list[str]) -> Floats:
    return _frozen(settings.transformer, scoring_device(settings)).embed(texts)


def _remembered(arrays: Arrays, settings: TransformerSettings) -> dict[str, Floats]:
    return _embedded.setdefault((arrays["digest"].tobytes(), settings.max_tokens), {})


class Transformer(Classifier):
    title = "Pretrained language model"
    reads_text = True
    reads_original = True
    cost = Cost(slow_per_death=True, uses_gpu=True)
    stored_settings: ClassVar = {
        "max_tokens": "transformer.max_tokens",
        "fine_tune": "transformer.fine_tune",
        "accelerator": "accelerator",
    }

    @classmethod
    def prepare(cls, task: Task, inputs: Inputs, compute: Compute) -> Task:
        settings = task.settings.transformer
        arrays = pretrained(settings)
        if settings.fine_tune:
            return task
        known = _remembered(arrays, settings)
        new = sorted(set(inputs.narratives).difference(known), key=lambda text: (len(text), text))
        groups = [
            new[start : start + _TEXTS_AT_ONCE] for start in range(0, len(new), _TEXTS_AT_ONCE)
        ]
        results = run_tasks(
            partial(_embed, task.settings),
            groups,
            compute,
            "Embedding",
            len(groups),
            place=gpu_if_any(task.settings),
        )
        for texts, vectors in zip(groups, results, strict=True):
            known.update(zip(texts, vectors, strict=True))
        return replace(task, embedded={text: known[text] for text in inputs.narratives})

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        settings = self.task.settings.transformer
        if settings.fine_tune:
            from narrative.learners.networks.fine_tuning import fine_tune

            self.state, self.curves = fine_tune(self.task, inputs, labels, seed)
            return
        self.state = nested("shared/encoder", pretrained(settings))
        features = np.hstack([self._vectors(inputs), PROFILE_WEIGHT * inputs.profile])
        weights, bias = fit_ridge(features, labels, len(self.task.causes), PENALTY)
        weights[-inputs.profile.shape[1] :] *= PROFILE_WEIGHT
        self.state |= {"weights": weights, "bias": bias}

    @property
    def _arrays(self) -> Arrays:
        return within("shared/encoder", self.state) or within("encoder", self.state)

    @cached_property
    def _encoder(self) -> TextEncoder:
        encoder = TextEncoder(self._arrays, self.task.settings.transformer.max_tokens)
        return encoder.to(scoring_device(self.task.settings))

    def _vectors(self, inputs: Inputs) -> Floats:
        settings, known = self.task.settings.transformer, self.task.embedded
        if not settings.fine_tune:
            known = known or _remembered(self._arrays, settings)
        new = sorted(set(inputs.narratives).difference(known))
        fresh = dict(zip(new, self._encoder.embed(new), strict=True)) if new else {}
        vectors = [fresh[text] if text in fresh else known[text] for text in inputs.narratives]
        return np.array(vectors)

    def predict_proba(self, inputs: Inputs) -> Floats:
        if not len(inputs):
            return np.zeros((0, len(self.task.causes)))
        return self._probabilities(self._vectors(inputs), inputs)

    def near(self, death: Inputs) -> Callable[[Inputs], Floats]:
        nearby = NearbyVectors(death.narratives[0], self._encoder.embed)
        return lambda variants: self._probabilities(nearby(list(variants.narratives)), variants)

    def _probabilities(self, vectors: Floats, inputs: Inputs) -> Floats:
        features = np.hstack([vectors, inputs.profile])
        return softmax(features @ self.state["weights"] + self.state["bias"])
