import pytest
from fastapi import FastAPI, Request
from fastapi.testclient import TestClient

from narrative.web.security import hash_token, new_token, protect, token_matches


@pytest.fixture
def client():
    app = FastAPI()

    @app.post("/size")
    async def size(request: Request):
        return len(await request.body())

    @app.post("/fail")
    async def fail(request: Request):
        raise ValueError((await request.body()).decode())

    protect(app, max_body=100, names=["clinic.test"], styles=["p{}"])
    return TestClient(app, base_url="http://127.0.0.1")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "clinic.test:8000"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "other.test"}, 400),
        ({"origin": "http://127.0.0.1"}, 200),
        ({"origin": "null", "sec-fetch-site": "same-origin"}, 200),
        ({"origin": "http://other.test"}, 403),
        ({"origin": "null", "sec-fetch-site": "cross-site"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
    ],
)
def test_host_and_origin_are_checked_and_every_response_has_the_headers(client, headers, status):
    response = client.post("/size", headers=headers)
    assert response.status_code == status
    assert response.headers["referrer-policy"] == "no-referrer"
    policy = response.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


def test_a_body_is_limited_with_or_without_a_stated_length(client):
    assert client.post("/size", content=b"x" * 100).json() == 100
    assert client.post("/size", content=b"x" * 101).status_code == 413
    assert client.post("/size", content=iter([b"x" * 60, b"x" * 60])).status_code == 413


def test_a_failure_is_logged_without_what_it_quotes(client, caplog):
    response = client.post("/fail", content="she had a fever")
    assert response.status_code == 500
    assert "ValueError" in caplog.text
    assert "fever" not in caplog.text + response.text


def test_a_token_matches_only_its_own_hash():
    token = new_token()
    assert token_matches(token, hash_token(token))
    assert not token_matches(new_token(), hash_token(token))
    assert not token_matches("é\ud800", hash_token(token))
