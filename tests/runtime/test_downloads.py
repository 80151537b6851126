import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from narrative.runtime import downloads
from narrative.runtime.downloads import PinnedFile, fetch
from narrative.runtime.errors import InputError

CONTENT = b"indic,b_0101\ni004a,A+\n"
TABLE = PinnedFile("repository/commit/table.csv", sha256(CONTENT).hexdigest())


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        content = self.server.files.get(self.path[1:])
        self.send_response(404 if content is None else 200)
        self.end_headers()
        self.wfile.write(content or b"")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests = {TABLE.path: CONTENT}, []
        monkeypatch.setattr(downloads, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv(downloads.FOLDER_VARIABLE, str(tmp_path / "tables"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_table_is_downloaded_once(server):
    assert fetch(TABLE).read_bytes() == fetch(TABLE).read_bytes() == CONTENT
    assert server.requests == [f"/{TABLE.path}"]


def test_a_damaged_copy_is_replaced(server):
    fetch(TABLE).write_bytes(b"cut sh")
    assert fetch(TABLE).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("content", "message"), [(b"<html>Log in</html>", "pinned hash"), (None, "HTTPError")]
)
def test_a_wrong_answer_is_not_cached(server, tmp_path, content, message):
    server.files[TABLE.path] = content
    with pytest.raises(InputError, match=message):
        fetch(TABLE)
    assert not list((tmp_path / "tables").iterdir())


def test_offline_the_message_gives_the_address_and_the_option(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError) as error:
        fetch(TABLE, "--probbase FILE")
    for part in (TABLE.address, "--probbase FILE", downloads.FOLDER_VARIABLE):
        assert part in str(error.value)


@pytest.mark.parametrize("name", ["PROBBASE_4", "PROBBASE_5", "MAPPING_141", "MAPPING_151"])
def test_the_pins_match_the_published_files(server, shared, name):
    table = getattr(downloads, name)
    content = server.files[table.path] = (shared / "reference/upstream" / table.name).read_bytes()
    assert fetch(table).read_bytes() == content
    _, commit, path = table.path.split("/", 2)
    assert f"`{commit}` | `{path}`" in (shared / "reference" / "README.md").read_text("utf-8")
