import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest

from narrative.web.review.store import Store
from tests.web.review.studies import fill


def require(program, name):
    if not program:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"{name} is not installed")
    return program


@pytest.fixture(scope="session")
def postgres():
    """The URL of a throwaway PostgreSQL server on loopback."""
    debian = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    programs = Path(require(debian or shutil.which("initdb"), "PostgreSQL")).resolve().parent
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=tester", "--auth=trust", "--encoding=UTF8", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off"
        run("pg_ctl", "start", "--wait", "--log=log", "-o", options)
        try:
            yield f"postgresql://tester@127.0.0.1:{port}"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def place(request, tmp_path):
    """Where a new study may go, on each kind of database."""
    if request.param == "sqlite":
        return str(tmp_path / "study.db")
    server, name = request.getfixturevalue("postgres"), f"study_{uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server}/{name}"


@pytest.fixture
def study(place):
    """Make a study without a model; give its store."""
    with Store(place) as store:
        yield lambda **design: fill(store, **design)


@pytest.fixture
def serve():
    """Start `narrative review serve`; give its process and URL."""

    @contextmanager
    def running(place, *options):
        command = [sys.executable, "-m", "narrative", "review", "serve", "--port=0"]
        process = subprocess.Popen(
            [*command, f"--study={place}", *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        try:
            line = process.stdout.readline()
            assert line.startswith("Serving at "), line
            yield process, line.split()[2]
        finally:
            process.kill()
            process.communicate()

    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(running(*arguments))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = require(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Open a link in a browser of its own. No page may break its policy or call elsewhere."""
    contexts, faults = [], []

    def open_link(link, **options):
        contexts.append(browser.new_context(**options))
        contexts[-1].set_default_timeout(120_000)
        page = contexts[-1].new_page()
        page.on("console", note_message)
        page.on("pageerror", faults.append)
        page.on("request", lambda request: note_request(request, link.partition("/enter/")[0]))
        page.goto(link)
        return page

    def note_message(message):
        if not message.text.startswith("Failed to load resource"):  # as a refusal's status does
            faults.append(message.text)

    def note_request(request, url):
        elsewhere = not request.url.startswith((url, "data:"))
        if elsewhere or request.headers.get("referer"):
            faults.append(request.url)

    yield open_link
    for context in contexts:
        context.close()
    assert faults == []
