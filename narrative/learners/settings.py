"""Validated settings, from a named preset or a YAML file."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt, ValidationError

from narrative.learners.classic.settings import ClassicSettings
from narrative.learners.expert.settings import ExpertSettings
from narrative.learners.networks.settings import (
    NetworkSettings,
    PerceptronSettings,
    TransformerSettings,
)
from narrative.runtime.errors import InputError, suggestion
from narrative.runtime.section import Section
from narrative.text.settings import TextSettings, VectorSettings


class AnswerSettings(Section):
    findings: bool = True  # read a known questionnaire through its findings
    other_columns: bool = True  # and also the training form's own columns
    hiding: Annotated[float, Field(ge=0, le=1)] = 0.3


class Settings(Section):
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    folds: Annotated[int, Field(ge=2)] = 4
    learners: tuple[str, ...] = (
        "lstm", "cnn", "dense", "ngram", "cues", "linear", "trees", "perceptron", "joint",
        "joint-ngram",
    )  # fmt: skip
    corpus: bool = True
    strays: Annotated[float, Field(ge=0, le=1)] = 0.25
    accelerator: Literal["auto", "cpu", "gpu"] = "auto"
    devices: PositiveInt = 1
    text: TextSettings = Field(default_factory=TextSettings)
    answers: AnswerSettings = Field(default_factory=AnswerSettings)
    vectors: VectorSettings = Field(default_factory=VectorSettings)
    network: NetworkSettings = Field(default_factory=NetworkSettings)
    perceptron: PerceptronSettings = Field(default_factory=PerceptronSettings)
    transformer: TransformerSettings = Field(default_factory=TransformerSettings)
    classic: ClassicSettings = Field(default_factory=ClassicSettings)
    expert: ExpertSettings = Field(default_factory=ExpertSettings)

    @property
    def uses_corpus(self) -> bool:
        """The model-written narratives are English."""
        return self.corpus and self.text.language == "en"

    def shareable(self) -> dict[str, Any]:
        """The values as JSON, with each file cut to its name: a folder may name a person."""
        values = self.model_dump(mode="json")
        if self.vectors.file:
            values["vectors"]["file"] = Path(self.vectors.file).name
        if Path(self.transformer.model).is_dir():
            values["transformer"]["model"] = Path(self.transformer.model).name
        return values

    def changed(self, **changes: Any) -> "Settings":
        """A copy with some values replaced; nested groups are given as dictionaries."""
        return _validated(_merged(self.model_dump(), changes), "the settings")


Config = str | Path | Mapping[str, Any] | Settings


def load_settings(config: Config = "default", seed: int | None = None) -> Settings:
    """Settings from a preset's name, a YAML file or a mapping. What it omits is the default.

    Args:
        config: "default", "quick", "accurate" or "paper", a file's path, a mapping or `Settings`.
        seed: Replaces the seed of `config`.

    Example:
        >>> narrative.load_settings({"learners": ["ngram", "linear"]}, seed=1)
    """
    if isinstance(config, Settings):
        settings = config
    elif isinstance(config, Mapping):
        settings = _validated(config, "the settings")
    else:
        settings = _validated(_read_yaml(str(config)), str(config))
    return settings if seed is None else settings.changed(seed=seed)


def _read_yaml(config: str) -> Any:
    import yaml

    presets = {
        file.name.removesuffix(".yaml"): file
        for file in files("narrative.configs").iterdir()
        if file.name.endswith(".yaml")
    }
    source = presets.get(config, Path(config))
    if not source.is_file():
        hint = suggestion(config, sorted(presets))
        raise InputError(f"'{config}' is neither a preset nor a file. {hint}")
    try:
        return yaml.safe_load(source.read_bytes()) or {}
    except yaml.YAMLError as error:
        problem = " ".join(str(error).split())
        raise InputError(f"{config} is not valid YAML: {problem} Correct that line.") from error


def _merged(base: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merged(base[key], value)
        if isinstance(value, Mapping) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }


def _validated(values: Any, source: str) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        place = f", under {'.'.join(map(str, first['loc']))}" if first["loc"] else ""
        problem = first["msg"].removeprefix("Value error, ")
        raise InputError(f"In {source}{place}: {problem}") from error
