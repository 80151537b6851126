"""WHO submissions sent to the service, with the default model."""

import pandas as pd
import pytest
from fastapi.testclient import TestClient

import narrative
from narrative.runtime.errors import InputError
from narrative.web.server import in_background
from narrative.web.service import create_app
from narrative.web.service_card import EXAMPLE

DROWNED = {"Id10019": "male", "age_adult": 30, "Id10077": "yes", "Id10085": "yes"}
TWINS = {"sex": "female", "age": 25, "Id10306": "yes", "Id10317": "twins"}


@pytest.fixture(scope="module")
def client():
    return TestClient(create_app(narrative.load()), base_url="http://127.0.0.1")


def post(client, *records, **more):
    answer = client.post("/predict", json={"records": records, **more})
    assert answer.status_code == 200, answer.text
    return answer.json()["predictions"]


def alike(table):
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    return [pytest.approx(row, abs=1e-5) for row in rows]


@pytest.fixture(scope="module")
def exports(shared):
    """For each form, some rows of every age, and what `predict` gives for them."""
    found = {}
    for form in ("who2016", "who2022"):
        file = shared / f"data/phmrc/as_who/{form}.csv"
        table = pd.read_csv(file, dtype=str, keep_default_na=False)[::400]
        found[form] = table.to_dict("records"), alike(narrative.load().predict(table))
    return found


def without_blanks(row):
    return {name: cell for name, cell in row.items() if cell != ""}


@pytest.mark.parametrize("form", ["who2016", "who2022"])
def test_whole_submissions_get_what_predict_gives(client, exports, form):
    rows, expected = exports[form]
    assert post(client, *rows) == expected
    assert [post(client, row)[0] for row in rows[:3]] == expected[:3]
    assert post(client, *map(without_blanks, rows)) == expected


def test_forms_and_plain_rows_mix_in_one_request(client, exports):
    (old, old_expected), (new, new_expected) = exports["who2016"], exports["who2022"]
    plain = {"narrative": "He fell into the river and drowned.", "age": 30}
    found = post(client, new[0], plain, old[1], new[2], plain | {"Id10077": "yes"})
    assert [found[0], *found[2:4]] == [new_expected[0], old_expected[1], new_expected[2]]
    assert [(found[place]["id"], found[place]["who_code"]) for place in (1, 4)] == [
        ("2", "VAs-12.04"),
        ("5", "VAs-12.04"),
    ]


def test_a_few_fields_give_the_cause_and_its_codes(client):
    (found,) = post(client, DROWNED)
    assert [found] == alike(narrative.load().predict(pd.DataFrame([DROWNED])))
    assert (found["who_code"], found["icd10"][0], found["icd11"][0]) == ("VAs-12.04", "W", "P")


def test_one_field_beside_plain_ones_is_read(client):
    (found,) = post(client, {"age": 30, "sex": "male", "Id10085": "yes"})
    assert (found["who_code"], found["age"], found["sex"]) == ("VAs-12.04", 30, "male")


def test_the_form_is_asked_for_only_where_a_question_differs(client):
    refusal = client.post("/predict", json={"records": [DROWNED, TWINS]})
    assert refusal.status_code == 422
    assert all(words in refusal.text for words in ("Record 2", "Id10317", "`form`"))
    as_2022 = narrative.read(pd.DataFrame([TWINS]), form="who2022")
    assert as_2022.layout == "who2022" and as_2022.choices["Id10317"][0] == "twins"
    assert post(client, TWINS, form="who2022") == alike(narrative.load().predict(as_2022))
    assert post(client, TWINS, form="who2022") != post(client, TWINS, form="who2016")
    assert client.post("/predict", json={"records": [TWINS], "form": "2020"}).status_code == 422
    with pytest.raises(InputError, match="no form '2020'"):
        narrative.read(pd.DataFrame([TWINS]), form="2020")


def test_submissions_are_taken_as_their_servers_give_them(client):
    central = {
        "__id": "uuid:1",
        "__system": {"submitterId": "5", "reviewState": None, "status": None},
        "meta": {"instanceID": "uuid:1"},
        "place": {"type": "Point", "coordinates": [0, 0]},
        "consented": {"deceased": DROWNED},
    }
    kobo = {f"consented/deceased/{name}": cell for name, cell in DROWNED.items()}
    kobo |= {"_id": 7, "_uuid": "uuid:1", "formhub/uuid": "f", "_attachments": [{"id": 1}]}
    expected = post(client, DROWNED | {"id": "uuid:1"})
    assert post(client, central) == post(client, kobo | {"_validation_status": {}}) == expected
    for rejected in (
        central | {"__system": {"reviewState": "rejected"}},
        kobo | {"_validation_status": {"uid": "validation_status_not_approved", "label": "No"}},
    ):
        assert post(client, rejected)[0]["status"] == "rejected"
    assert post(client, DROWNED | {"Id10013": "no"})[0]["status"] == "no_consent"


def test_the_model_lists_each_form_s_fields_and_each_cause_s_codes(client):
    card = client.get("/model").json()
    old, new = card["forms"]["who2016-v151"], card["forms"]["who2022"]
    assert card["name"] == "who" and "Id10476" in new and "Id10436" not in new
    assert old["Id10304"]["wording"] != new["Id10304"]["wording"]
    assert "severe" in new["Id10150"]["choices"] and "cough" in card["findings"]
    assert new["Id10154"]["unit"] == "days" and new["Id10154_b"]["part_of"] == "Id10154"
    (found,) = post(client, DROWNED)
    assert card["codes"][found["cause"]].items() <= found.items()


def test_the_root_lists_the_routes_with_an_example_that_works(client):
    page = client.get("/").text
    assert all(path in page for path in ("/predict", "/explain", "/model", "/health"))
    assert post(client, *EXAMPLE["records"], form=EXAMPLE["form"])[0]["who_code"] == "VAs-01.09"


@pytest.mark.slow
def test_the_form_on_the_root_works_on_a_phone(visit):
    token = "a-token-for-these-tests-only"
    with in_background(create_app(narrative.load(), token), 0) as url:
        page = visit(url, viewport={"width": 360, "height": 740})
        page.get_by_role("button", name="Predict").click()
        page.get_by_text("Refused, with status 401").wait_for()
        page.get_by_label("Token").fill(token)
        for button, field in (("Predict", "who_code"), ("Explain", "word_fit")):
            page.get_by_role("button", name=button).click()
            page.get_by_text(field).wait_for()
            assert page.get_by_role("status").inner_text() == "A1: Pulmonary tuberculosis"
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
