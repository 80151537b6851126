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
from tests.web.conftest import require
from tests.web.review.studies import fill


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
