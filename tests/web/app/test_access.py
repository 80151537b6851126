"""Who may enter, and what a file's name or size can do."""

import os
import re
import stat
from pathlib import Path

import pytest

import narrative
from narrative.runtime.errors import InputError
from narrative.web.app import choices, launch, run_pages
from narrative.web.app.runs import file_name
from narrative.web.app.site import entrance
from narrative.web.app.worker import Worker
from tests.web.app.conftest import TOKEN, opened


@pytest.fixture(autouse=True)
def _no_work(monkeypatch):
    monkeypatch.setattr(Worker, "start", lambda *given, **more: None)


def test_every_route_needs_the_cookie(user):
    run = user.upload("deaths.csv", b"narrative\nHe drowned.\n").rpartition("/")[2]
    routes = user.client.app.openapi()["paths"]
    user.client.cookies.clear()
    assert len(routes) > 15
    for template, methods in routes.items():
        path = re.sub(r"{\w+}", "1", template.replace("{run_id}", run))
        for method in methods:
            answer = user.client.request(method, path)
            assert answer.status_code == 401, path
            assert user.base not in answer.text and "deaths.csv" not in answer.text
    assert user.client.get("/").status_code == 401


def test_the_cookie_goes_to_no_path_that_another_server_could_know(user):
    cookie = user.client.get(entrance(TOKEN), follow_redirects=False).headers["set-cookie"]
    assert f"Path={user.base}/" in cookie and "HttpOnly" in cookie and "SameSite=lax" in cookie
    assert len(user.base) > 20 and TOKEN not in user.read(f"{user.base}/")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "other.test"}, 400),
        ({"origin": "http://other.test"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
    ],
)
def test_another_site_cannot_use_the_user_s_browser(user, headers, status):
    assert user.client.post(f"{user.base}/demo", headers=headers).status_code == status
    assert user.desk.runs.newest_first() == []


def test_an_upload_past_the_limit_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(run_pages, "MAX_UPLOAD", 2_000_000)
    with opened(tmp_path) as user:
        assert "up to 2 MB" in user.read(f"{user.base}/")
        for body in (b"x" * 2_000_001, iter([b"x" * 1_500_000] * 2)):
            assert user.client.post(f"{user.base}/runs?name=a.csv", content=body).status_code == 413
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("Décès 2024.csv.gz", "Décès 2024.csv.gz"),
        ("../../run.json", "_.._run.json"),
        ("C:\\deaths\x00.csv", "C__deaths_.csv"),
        ("con.csv", "_con.csv"),
        ("..", "_"),
        ("x" * 300 + ".xlsx", "x" * 55 + ".xlsx"),
    ],
)
def test_any_name_can_be_stored(given, stored):
    assert file_name(given) == stored


def test_a_name_stays_text(user):
    run = user.upload('<img src=x>"{{1+1}}.csv', b"x")
    for page in (f"{user.base}/", f"{run}/file", f"{run}/delete"):
        assert "&lt;img src=x&gt;&#34;{{1+1}}.csv" in user.read(page)
        assert "<img" not in user.read(page)


@pytest.mark.skipif(os.name != "posix", reason="reads POSIX modes")
def test_the_folder_and_the_link_are_for_their_owner(tmp_path, monkeypatch):
    modes, folder = {}, tmp_path / "runs"

    def serve(app, address, ready, path, **more):
        assert address.loopback
        ready(f"http://127.0.0.1:1{path}")
        for place in (folder, folder / "open.html", folder / ".link"):
            modes[place.name] = stat.S_IMODE(place.stat().st_mode)
        launch.serve_app(folder, browser=True)  # a second start shows the first

    shown = []
    monkeypatch.setattr(launch.server, "run", serve)
    monkeypatch.setattr(launch.webbrowser, "open", shown.append)
    launch.serve_app(folder, browser=False)
    assert modes == {"runs": 0o700, "open.html": 0o600, ".link": 0o600}
    assert shown == [(folder / "open.html").as_uri()]  # so that no list of processes has the secret
    assert not (folder / "open.html").exists()


def test_a_folder_of_other_files_is_not_taken_over(tmp_path):
    (tmp_path / "thesis.docx").touch()
    with pytest.raises(InputError, match="holds other files"):
        launch.serve_app(tmp_path, browser=False)
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.docx"]


def test_every_language_with_a_glossary_is_offered():
    glossaries = (Path(narrative.__file__).parent / "text/glossaries").glob("*.txt")
    assert {file.stem for file in glossaries} == set(choices.LANGUAGES) - {""}
