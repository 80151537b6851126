import pytest
from pydantic import ValidationError

from narrative.web.service_schemas import MAX_FIELDS, ExplainRequest, PredictRequest


def fields(count, value, start=0):
    return {f"q{number}": value for number in range(start, start + count)}


@pytest.mark.parametrize("request_type", [PredictRequest, ExplainRequest])
@pytest.mark.parametrize(
    ("body", "faults", "message"),
    [
        ({"records": [fields(100, [])] * 50}, 100, "not a list"),
        ({"records": [fields(MAX_FIELDS + 1, [])]}, 1, "different fields"),
        ({"records": [fields(100, "yes", 100 * row) for row in range(50)]}, 1, "different fields"),
        (fields(MAX_FIELDS + 1, 1), 1, "only these fields"),
        ({"records": [fields(1000, "yes"), *[{}] * 9000]}, 1, "at most 6,000 deaths"),
    ],
)
def test_the_faults_described_do_not_grow_with_the_request(request_type, body, faults, message):
    with pytest.raises(ValidationError, match=message) as refusal:
        request_type.model_validate(body)
    assert refusal.value.error_count() == faults


def test_the_schema_still_states_the_limit():
    assert PredictRequest.model_json_schema()["properties"]["records"]["maxItems"] == 10_000
