import os
import shutil

import pytest


def require(program, name):
    if not program:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"{name} is not installed")
    return program


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = require(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Open a link in a browser of its own. No page may break its policy or call elsewhere."""
    contexts, faults, referred = [], [], []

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
        if elsewhere:
            faults.append(request.url)
        elif request.headers.get("referer"):  # provisional: after a redirect it may not be sent
            referred.append(request)

    yield open_link
    faults += [request.url for request in referred if "referer" in request.all_headers()]
    for context in contexts:
        context.close()
    assert faults == []
