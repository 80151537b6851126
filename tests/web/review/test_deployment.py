"""A study as a clinic would serve it: over HTTPS, or behind a reverse proxy, on either database."""

import shutil
import ssl
import subprocess
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import httpx
import pytest
from playwright.sync_api import expect

from narrative.web.review import people
from narrative.web.review.export import history
from tests.web.conftest import require
from tests.web.review.studies import form, submit

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """One PEM file with a self-signed certificate for loopback, and its key."""
    folder = tmp_path_factory.mktemp("tls")
    request = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test "
        "-addext subjectAltName=IP:127.0.0.1,DNS:clinic.test -keyout key -out certificate"
    )
    openssl = require(shutil.which("openssl"), "OpenSSL")
    subprocess.run([openssl, *request.split()], cwd=folder, check=True, capture_output=True)
    both = folder / "both.pem"
    both.write_bytes((folder / "certificate").read_bytes() + (folder / "key").read_bytes())
    return both


class Forward(BaseHTTPRequestHandler):
    """As docs/review.md asks of a proxy: it passes `Host` on, and says that it ended TLS."""

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        upstream = HTTPConnection(self.server.upstream, timeout=120)
        headers = dict(self.headers) | {"X-Forwarded-Proto": "https"}
        upstream.request(self.command, self.path, body, headers)
        response = upstream.getresponse()
        self.send_response_only(response.status)
        for name, value in response.getheaders():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.read())
        upstream.close()

    do_GET = do_POST = forward


@pytest.fixture
def proxy(certificate):
    """Put an HTTPS proxy before a server; give its URL."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as server:
        server.socket = tls.wrap_socket(
            server.socket, server_side=True, do_handshake_on_connect=False
        )
        Thread(target=server.serve_forever).start()

        def before(url):
            server.upstream = url.removeprefix("http://")
            return f"https://127.0.0.1:{server.server_port}"

        yield before
        server.shutdown()


@pytest.fixture(params=["https", "proxy"])
def served(request, study, place, serve, certificate, proxy):
    """A study on loopback that also answers to clinic.test, and the URL that reviewers use."""
    store = study()
    if request.param == "https":
        _, url = serve(place, "--allow-host=clinic.test", f"--certificate={certificate}")
        return store, url.replace("clinic.test", "127.0.0.1")
    _, url = serve(place, "--allow-host=clinic.test")
    return store, proxy(url.replace("clinic.test", "127.0.0.1"))


def test_reviewers_code_over_an_encrypted_connection(served, certificate, visit):
    store, url = served
    tokens = people.add(store, ["A", "B"])

    page = visit(people.link(url, tokens["A"]), ignore_https_errors=True)
    page.get_by_role("link", name="Start coding").click()
    page.locator("#search").fill("CVA")
    page.locator("#causes .option:visible").first.click()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_contain_text("Stroke", timeout=60_000)
    assert page.url.startswith(url)
    assert [(c["secure"], c["httpOnly"]) for c in page.context.cookies()] == [(True, True)]

    trusted = ssl.create_default_context(cafile=certificate)
    options = {"verify": trusted, "trust_env": False, "follow_redirects": True, "timeout": 120}
    with httpx.Client(base_url=url, headers={"Host": "clinic.test"}, **options) as client:
        client.get(f"/enter/{tokens['B']}").raise_for_status()
        death = client.get("/next")
        assert client.get("/", headers={"Host": "other.test"}).status_code == 400
        fields, elsewhere = form(death, cause="Pneumonia"), {"Origin": "https://other.test"}
        assert client.post(death.url.path, data=fields, headers=elsewhere).status_code == 403
        client.headers["Origin"] = "https://clinic.test"
        submit(client, death, cause="Drowning").raise_for_status()
    kept = history(store)[["reviewer", "cause"]].to_numpy().tolist()
    assert kept == [["A", "Stroke"], ["B", "Drowning"]]
