import time
from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient

from narrative.web.app.site import create_app, entrance

TOKEN = "a-token-for-these-tests-only"


class User:
    """Somebody who has opened the app's link."""

    def __init__(self, client):
        self.client, self.desk = client, client.app.state.desk
        self.base = client.get(entrance(TOKEN)).url.path.rstrip("/")

    def upload(self, name, content):
        """Give the address of the new run, once its file is checked."""
        answer = self.client.post(f"{self.base}/runs", params={"name": name}, content=content)
        run = answer.raise_for_status().json()["page"]
        self.wait(run)
        return run

    def press(self, run, button, **fields):
        """Give the text of the page that follows the work."""
        self.client.post(f"{run}/{button}", data=fields).raise_for_status()
        self.wait(run)
        return self.read(run)

    def wait(self, run):
        while self.client.get(f"{run}/progress").json() is not None:
            time.sleep(0.05)

    def read(self, path, **query):
        return self.client.get(path, params=query).raise_for_status().text


@contextmanager
def opened(folder, **options):
    with TestClient(create_app(folder, TOKEN, **options), base_url="http://127.0.0.1") as client:
        yield User(client)


@pytest.fixture
def user(tmp_path):
    with opened(tmp_path) as user:
        yield user
