"""What the scoring service accepts and returns."""

from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from narrative.explain.explanation import Explanation
from narrative.records.forms.questionnaire import WHO_FORMS
from narrative.runtime.errors import listing
from narrative.web.service_reading import flattened

MAX_BODY = 16 * 2**20  # bytes
MAX_PREDICTED = 10_000  # deaths in one request
MAX_EXPLAINED = 50
MAX_FIELDS = 2_000  # different names among a request's deaths
MAX_CELLS = 6_000_000  # deaths times those names: 10,000 deaths of a WHO export


def _one_value(value: Any) -> Any:
    """One clear message, where the union of types would give one for each type."""
    if isinstance(value, list | dict):
        raise ValueError("Give text, a number, true, false or null, not a list or an object")
    if isinstance(value, str):
        value.encode()  # JSON can spell half of a surrogate pair, which is not text
    return value


Cell = Annotated[str | bool | int | float | None, BeforeValidator(_one_value)]


class Death(BaseModel):
    """A submission of WHO's form, whole or in part, or a row of the plain layout.

    Further fields are answers: `/model` lists those that are read.
    """

    model_config = ConfigDict(
        extra="allow",
        json_schema_extra={
            "examples": [
                {"id": "A1", "sex": "male", "age": 27, "narrative": "He drowned in the river."},
                {"id": "A2", "sex": "female", "age": 40, "Id10077": "yes", "Id10079": "yes"},
            ]
        },
    )
    __pydantic_extra__: dict[str, Cell] = Field(init=False)

    id: Cell = Field(None, description="Returned as text. Without IDs, rows are numbered from 1.")
    narrative: Annotated[str | None, BeforeValidator(_one_value)] = None
    sex: Cell = None
    age: Cell = Field(None, description="In years.")
    module: Cell = Field(None, description="adult, child or neonate. Otherwise by age.")


def _small_enough(deaths: Any) -> Any:
    """Each name becomes a column for every death, so a small body could make a vast table."""
    if isinstance(deaths, list):
        names: set[str] = set()
        for death in deaths:
            if isinstance(death, dict):
                names.update(islice(death, MAX_FIELDS + 1))
            if len(names) > MAX_FIELDS:
                raise ValueError(f"Give at most {MAX_FIELDS:,} different fields")
        if len(deaths) * len(names) > MAX_CELLS:
            raise ValueError(
                f"With {len(names):,} different fields, send at most "
                f"{MAX_CELLS // len(names):,} deaths in one request"
            )
    return deaths


# Describing a fault takes a hundred times its bytes, so checking stops at the first faulty death.
Deaths = Annotated[list[Death], Field(fail_fast=True)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")

    form: Literal[*WHO_FORMS] | None = Field(  # type: ignore[valid-type]
        None, description="The form of the `Id10...` fields. Whole submissions need none."
    )

    @model_validator(mode="before")
    @classmethod
    def _few_unknown_fields(cls, body: Any) -> Any:
        if isinstance(body, dict) and len(body) > MAX_FIELDS:
            raise ValueError(f"Give only these fields: {listing(cls.model_fields)}")
        return body

    @field_validator("records", mode="before", check_fields=False)
    @classmethod
    def _flatten_and_check_size(cls, deaths: Any) -> Any:
        if isinstance(deaths, list) and len(deaths) <= MAX_PREDICTED:
            deaths = [flattened(death) if isinstance(death, dict) else death for death in deaths]
        return _small_enough(deaths)


class PredictRequest(_Request):
    records: Deaths = Field(min_length=1, max_length=MAX_PREDICTED)
    # Never a path: a request must not make the server read its own files.
    prior: Literal["training", "uniform"] = "training"
    probabilities: bool = Field(False, description="Add `p_<cause>` for every cause.")


class ExplainRequest(_Request):
    records: Deaths = Field(min_length=1, max_length=MAX_EXPLAINED)
    seed: int = Field(0, ge=0, le=2**31 - 1)


class Prediction(BaseModel):
    """A row of `narrative predict`."""

    model_config = ConfigDict(extra="allow")

    id: str
    cause: str
    status: str
    cause_1: str
    prob_1: float
    cause_2: str
    prob_2: float
    cause_3: str
    prob_3: float
    icd10: str
    note: str
    who_code: str
    icd11: str
    module: str
    sex: str
    age: float | None


class Predictions(BaseModel):
    predictions: list[Prediction]


class Explanations(BaseModel):
    explanations: list[Explanation]


class Problem(BaseModel):
    loc: list[str | int] = Field(description='The field, such as ["body", "records", 0, "age"].')
    msg: str


class Invalid(BaseModel):
    detail: list[Problem]
