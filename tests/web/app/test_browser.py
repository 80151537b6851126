"""`narrative app` as its user meets it, in Chromium."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack

import openpyxl
import psutil
import pytest

pytestmark = pytest.mark.slow

PHONE, LAPTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}
DROP = """([name, text, size]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    if (size) Object.defineProperty(File.prototype, "size", {get: () => size});
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


@pytest.fixture
def start(tmp_path):
    """Start the app with a home folder of its own; give its process and link."""
    command = [sys.executable, "-m", "narrative", "app", "--no-browser", "--port=0"]
    home = {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)}

    def start_app():
        process = subprocess.Popen(
            command, env=os.environ | home, stderr=subprocess.PIPE, text=True
        )
        started.enter_context(process)
        started.callback(process.kill)
        line = process.stderr.readline()
        assert line.startswith("Serving at "), line
        return process, line.split()[2]

    with ExitStack() as started:
        yield start_app


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def reach(page, heading):
    """Wait for a page, which must fit its window."""
    page.get_by_role("heading", name=heading, level=1).wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def download(page, name):
    with page.expect_download() as arriving:
        page.get_by_role("link", name=name).click()
    return arriving.value.path()


@pytest.mark.parametrize("viewport", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_from_the_demo_to_a_review(start, visit, tmp_path, viewport):
    page = visit(start()[1], viewport=viewport)
    reach(page, "Causes of death")
    press(page, "Try the demo")
    reach(page, "How the file was read")
    assert "WHO's 2022 form" in page.inner_text("main")
    page.get_by_label("Malaria").select_option(label="There is none")
    press(page, "Run")
    reach(page, "Results")
    assert "Malaria: none" in page.inner_text("main")
    with download(page, "Download the workbook").open("rb") as workbook:
        assert len(openpyxl.load_workbook(workbook).sheetnames) > 3

    press(page, "Read the report", "link")
    reach(page, "Causes of death")
    assert page.evaluate("getComputedStyle(document.body).marginTop") == "0px"
    assert download(page, "report.xlsx").stat().st_size
    page.go_back()

    press(page, "Search the deaths", "link")
    page.get_by_role("searchbox").fill("snake")
    press(page, "Search")
    page.wait_for_url("**/deaths?words=snake*")
    reach(page, "Deaths")
    page.get_by_role("link", name="DEMO-").first.click()
    reach(page, "venomous")
    assert page.locator(".ev-narrative .ev-for").count()

    press(page, "Review", "link")
    reach(page, "Physician review")
    page.get_by_label("Physicians").fill("Physician A")
    page.get_by_label("Deaths to review").fill("2")
    press(page, "Start the review")
    page.get_by_label("Another physician").fill("Physician B")
    press(page, "Add")
    link = page.get_by_role("listitem").filter(has_text="Physician B").get_by_role("link")
    physician = visit(link.inner_text())
    reach(page, "Physician review")
    physician.goto(f"{physician.url}next")
    physician.get_by_role("radio", name=re.compile("^Undetermined")).check()
    physician.get_by_role("button", name="Save").first.click()
    physician.wait_for_url("**saved=*")
    page.reload()
    assert "Physician B" in download(page, "every decision").read_text("utf-8")
    assert "Undetermined" in download(page, "final causes").read_text("utf-8")

    press(page, "All runs", "link")
    press(page, "Delete demo.csv", "link")
    reach(page, "Delete this run?")
    assert "decisions go too" in page.inner_text("main")
    press(page, "Delete")
    reach(page, "Causes of death")
    assert [entry for entry in (tmp_path / "narrative-app").iterdir() if entry.is_dir()] == []


def test_a_dropped_table_is_put_right_in_the_page(start, visit, browser, tmp_path):
    page = visit(start()[1], viewport=PHONE)
    page.wait_for_load_state()
    page.evaluate(DROP, ["huge.csv", "", 500_000_001])
    assert "over the limit of 500 MB" in page.get_by_role("alert").inner_text()
    page.reload()
    table = "id,sex,maelezo,miaka\n1,m,He fell into the river and drowned.,7\n"
    page.evaluate(DROP, [f"<i>{'long' * 30}.csv", table, 0])
    reach(page, "How the file was read")
    assert "with “Narrative”" in page.locator(".problem").inner_text()
    page.get_by_label("Narrative", exact=True).select_option("maelezo")
    press(page, "Check again")
    assert "with “Age”" in page.locator(".warning", has_text="Without an age").inner_text()
    page.get_by_label("Age", exact=True).select_option("miaka")
    press(page, "Run")
    reach(page, "Results")
    press(page, "Deaths", "link")
    press(page, "1", "link")
    reach(page, "drowning")
    assert "age 7, child" in page.inner_text("main")

    other = browser.new_page()
    assert other.goto(page.url).status == 401
    other.goto((tmp_path / "narrative-app/open.html").as_uri(), wait_until="commit")
    other.get_by_text("Finished: 1 death").wait_for()
    other.close()


def test_a_real_export_runs_after_a_cancel_and_a_crash(start, visit, shared):
    process, link = start()
    page = visit(link)
    page.get_by_label("Choose a file").set_input_files(shared / "data/phmrc/as_who/who2022.csv")
    press(page, "Run")
    press(page, "Cancel")
    page.get_by_text("The run was cancelled").wait_for()
    press(page, "Run")
    page.get_by_text("Finding each death").wait_for()
    workers = psutil.Process(process.pid).children()
    process.kill()
    page.get_by_text("The app was closed").wait_for()
    _, alive = psutil.wait_procs(workers, timeout=5)
    assert [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE] == []

    page = visit(start()[1])
    assert "Interrupted" in page.inner_text("main")
    press(page, "who2022.csv", "link")
    page.get_by_text("The run was interrupted").wait_for()
    press(page, "Run")
    with download(page, "Download the workbook").open("rb") as workbook:
        assert openpyxl.load_workbook(workbook, read_only=True).sheetnames
    press(page, "Search the deaths", "link")
    cause = page.locator(".deaths strong").last.inner_text()
    page.locator(".deaths a").last.click()
    reach(page, cause)
