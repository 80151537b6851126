"""The base of every group of settings."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from narrative.runtime.errors import suggestion


class Section(BaseModel):
    """Immutable settings that reject an unknown key and offer the nearest known one."""

    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"'{key}' is no setting. {suggestion(str(key), cls.model_fields)}")
        return given
